import time

from lab.cluster import Cluster
from lab.host import Host
from lab.recording import Expected

MINUTES = 5
EXPECTED = Expected(
    "The container runtime was killed.",
    blames="edge-1",
    kind="node-not-ready",
    mentions=("runtime",),
    never=("cause=network",),
)


def stage(cluster: Cluster) -> None:
    host = Host(cluster).join()
    time.sleep(45)
    host.runtime.kill()
