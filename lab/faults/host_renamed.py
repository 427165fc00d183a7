import time

from lab.cluster import Cluster
from lab.host import Host
from lab.recording import Expected

MINUTES = 4
EXPECTED = Expected(
    "The host lost its name, so its kubelet no longer speaks for its Node.",
    blames="edge-1",
    cause="name-mismatch",
)


def stage(cluster: Cluster) -> None:
    host = Host(cluster).join()
    time.sleep(45)
    host.kubelet.terminate()
    host.kubelet.wait()
    host.run("hostname", "localhost.localdomain")
    host.start_kubelet()
