from lab.cluster import Cluster
from lab.host import Host
from lab.recording import Expected

MINUTES = 2
EXPECTED = Expected(
    "Nothing listens on the config server's port.",
    blames="edge-1",
    kind="ignition-failed",
    mentions=("refused",),
)


def stage(cluster: Cluster) -> None:
    Host(cluster).fetch_ignition_config("https://127.0.0.1:22623/config/worker")
