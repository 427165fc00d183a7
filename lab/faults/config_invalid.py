from lab.cluster import Cluster
from lab.host import Host
from lab.recording import Expected

MINUTES = 2
EXPECTED = Expected(
    "The kubelet exits at every start, since its config has text for a number.",
    blames="edge-1",
    mentions=("maxpods",),
)


def stage(cluster: Cluster) -> None:
    host = Host(cluster)
    host.start_runtime()
    host.config["maxPods"] = "plenty"
    host.keep_starting_kubelet()
