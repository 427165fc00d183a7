"""Stages one fault and records it."""

import argparse
import importlib
import os
import pkgutil
import signal
import sys
import tempfile
import time
from pathlib import Path

from lab import faults, recording
from lab.cluster import Cluster
from lab.host import Host
from lab.system import System


def main() -> None:
    names = [module.name.replace("_", "-") for module in pkgutil.iter_modules(faults.__path__)]
    parser = argparse.ArgumentParser(prog="python3 -m lab", description=__doc__)
    parser.add_argument("tools", type=Path, help="the folder that lab/install filled")
    parser.add_argument("fault", choices=names)
    parser.add_argument("--output", type=Path, default=Path("tests/recordings"))
    arguments = parser.parse_args()
    # Nothing is started outside a network namespace that has only loopback.
    if "MACHLINE_LAB" not in os.environ:
        again = ["unshare", "--net", sys.executable, "-m", "lab", *sys.argv[1:]]
        os.execvpe(again[0], again, {**os.environ, "MACHLINE_LAB": "1"})

    fault = importlib.import_module(f"lab.faults.{arguments.fault.replace('-', '_')}")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o711)
        system = System(arguments.tools.resolve(), folder)
        try:
            system.run("ip", "link", "set", "lo", "up")
            cluster = Cluster(system, folder)
            Host(cluster, 9).join()
            fault.stage(cluster)
            time.sleep(fault.MINUTES * 60)
            recording.save(recording.collect(cluster), fault.EXPECTED, arguments.output / arguments.fault)
        finally:
            system.stop_all()


main()
