import time

from lab.cluster import Cluster
from lab.host import Host
from lab.recording import Expected

MINUTES = 3
EXPECTED = Expected(
    "The kubelet's disk is full.",
    blames="edge-1",
    cause="pressure",
)


def stage(cluster: Cluster) -> None:
    host = Host(cluster)
    host.config["evictionHard"] = {"nodefs.available": "10%"}
    host.run("mkdir", "/var/lib/kubelet")
    host.run("mount", "-n", "--types=tmpfs", "--options=size=8m", "disk", "/var/lib/kubelet")
    host.join()
    time.sleep(30)
    host.run("dd", "if=/dev/zero", "of=/var/lib/kubelet/filler", must_work=False)
