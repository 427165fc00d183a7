from lab.cluster import Cluster
from lab.host import Host
from lab.recording import Expected

MINUTES = 2
EXPECTED = Expected(
    "The kubelet exits at every start, since it may not set that label.",
    blames="edge-1",
    mentions=("node-role.kubernetes.io/infra",),
)


def stage(cluster: Cluster) -> None:
    host = Host(cluster)
    host.start_runtime()
    host.flags.append("--node-labels=node-role.kubernetes.io/infra=")
    host.keep_starting_kubelet()
