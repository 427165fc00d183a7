from lab.cluster import Cluster
from lab.host import Host
from lab.recording import Expected

MINUTES = 2
EXPECTED = Expected(
    "The drain fails, since the webhook that guards evictions is down.",
    blames="edge-1",
    kind="drain-blocked",
    mentions=("webhook",),
    never=("cause=disruption-budget",),
)


def stage(cluster: Cluster) -> None:
    host = Host(cluster).join()
    cluster.add_pod("ledger-0", host.name)
    cluster.add_dead_webhook("evictions.policy.example", "pods/eviction")
    cluster.type_command("adm", "drain", host.name, "--force", "--timeout=3m")
