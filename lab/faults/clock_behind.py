import time

from lab.cluster import NEW_KEY, Cluster
from lab.host import Host
from lab.network import serve_errors
from lab.recording import Expected

MINUTES = 3
EXPECTED = Expected(
    "By the host's clock, the API server's certificate is valid only in five hours.",
    blames="edge-1",
    cause="certificates",
    mentions=("is before",),
)
AUTHORITY = """
[ca]
default_ca = lab
[lab]
certificate = {folder}/ca.crt
private_key = {folder}/ca.key
database = {folder}/index
new_certs_dir = {folder}
serial = {folder}/serial
rand_serial = yes
default_md = sha256
copy_extensions = copy
policy = any
[any]
commonName = supplied
"""


def stage(cluster: Cluster) -> None:
    # A Go program's clock cannot be moved, so the server's certificate is dated ahead instead.
    folder, name = cluster.folder, f"{cluster.folder}/ahead"
    (folder / "index").touch()
    (folder / "ca.conf").write_text(AUTHORITY.format(folder=folder))
    request = ["-subj", "/CN=kube-apiserver", "-addext", "subjectAltName=IP:127.0.0.1"]
    cluster.system.run("openssl", "req", *NEW_KEY, *request, "-keyout", f"{name}.key", "-out", f"{name}.csr")
    start = time.strftime("%Y%m%d%H%M%SZ", time.gmtime(time.time() + 5 * 3600))
    signing = ["-batch", "-config", f"{folder}/ca.conf", "-startdate", start, "-days", "9"]
    cluster.system.run("openssl", "ca", *signing, "-in", f"{name}.csr", "-out", f"{name}.crt")
    host = Host(cluster)
    host.start_runtime()
    host.server = serve_errors(6445, folder / "ahead.crt")
    host.keep_starting_kubelet()
