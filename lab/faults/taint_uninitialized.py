from lab.cluster import Cluster
from lab.host import Host
from lab.recording import Expected

MINUTES = 11
EXPECTED = Expected(
    "No cloud controller manager removes the taint, so the Node takes no pods.",
    blames="edge-1",
    mentions=("cloud controller manager",),
)


def stage(cluster: Cluster) -> None:
    host = Host(cluster)
    host.flags.append("--cloud-provider=external")
    host.join()
