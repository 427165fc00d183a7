from lab.cluster import CLIENT_SIGNER, Cluster
from lab.host import Host
from lab.recording import Expected

MINUTES = 11
EXPECTED = Expected(
    "The client CSR is approved, and no controller issues its certificate.",
    blames="edge-1",
    mentions=("issued",),
    never=("look for a pending csr",),
)


def stage(cluster: Cluster) -> None:
    cluster.controllers.kill()
    host = Host(cluster)
    host.start_runtime()
    host.start_kubelet()
    cluster.decide(host.name, CLIENT_SIGNER)
