import time

from lab.cluster import Cluster
from lab.host import Host
from lab.recording import Expected

MINUTES = 3
EXPECTED = Expected(
    "The kubelet was restarted once, and its Node stayed Ready.",
    quiet=True,
)


def stage(cluster: Cluster) -> None:
    host = Host(cluster).join()
    time.sleep(45)
    host.kubelet.terminate()
    host.kubelet.wait()
    host.start_kubelet()
