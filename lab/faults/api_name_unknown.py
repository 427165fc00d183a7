from lab.cluster import Cluster
from lab.host import Host
from lab.recording import Expected

MINUTES = 3
EXPECTED = Expected(
    "The host cannot look up the API server's name.",
    blames="edge-1",
    cause="network",
    mentions=("lookup",),
    never=("control-plane-unavailable",),
)


def stage(cluster: Cluster) -> None:
    host = Host(cluster)
    host.start_runtime()
    host.server = "https://api-int.lab.example:6443"
    host.keep_starting_kubelet()
