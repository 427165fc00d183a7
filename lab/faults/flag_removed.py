from lab.cluster import Cluster
from lab.host import Host
from lab.recording import Expected

MINUTES = 2
EXPECTED = Expected(
    "The kubelet exits at every start, since it no longer has that flag.",
    blames="edge-1",
    mentions=("unknown flag",),
)


def stage(cluster: Cluster) -> None:
    host = Host(cluster)
    host.start_runtime()
    host.flags.append("--container-runtime=remote")
    host.keep_starting_kubelet()
