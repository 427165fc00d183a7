import time

from lab.cluster import Cluster
from lab.host import Host
from lab.recording import Expected

MINUTES = 3
EXPECTED = Expected(
    "Someone deleted the Node, and a running kubelet does not register again.",
    blames="edge-1",
    mentions=("not found",),
    never=("cause=network", "cause=certificates"),
)


def stage(cluster: Cluster) -> None:
    host = Host(cluster).join()
    time.sleep(45)
    cluster.kubectl("delete", "node", host.name)
