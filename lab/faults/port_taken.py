import socket

from lab.cluster import Cluster
from lab.host import Host
from lab.recording import Expected

MINUTES = 3
EXPECTED = Expected(
    "The kubelet exits at every start, since another program has its port.",
    blames="edge-1",
    mentions=("address already in use",),
    never=("csr-surplus",),
)
HELD: list[socket.socket] = []


def stage(cluster: Cluster) -> None:
    host = Host(cluster)
    host.start_runtime()
    HELD.append(socket.create_server((host.address, 10250)))
    host.keep_starting_kubelet(is_approved=True)
