"""Benchmarks `machline --live` on made-up Machines, or watches one real kubelet join and another fail."""

import argparse
import os
import pty
import select
import statistics
import subprocess
import termios
import time
from pathlib import Path

from lab.cluster import Cluster, Manifest
from lab.host import Host
from lab.system import System, isolated, wait_for

MACHINES = 500
NAMESPACE = "openshift-machine-api"
ROUNDS = 5
KEYS = 400
IDLE_SECONDS = 30


def machine_and_node(number: int) -> list[Manifest]:
    name, provider = f"made-up-worker-{number:03}", {"providerID": f"aws:///zone-a/i-{number:017x}"}
    now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    types = {"MemoryPressure": "False", "DiskPressure": "False", "PIDPressure": "False", "Ready": "True"}
    conditions = [{"type": kind, "status": status, "lastTransitionTime": now} for kind, status in types.items()]
    node = {"metadata": {"name": name}, "spec": provider, "status": {"conditions": conditions}}
    status = {"phase": "Running", "nodeRef": {"name": name}}
    machine = {"metadata": {"name": name, "namespace": NAMESPACE}, "spec": provider, "status": status}
    return [
        {"apiVersion": "v1", "kind": "Node", **node},
        {"apiVersion": "machine.openshift.io/v1beta1", "kind": "Machine", **machine},
    ]


def fill(cluster: Cluster) -> None:
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    versions = [{"name": "v1beta1", "served": True, "storage": True, "schema": schema}]
    names = {"kind": "Machine", "plural": "machines"}
    spec = {"group": "machine.openshift.io", "scope": "Namespaced", "names": names, "versions": versions}
    kind = {"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition"}
    cluster.create({**kind, "metadata": {"name": "machines.machine.openshift.io"}, "spec": spec})
    cluster.kubectl("wait", "--for=condition=Established", "crd/machines.machine.openshift.io")
    cluster.kubectl("create", "namespace", NAMESPACE)
    items = [item for number in range(MACHINES) for item in machine_and_node(number)]
    cluster.create({"apiVersion": "v1", "kind": "List", "items": items})


class Explorer:
    """The explorer in a terminal of 160 by 45."""

    def __init__(self, words: list[str], system: System) -> None:
        self.terminal, own = pty.openpty()
        termios.tcsetwinsize(own, (45, 160))
        self.process = subprocess.Popen(words, env=system.environment, stdin=own, stdout=own, stderr=own)
        system.processes.append(self.process)

    def read(self, patience: float) -> bytes:
        return os.read(self.terminal, 1 << 20) if select.select([self.terminal], [], [], patience)[0] else b""

    def seconds_until(self, words: bytes) -> float:
        began, drawn = time.monotonic(), b""
        while words not in drawn:
            if time.monotonic() - began > 60:
                raise TimeoutError(f"{words!r} was never drawn")
            drawn += self.read(1)
        return time.monotonic() - began

    def seconds_for(self, key: bytes) -> float:
        while self.read(0.02):
            pass
        began = time.monotonic()
        os.write(self.terminal, key)
        self.read(1)
        return time.monotonic() - began

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().split()
        return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")

    def heap_megabytes(self) -> float:
        return int(Path(f"/proc/{self.process.pid}/status").read_text().split("RssAnon:")[1].split()[0]) / 1000


def benchmark(cluster: Cluster, machline: str) -> None:
    system, config = cluster.system, f"--kubeconfig={cluster.admin}"
    # It would call the made-up Nodes silent.
    cluster.controllers.kill()
    fill(cluster)
    commands = [[machline, "diagnose", "--live"], ["oc", "get", "machines,nodes,csr,events", "-A", "-o", "yaml"]]
    times: list[list[float]] = [[], []]
    for _ in range(ROUNDS):
        for words, own in zip(commands, times, strict=True):
            began = time.monotonic()
            system.run(*words, config)
            own.append(time.monotonic() - began)
    ours, peer = map(statistics.median, times)
    print(f"First verdict: {ours:.2f} s, oc: {peer:.2f} s, ratio {ours / peer:.2f}")

    explorer = Explorer([machline, "--live", config], system)
    explorer.seconds_until(b"[LIVE]")
    time.sleep(2)
    before = explorer.cpu_seconds()
    time.sleep(IDLE_SECONDS)
    share = (explorer.cpu_seconds() - before) / IDLE_SECONDS
    print(f"Idle: {share:.1%} of a core, heap {explorer.heap_megabytes():.0f} MB")

    # The wider scope, and its last row.
    os.write(explorer.terminal, b"z\tG")
    delays = []
    for number in range(ROUNDS):
        # Only the cells that change are drawn, so each round's word shares no letter with the last.
        word = "QXZJK"[number] * 30
        cluster.kubectl("label", "node", "made-up-worker-000", f"round={word}", "--overwrite")
        delays.append(explorer.seconds_until(word[:10].encode()))
    print(f"A change is on the screen after {statistics.median(delays):.2f} s, at worst {max(delays):.2f} s")

    relabel = f'n=0; while kubectl {config} label nodes --all --overwrite "churn=$n"; do n=$((n + 1)); done'
    churn = system.start(["timeout", "600", "sh", "-c", relabel], cluster.folder / "churn.log")
    keys = [explorer.seconds_for(b"j") for _ in range(KEYS)]
    churn.terminate()
    median, worst = statistics.median(keys) * 1000, statistics.quantiles(keys, n=100)[-1] * 1000
    changes = len((cluster.folder / "churn.log").read_text().splitlines())
    print(f"Keys during {changes} changes: median {median:.1f} ms, 99th percentile {worst:.1f} ms")
    print(f"Heap after them: {explorer.heap_megabytes():.0f} MB")


def watch_hosts(cluster: Cluster, machline: str) -> None:
    story = cluster.folder / "story.txt"
    cluster.system.start([machline, "timeline", "--live", "--follow", f"--kubeconfig={cluster.admin}"], story)
    Host(cluster, 1).join()
    Host(cluster, 2).join().kubelet.kill()
    wait_for("the silent Node", lambda: "status.conditions[Ready] = Unknown" in story.read_text(), 120)
    verdict = cluster.system.run(machline, "diagnose", "--live", f"--kubeconfig={cluster.admin}", must_work=False)
    print(story.read_text(), verdict, sep="\n")


def main() -> None:
    jobs = {"benchmark": benchmark, "hosts": watch_hosts}
    parser = argparse.ArgumentParser(prog="python3 -m lab.live", description=__doc__)
    parser.add_argument("tools", type=Path, help="the folder that lab/install filled")
    parser.add_argument("machline", type=Path)
    parser.add_argument("job", choices=jobs)
    arguments = parser.parse_args()
    with isolated("lab.live", arguments.tools) as (system, folder):
        jobs[arguments.job](Cluster(system, folder), str(arguments.machline.resolve()))


main()
