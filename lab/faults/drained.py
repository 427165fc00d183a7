from lab.cluster import Cluster
from lab.host import Host
from lab.recording import Expected

MINUTES = 2
EXPECTED = Expected(
    "The Node was drained without trouble.",
    quiet=True,
)


def stage(cluster: Cluster) -> None:
    host = Host(cluster).join()
    cluster.add_pod("web-0", host.name)
    cluster.type_command("adm", "drain", host.name, "--force")
