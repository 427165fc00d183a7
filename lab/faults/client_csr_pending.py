from lab.cluster import Cluster
from lab.host import Host
from lab.recording import Expected

MINUTES = 11
EXPECTED = Expected(
    "Nobody approves the client CSR.",
    blames="edge-1",
    kind="csr-not-approved",
    never=("host-failed",),
)


def stage(cluster: Cluster) -> None:
    host = Host(cluster)
    host.start_runtime()
    host.start_kubelet()
