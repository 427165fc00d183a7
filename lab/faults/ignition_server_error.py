import base64

from lab.cluster import Cluster
from lab.host import Host
from lab.network import serve_errors
from lab.recording import Expected

MINUTES = 2
EXPECTED = Expected(
    "The config server answers each request with status 500.",
    blames="edge-1",
    kind="ignition-failed",
    mentions=("internal server error",),
)


def stage(cluster: Cluster) -> None:
    server = serve_errors(22623, cluster.folder / "server.crt")
    authority = {"source": "data:;base64," + base64.b64encode(cluster.authority.read_bytes()).decode()}
    trust = {"security": {"tls": {"certificateAuthorities": [authority]}}}
    Host(cluster).fetch_ignition_config(f"{server}/config/worker", trust)
