from lab.cluster import Cluster
from lab.host import Host
from lab.recording import Expected

MINUTES = 3
EXPECTED = Expected(
    "The kubelet was given the wrong port. The control plane is well.",
    blames="edge-1",
    cause="network",
    mentions=("refused",),
    never=("control-plane-unavailable",),
)


def stage(cluster: Cluster) -> None:
    host = Host(cluster)
    host.start_runtime()
    host.server = "https://127.0.0.1:6444"
    host.keep_starting_kubelet()
