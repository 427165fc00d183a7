from lab.cluster import Cluster
from lab.host import Host
from lab.recording import Expected

MINUTES = 3
EXPECTED = Expected(
    "The kubelet exits at every start, since no container runtime is running.",
    blames="edge-1",
    mentions=("containerd.sock",),
    never=("csr-surplus", "cause=network"),
)


def stage(cluster: Cluster) -> None:
    Host(cluster).keep_starting_kubelet(is_approved=True)
