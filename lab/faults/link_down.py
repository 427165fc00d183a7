import time

from lab.cluster import Cluster
from lab.host import Host
from lab.network import Link
from lab.recording import Expected

MINUTES = 5
EXPECTED = Expected(
    "The host is up, and its link to the API server is dead.",
    blames="edge-1",
    kind="node-not-ready",
    cause="network",
    never=("control-plane-unavailable", "host is down"),
)


def stage(cluster: Cluster) -> None:
    link, host = Link(6446), Host(cluster)
    host.server = link.url
    host.join()
    time.sleep(45)
    link.is_up = False
