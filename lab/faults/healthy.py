from lab.cluster import Cluster
from lab.host import Host
from lab.recording import Expected

MINUTES = 3
EXPECTED = Expected(
    "Two hosts joined and stayed Ready.",
    quiet=True,
)


def stage(cluster: Cluster) -> None:
    Host(cluster).join()
