import time

from lab.cluster import Cluster
from lab.host import Host
from lab.network import Link
from lab.recording import Expected

MINUTES = 1
EXPECTED = Expected(
    "The link was dead three times, and the Node recovered each time.",
    blames="edge-1",
    kind="node-not-ready",
    mentions=("3 times",),
    never=("control-plane-unavailable", "host-failed"),
)


def stage(cluster: Cluster) -> None:
    link, host = Link(6446), Host(cluster)
    host.server = link.url
    host.join()
    time.sleep(45)
    for _ in range(3):
        link.is_up = False
        time.sleep(80)
        link.is_up = True
        time.sleep(70)
