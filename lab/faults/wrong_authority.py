from lab.cluster import Cluster
from lab.host import Host
from lab.recording import Expected

MINUTES = 3
EXPECTED = Expected(
    "The kubelet does not trust the API server's certificate.",
    blames="edge-1",
    cause="certificates",
    mentions=("unknown authority",),
)


def stage(cluster: Cluster) -> None:
    host = Host(cluster)
    host.start_runtime()
    host.authority = cluster.make_authority("other")
    host.keep_starting_kubelet()
