from lab.cluster import Cluster
from lab.host import Host
from lab.recording import Expected

MINUTES = 4
EXPECTED = Expected(
    "The drain times out, since a finalizer keeps the pod.",
    blames="edge-1",
    kind="drain-blocked",
    mentions=("ledger-0",),
    never=("cause=disruption-budget",),
)


def stage(cluster: Cluster) -> None:
    host = Host(cluster).join()
    cluster.add_pod("ledger-0", host.name, finalizers=("backup.example/hold",))
    cluster.type_command("adm", "drain", host.name, "--force", "--timeout=3m")
