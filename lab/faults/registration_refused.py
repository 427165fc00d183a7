from lab.cluster import Cluster
from lab.host import Host
from lab.recording import Expected

MINUTES = 3
EXPECTED = Expected(
    "An admission webhook is down, so the kubelet cannot register its Node.",
    blames="edge-1",
    mentions=("webhook",),
    never=("control-plane-unavailable", "cause=network"),
)


def stage(cluster: Cluster) -> None:
    cluster.add_dead_webhook("nodes.policy.example", "nodes")
    host = Host(cluster)
    host.start_runtime()
    host.keep_starting_kubelet(is_approved=True)
