"""Running programs, and stopping exactly those again."""

import subprocess
import time
from collections.abc import Callable, Sequence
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


def wait_for(what: str, is_so: Callable[[], object], patience: float = 600) -> None:
    deadline = time.monotonic() + patience
    while not is_so():
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting for {what}")
        time.sleep(1)
