from lab.cluster import Cluster
from lab.host import Host
from lab.recording import Expected

MINUTES = 3
EXPECTED = Expected(
    "The Node has less free memory than its kubelet demands.",
    blames="edge-1",
    cause="pressure",
    mentions=("memory",),
)


def stage(cluster: Cluster) -> None:
    host = Host(cluster)
    host.config["evictionHard"] = {"memory.available": "99%"}
    host.join()
