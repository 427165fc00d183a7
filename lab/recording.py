"""Collecting a cluster with the real clients, without anything about the machine that it ran on."""

import dataclasses
import io
import json
import re
import tarfile
from pathlib import Path

from lab.cluster import Cluster

# Lines on the recording machine's disks, cgroups and kernel, and on its having only loopback.
OWN_MACHINE = re.compile(
    r" (fs|manager|machine|factory|info|sysinfo|nvidia|watcher|raw|container|helpers|swap_util|cpu_manager)\.go:\d+\]"
    r"|/sys/fs/cgroup|cadvisor\.|no default routes found|systemd-journald\[|loading plugin|Start cri plugin with"
)
OWN_FIELDS = re.compile(r"(?im)((?:kernel ?version|os ?image|system ?uuid)\"?: +\"?)[^\"\n]*")
LAST_COLUMNS = re.compile(r"(<none> +)Debian.*?(containerd://)")


@dataclasses.dataclass(frozen=True)
class Expected:
    """The right answer, written before machline was run. One warning or error must fit all that is given."""

    should: str
    blames: str | None = None
    kind: str | None = None
    cause: str | None = None
    mentions: tuple[str, ...] = ()
    never: tuple[str, ...] = ()
    quiet: bool = False


def collect(cluster: Cluster) -> dict[str, str]:
    def oc(*words: str) -> str:
        return cluster.system.run("oc", f"--kubeconfig={cluster.admin}", *words)

    oc("adm", "inspect", "nodes,csr", f"--dest-dir={cluster.folder}/inspect")
    cluster.kubectl("cluster-info", "dump", "--namespaces=default", f"--output-directory={cluster.folder}/dump")
    files = {
        "objects.yaml": oc("get", "nodes,csr,events", "--all-namespaces", "--output=yaml"),
        "tables.txt": oc("get", "nodes,csr,events", "--all-namespaces", "--output=wide"),
        "described.txt": oc("describe", "nodes"),
    }
    saved = [*cluster.folder.glob("inspect/**/*.yaml"), *cluster.folder.glob("dump/**/*.json"), *cluster.transcripts]
    for path in [*saved, cluster.folder / "inspect/timestamp", cluster.folder / "kube-controller-manager.log"]:
        files[str(path.relative_to(cluster.folder))] = path.read_text()
    for journal in cluster.folder.glob("*/run/log/journal/*"):
        host = journal.relative_to(cluster.folder).parts[0]
        files[f"{host}.log"] = cluster.system.run("journalctl", f"--directory={journal}", "--no-pager")
    return {name: scrubbed(cluster, text) for name, text in files.items()}


def scrubbed(cluster: Cluster, text: str) -> str:
    text = "".join(line for line in text.splitlines(keepends=True) if not OWN_MACHINE.search(line))
    text = LAST_COLUMNS.sub(r"\1Linux   6.0.0   \2", OWN_FIELDS.sub(r"\1lab", text))
    return text.replace(str(cluster.folder), "/etc/lab").replace(str(cluster.system.tools), "/opt/lab")


def save(files: dict[str, str], expected: Expected, folder: Path) -> None:
    (folder / "input").mkdir(parents=True, exist_ok=True)
    with tarfile.open(folder / "input/files.tar.xz", "w:xz") as archive:
        for name, text in sorted(files.items()):
            member = tarfile.TarInfo(name)
            member.size = len(text.encode())
            archive.addfile(member, io.BytesIO(text.encode()))
    stated = {key: value for key, value in dataclasses.asdict(expected).items() if value}
    (folder / "expected.json").write_text(json.dumps(stated, indent=2) + "\n")
