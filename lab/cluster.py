"""A control plane of etcd, the API server and the controller manager. It has a network namespace to itself."""

import base64
import json
import secrets
from collections.abc import Mapping
from pathlib import Path

from lab.system import System, wait_for

API_PORT = 6443
API = f"https://127.0.0.1:{API_PORT}"
CLIENT_SIGNER = "kubernetes.io/kube-apiserver-client-kubelet"
SERVING_SIGNER = "kubernetes.io/kubelet-serving"
CONTROLLERS = "csrsigning,csrcleaner,nodelifecycle,taint-eviction-controller,serviceaccount,disruption"
NEW_KEY = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]

Manifest = Mapping[str, object]


def kubeconfig(server: str, authority: Path, user: Mapping[str, str]) -> str:
    cluster = {"server": server, "certificate-authority-data": base64.b64encode(authority.read_bytes()).decode()}
    return json.dumps(
        {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "lab", "cluster": cluster}],
            "users": [{"name": "lab", "user": user}],
            "contexts": [{"name": "lab", "context": {"cluster": "lab", "user": "lab"}}],
            "current-context": "lab",
        }
    )


class Cluster:
    def __init__(self, system: System, folder: Path) -> None:
        self.system, self.folder = system, folder
        self.admin = folder / "admin.kubeconfig"
        self.transcripts: list[Path] = []
        self.token = f"{secrets.token_hex(3)}.{secrets.token_hex(8)}"
        self.authority = self.make_authority("ca")
        self.issue("server", "/CN=kube-apiserver", "subjectAltName=IP:127.0.0.1")
        self.issue("admin", "/O=system:masters/CN=admin", "extendedKeyUsage=clientAuth")
        user = {"client-certificate": str(folder / "admin.crt"), "client-key": str(folder / "admin.key")}
        self.admin.write_text(kubeconfig(API, self.authority, user))
        system.run("openssl", "genrsa", "-out", folder / "accounts.key")

        self.etcd = system.start(["etcd", f"--data-dir={folder}/etcd", "--unsafe-no-fsync"], folder / "etcd.log")
        self.start_api_server()
        self.start_controllers()
        self.admit_new_hosts()

    def make_authority(self, name: str) -> Path:
        files = ["-keyout", f"{self.folder}/{name}.key", "-out", f"{self.folder}/{name}.crt"]
        self.system.run("openssl", "req", "-x509", *NEW_KEY, *files, "-subj", f"/CN=lab-{name}")
        return self.folder / f"{name}.crt"

    def issue(self, name: str, subject: str, extension: str) -> None:
        files = ["-keyout", f"{self.folder}/{name}.key", "-out", f"{self.folder}/{name}.crt"]
        issuer = ["-CA", str(self.authority), "-CAkey", f"{self.folder}/ca.key"]
        extensions = ["-addext", extension, "-addext", "basicConstraints=CA:FALSE"]
        self.system.run("openssl", "req", "-x509", *NEW_KEY, *files, *issuer, *extensions, "-subj", subject)

    def start_api_server(self) -> None:
        options = {
            "etcd-servers": "http://127.0.0.1:2379",
            "bind-address": "127.0.0.1",
            "advertise-address": "127.0.0.1",
            "endpoint-reconciler-type": "none",
            "service-cluster-ip-range": "198.51.100.0/24",
            "tls-cert-file": self.folder / "server.crt",
            "tls-private-key-file": self.folder / "server.key",
            "client-ca-file": self.authority,
            "authorization-mode": "Node,RBAC",
            "enable-bootstrap-token-auth": "true",
            "service-account-issuer": API,
            "service-account-key-file": self.folder / "accounts.key",
            "service-account-signing-key-file": self.folder / "accounts.key",
        }
        words = ["kube-apiserver", *(f"--{name}={value}" for name, value in options.items())]
        self.api_server = self.system.start(words, self.folder / "kube-apiserver.log")
        wait_for("the API server", lambda: self.kubectl("get", "--raw=/readyz", must_work=False) == "ok")

    def start_controllers(self, certificates_last: str = "720h") -> None:
        options = {
            "kubeconfig": self.admin,
            "controllers": CONTROLLERS,
            "leader-elect": "false",
            "secure-port": "0",
            "cluster-signing-cert-file": self.authority,
            "cluster-signing-key-file": self.folder / "ca.key",
            "cluster-signing-duration": certificates_last,
            "v": "2",
        }
        words = ["kube-controller-manager", *(f"--{name}={value}" for name, value in options.items())]
        self.controllers = self.system.start(words, self.folder / "kube-controller-manager.log")

    def admit_new_hosts(self) -> None:
        token_id, token_secret = self.token.split(".")
        fields = {"token-id": token_id, "token-secret": token_secret, "usage-bootstrap-authentication": "true"}
        secret = [f"bootstrap-token-{token_id}", "--type=bootstrap.kubernetes.io/token", "--namespace=kube-system"]
        self.kubectl("create", "secret", "generic", *secret, *(f"--from-literal={k}={v}" for k, v in fields.items()))
        binding = ["--clusterrole=system:node-bootstrapper", "--group=system:bootstrappers"]
        self.kubectl("create", "clusterrolebinding", "new-hosts", *binding)

    def kubectl(self, *words: str, stdin: str = "", must_work: bool = True) -> str:
        return self.system.run("kubectl", f"--kubeconfig={self.admin}", *words, stdin=stdin, must_work=must_work)

    def create(self, manifest: Manifest) -> None:
        self.kubectl("create", "--validate=false", "--filename=-", stdin=json.dumps(manifest))

    def type_command(self, *words: str) -> None:
        """Starts `oc` as an engineer would, and keeps the terminal's text for the recording."""
        transcript = self.folder / f"terminal-{len(self.transcripts) + 1}.txt"
        transcript.write_text(f"$ oc {' '.join(words)}\n")
        self.transcripts.append(transcript)
        self.system.start(["oc", f"--kubeconfig={self.admin}", *words], transcript)

    def pending_csrs(self, node: str, signer: str) -> list[str]:
        names = []
        for csr in json.loads(self.kubectl("get", "csr", "--output=json"))["items"]:
            request = base64.b64decode("".join(base64.b64decode(csr["spec"]["request"]).decode().splitlines()[1:-1]))
            if csr["spec"]["signerName"] == signer and not csr["status"] and f":{node}".encode() in request:
                names.append(csr["metadata"]["name"])
        return names

    def decide(self, node: str, signer: str, decision: str = "approve") -> None:
        wait_for(f"a CSR of {node}", lambda: self.pending_csrs(node, signer))
        self.kubectl("certificate", decision, *self.pending_csrs(node, signer))

    def add_pod(self, name: str, node: str, finalizers: tuple[str, ...] = ()) -> None:
        """The lab has no images, so it never runs."""
        wait_for("the account", lambda: self.kubectl("get", "serviceaccount", "default", must_work=False))
        container = {"name": name, "image": f"registry.example/{name}", "imagePullPolicy": "Never"}
        spec = {"nodeName": node, "automountServiceAccountToken": False, "containers": [container]}
        metadata = {"name": name, "finalizers": finalizers}
        self.create({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec})

    def add_dead_webhook(self, name: str, resource: str) -> None:
        """An admission webhook whose server is gone, so that nobody can create the resource."""
        webhook = {
            "name": name,
            "clientConfig": {"url": "https://127.0.0.1:9443/validate"},
            "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": [resource]}],
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
        }
        kind = {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingWebhookConfiguration"}
        self.create({**kind, "metadata": {"name": name}, "webhooks": [webhook]})
