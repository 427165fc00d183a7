from lab.cluster import Cluster
from lab.host import Host
from lab.recording import Expected

MINUTES = 3
EXPECTED = Expected(
    "The bootstrap token has no right to create a CSR.",
    blames="edge-1",
    mentions=("certificatesigningrequests", "forbidden"),
    never=("look for a pending csr",),
)


def stage(cluster: Cluster) -> None:
    cluster.kubectl("delete", "clusterrolebinding", "new-hosts")
    host = Host(cluster)
    host.start_runtime()
    host.keep_starting_kubelet()
