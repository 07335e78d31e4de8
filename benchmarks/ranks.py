"""Calling functions on MPI ranks of this machine. Run with a file's name, this module is one of those ranks."""

import os
import pickle
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.settings import CHECKOUT
from netcartography.distributed.mpi import mpi_ranks

LOOPBACK = {"UCX_TLS": "self,sm", "UCX_NET_DEVICES": "lo", "FI_TCP_IFACE": "lo"}
MPIEXEC = shutil.which("mpiexec.gforker", path=Path(sys.executable).parent) or "mpiexec"


def mpiexec(ranks, *arguments, **options):
    """Run Python on so many ranks of this machine."""
    command = [MPIEXEC, "-n", str(ranks), sys.executable, *map(str, arguments)]
    return subprocess.run(command, cwd=CHECKOUT, env=os.environ | LOOPBACK, timeout=120, text=True, **options)


def on_ranks(ranks, calls):
    """The result and the elapsed seconds of each `function(*arguments, ranks=...)`."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "calls"
        path.write_bytes(pickle.dumps(calls))
        mpiexec(ranks, "-m", "benchmarks.ranks", path, check=True)
        return pickle.loads(path.read_bytes())


def run_calls(calls, ranks):
    outcomes = []
    for function, arguments in calls:
        began = time.perf_counter()
        outcomes.append((function(*arguments, ranks=ranks), time.perf_counter() - began))
    return outcomes


if __name__ == "__main__":
    with mpi_ranks() as world:
        file = Path(sys.argv[1])
        file.write_bytes(pickle.dumps(run_calls(pickle.loads(file.read_bytes()), world)))
