"""Running programs, and stopping exactly those again."""

import contextlib
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

Argument = str | Path
Process = subprocess.Popen[bytes]


class System:
    """The programs in `tools`, and the processes that were started from them."""

    def __init__(self, tools: Path, home: Path) -> None:
        folders = [tools / "kubernetes/bin", tools / "debian/usr/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin"]
        self.tools = tools
        self.environment = {"PATH": ":".join(map(str, folders)), "HOME": str(home), "TZ": "UTC", "GOMAXPROCS": "1"}
        self.processes: list[Process] = []

    def run(self, *words: Argument, stdin: str = "", must_work: bool = True) -> str:
        done = subprocess.run(words, env=self.environment, input=stdin, capture_output=True, text=True, check=False)
        if must_work and done.returncode != 0:
            raise RuntimeError(f"{words[0]} failed: {done.stderr}")
        return done.stdout

    def start(self, words: Sequence[Argument], log: Path) -> Process:
        with log.open("ab") as out:
            process = subprocess.Popen(words, env=self.environment, stdin=subprocess.DEVNULL, stdout=out, stderr=out)
        self.processes.append(process)
        return process

    def stop_all(self) -> None:
        for process in reversed(self.processes):
            process.kill()
            process.wait()


@contextlib.contextmanager
def isolated(module: str, tools: Path) -> Iterator[tuple[System, Path]]:
    """Runs `module` again in a network namespace that has only loopback. Nothing is started outside one."""
    if "MACHLINE_LAB" not in os.environ:
        again = ["unshare", "--net", sys.executable, "-m", module, *sys.argv[1:]]
        os.execvpe(again[0], again, {**os.environ, "MACHLINE_LAB": "1"})
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o711)
        system = System(tools.resolve(), folder)
        try:
            system.run("ip", "link", "set", "lo", "up")
            yield system, folder
        finally:
            system.stop_all()


def wait_for(what: str, is_so: Callable[[], object], patience: float = 600) -> None:
    deadline = time.monotonic() + patience
    while not is_so():
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting for {what}")
        time.sleep(1)
