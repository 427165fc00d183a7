"""A host: journald, containerd and a kubelet, as an unprivileged user with namespaces of its own.

It can change no sysctl, cgroup or mount of the machine that it runs on.
"""

import json
import os
import threading
import time
import uuid
from collections.abc import Mapping, Sequence

from lab.cluster import API, CLIENT_SIGNER, SERVING_SIGNER, Cluster, kubeconfig
from lab.system import Process, wait_for

USER = 61000
RESTART_DELAY = 10
CONTAINERD_CONFIG = """
version = 2
disabled_plugins = ["io.containerd.internal.v1.opt", "io.containerd.snapshotter.v1.aufs"]

[plugins."io.containerd.grpc.v1.cri"]
disable_apparmor = true
disable_cgroup = true
restrict_oom_score_adj = true
sandbox_image = "localhost/pause"
containerd.snapshotter = "native"
cni.conf_dir = "/var/lib/cni"
"""
NETWORK = {"cniVersion": "0.4.0", "name": "lab", "plugins": [{"type": "loopback"}]}


class Host:
    def __init__(self, cluster: Cluster, number: int = 1) -> None:
        self.cluster, self.system = cluster, cluster.system
        self.name, self.address = f"edge-{number}", f"127.0.1.{number}"
        self.folder = cluster.folder / self.name
        # A fault may change these before the kubelet starts.
        self.server, self.authority, self.token = API, cluster.authority, cluster.token
        self.flags: list[str] = []
        self.config: dict[str, object] = {
            "apiVersion": "kubelet.config.k8s.io/v1beta1",
            "kind": "KubeletConfiguration",
            "address": self.address,
            "healthzPort": 0,
            "resolvConf": "",
            "rotateCertificates": True,
            "serverTLSBootstrap": True,
            "volumePluginDir": "/var/lib/volume-plugins",
            "evictionHard": {"nodefs.available": "1%"},
            "imageGCHighThresholdPercent": 100,
            "featureGates": {"KubeletInUserNamespace": True},
            "cgroupsPerQOS": False,
            "enforceNodeAllocatable": [],
            "makeIPTablesUtilChains": False,
            "oomScoreAdj": 0,
        }
        self.boot()

    def boot(self) -> None:
        private = {"/etc/machine-id": uuid.uuid4().hex, "/proc/sys/kernel/random/boot_id": str(uuid.uuid4())}
        private |= {"/etc/resolv.conf": "nameserver 127.0.0.1", "/etc/hosts": f"127.0.0.1 localhost {self.name}"}
        for path, line in private.items():
            self.write(path, line + "\n")
        self.write("/run/systemd/journald.conf.d/lab.conf", "[Journal]\nReadKMsg=no\nAudit=\nRateLimitBurst=0\n")
        self.write("/var/lib/containerd.toml", CONTAINERD_CONFIG)
        self.write("/var/lib/cni/lab.conflist", json.dumps(NETWORK))
        self.write("/var/log/keep", "")
        mounts = [f"mount -n --bind {self.folder}{path} {path}" for path in ["/var/lib", "/var/log", "/run", *private]]
        script = [*mounts, "mount -n --bind /dev/null /dev/kmsg", f"hostname {self.name}"]
        as_user = ["setpriv", f"--reuid={USER}", f"--regid={USER}", "--clear-groups"]
        apart = ["unshare", "--map-root-user", "--mount", "--uts"]
        shell = ["sh", "-ec", "; ".join([*script, "exec /lib/systemd/systemd-journald"])]
        journald = self.system.start([*as_user, *apart, *shell], self.cluster.folder / "hosts.log")
        self.inside = ["nsenter", f"--target={journald.pid}", "--user", "--mount", "--uts"]
        wait_for("journald", (self.folder / "run/systemd/journal/stdout").exists, 60)

    def write(self, path: str, text: str) -> None:
        file = self.folder / path.lstrip("/")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
        for each in [file, *file.parents]:
            if each.is_relative_to(self.folder):
                os.chown(each, USER, USER)

    def run(self, *words: str, must_work: bool = True) -> str:
        return self.system.run(*self.inside, *words, must_work=must_work)

    def start_service(self, name: str, words: Sequence[str]) -> Process:
        to_journal = ["systemd-cat", f"--identifier={name}"]
        return self.system.start([*self.inside, *to_journal, *words], self.cluster.folder / "hosts.log")

    def start_runtime(self) -> None:
        self.runtime = self.start_service("containerd", ["containerd", "--config=/var/lib/containerd.toml"])
        wait_for("containerd", (self.folder / "run/containerd/containerd.sock").exists, 120)

    def start_kubelet(self) -> None:
        self.write("/var/lib/kubelet.json", json.dumps(self.config))
        self.write("/var/lib/bootstrap.conf", kubeconfig(self.server, self.authority, {"token": self.token}))
        files = ["--config=/var/lib/kubelet.json", "--bootstrap-kubeconfig=/var/lib/bootstrap.conf"]
        words = ["kubelet", *files, "--kubeconfig=/var/lib/kubelet.conf", "--v=2", *self.flags]
        self.kubelet = self.start_service("kubelet", words)

    def keep_starting_kubelet(self, is_approved: bool = False) -> None:
        """Starts it again whenever it exits, as systemd would. There is no systemd to log that."""

        def supervise() -> None:
            while True:
                time.sleep(RESTART_DELAY)
                if is_approved and self.cluster.pending_csrs(self.name, CLIENT_SIGNER):
                    self.cluster.decide(self.name, CLIENT_SIGNER)
                if self.kubelet.poll() is not None:
                    self.start_kubelet()

        self.start_kubelet()
        threading.Thread(target=supervise, daemon=True).start()

    def register(self) -> None:
        self.start_runtime()
        self.start_kubelet()
        self.cluster.decide(self.name, CLIENT_SIGNER)
        wait_for("the Node", lambda: self.cluster.kubectl("get", "node", self.name, must_work=False))
        # A kubelet states no loopback address, and files no serving CSR without an address.
        patch = json.dumps({"status": {"addresses": [{"type": "InternalIP", "address": self.address}]}})
        self.cluster.kubectl("patch", "node", self.name, "--subresource=status", "--type=merge", f"--patch={patch}")

    def join(self) -> "Host":
        self.register()
        self.cluster.decide(self.name, SERVING_SIGNER)
        self.cluster.kubectl("wait", f"node/{self.name}", "--for=condition=Ready", "--timeout=5m")
        return self

    def fetch_ignition_config(self, url: str, settings: Mapping[str, object] | None = None) -> None:
        """Runs only Ignition's fetch stage, which changes nothing."""
        pointer = {"ignition": {"version": "3.2.0", "config": {"merge": [{"source": url}]}, **(settings or {})}}
        self.write("/run/pointer.ign", json.dumps(pointer))
        program = next((self.system.tools / "debian").glob("usr/lib/dracut/modules.d/*/ignition"))
        stage = ["-platform=file", "-stage=fetch", "-root=/run", "-log-to-stdout"]
        self.start_service("ignition", ["env", "IGNITION_CONFIG_FILE=/run/pointer.ign", str(program), *stage])
