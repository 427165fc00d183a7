from lab.cluster import Cluster
from lab.host import Host
from lab.network import serve_errors
from lab.recording import Expected

MINUTES = 2
EXPECTED = Expected(
    "Ignition does not trust the config server's certificate.",
    blames="edge-1",
    kind="ignition-failed",
    mentions=("unknown authority",),
)


def stage(cluster: Cluster) -> None:
    server = serve_errors(22623, cluster.folder / "server.crt")
    Host(cluster).fetch_ignition_config(f"{server}/config/worker")
