"""Wall time and peak memory of whole commands, from start-up to the last file: `python -m benchmarks.analyze`."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from benchmarks.data import DATA

TOPOLOGY = DATA / "topologies" / "rocketfuel-79.csv"
MAXRSS_BYTES = 1 if sys.platform == "darwin" else 1024


class Cost(NamedTuple):
    seconds: float
    processor_seconds: float
    gigabytes: float


def run(*arguments: str | Path) -> Cost:
    began = time.perf_counter()
    with subprocess.Popen([sys.executable, "-m", "netcartography", *arguments], stdout=subprocess.DEVNULL) as child:
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"netcarto {arguments[0]} failed")
    return Cost(time.perf_counter() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * MAXRSS_BYTES / 1e9)


def show(name: str, figure: float, unit: str, target: float | None = None) -> None:
    verdict = "" if target is None else f"target {target:g} {unit}: {'met' if figure <= target else 'MISSED'}"
    print(f"{name:<48}{figure:7.2f} {unit:<4}{verdict}", flush=True)


def show_cost(name: str, cost: Cost, seconds: float | None = None, gigabytes: float | None = None) -> None:
    show(name, cost.seconds, "s", seconds)
    show("  processor time", cost.processor_seconds, "s")
    show("  peak memory", cost.gigabytes, "GB", gigabytes)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        run("demo", "--out", folder / "demo")  # fills the compiler's cache
        show_cost("demo, warm", run("demo", "--out", folder / "demo"), seconds=10)
        cost = run("simulate", "--topology", TOPOLOGY, "--days", "7", "--out", folder / "week")
        show_cost("simulate a week on rocketfuel-79", cost)
        inputs = "--topology", TOPOLOGY, "--loads", folder / "week" / "loads.csv"
        show_cost("analyze that week", run("analyze", *inputs, "--out", folder / "analysis"), seconds=60, gigabytes=2)
        show("  report.html", (folder / "analysis" / "report.html").stat().st_size / 1e6, "MB", 15)


if __name__ == "__main__":
    main()
