import signal
import time

from lab.cluster import Cluster
from lab.host import Host
from lab.recording import Expected

MINUTES = 3
EXPECTED = Expected(
    "etcd stood still for 150 s. No Node is at fault.",
    kind="control-plane-unavailable",
    never=("host-failed",),
)


def stage(cluster: Cluster) -> None:
    Host(cluster).join()
    time.sleep(45)
    cluster.etcd.send_signal(signal.SIGSTOP)
    time.sleep(150)
    cluster.etcd.send_signal(signal.SIGCONT)
