"""The time and memory of a whole command."""

import json
import os
import resource
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

MAXRSS_BYTES = 1 if sys.platform == "darwin" else 1024


class Cost(NamedTuple):
    seconds: float
    processor_seconds: float
    peak_bytes: int


def cost_of(*command: str | Path, folder: Path | None = None, **variables: str) -> Cost:
    """A child starts with its parent's peak memory as its own, so a small process stands between us and the command."""
    measurer = [sys.executable, __file__, *command]
    printed = subprocess.run(measurer, cwd=folder, env=os.environ | variables, stdout=subprocess.PIPE, check=True)
    return Cost(*json.loads(printed.stdout))


def netcarto(*arguments: str | Path, folder: Path | None = None, **variables: str) -> Cost:
    return cost_of(sys.executable, "-m", "netcartography", *arguments, folder=folder, **variables)


def peak_bytes() -> int:
    """Of this process so far."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * MAXRSS_BYTES


if __name__ == "__main__":
    began = time.perf_counter()
    subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
    spent, usage = time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN)
    print(json.dumps(Cost(spent, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * MAXRSS_BYTES)))
