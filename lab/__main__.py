"""Stages one fault and records it."""

import argparse
import importlib
import pkgutil
import time
from pathlib import Path

from lab import faults, recording
from lab.cluster import Cluster
from lab.host import Host
from lab.system import isolated


def main() -> None:
    names = [module.name.replace("_", "-") for module in pkgutil.iter_modules(faults.__path__)]
    parser = argparse.ArgumentParser(prog="python3 -m lab", description=__doc__)
    parser.add_argument("tools", type=Path, help="the folder that lab/install filled")
    parser.add_argument("fault", choices=names)
    parser.add_argument("--output", type=Path, default=Path("tests/recordings"))
    arguments = parser.parse_args()
    with isolated("lab", arguments.tools) as (system, folder):
        fault = importlib.import_module(f"lab.faults.{arguments.fault.replace('-', '_')}")
        cluster = Cluster(system, folder)
        Host(cluster, 9).join()
        fault.stage(cluster)
        time.sleep(fault.MINUTES * 60)
        recording.save(recording.collect(cluster), fault.EXPECTED, arguments.output / arguments.fault)


main()
