from lab.cluster import Cluster
from lab.host import Host
from lab.recording import Expected

MINUTES = 11
EXPECTED = Expected(
    "Nobody approves the serving CSR.",
    blames="edge-1",
    kind="csr-not-approved",
    mentions=("serving",),
    never=("host-failed",),
)


def stage(cluster: Cluster) -> None:
    Host(cluster).register()
