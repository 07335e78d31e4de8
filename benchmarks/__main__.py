"""Run the benchmarks, each in a process of its own on one thread, and write their tables into docs/figures.md."""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from functools import partial
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import NamedTuple

from benchmarks import page
from benchmarks.settings import CHECKOUT, QUICK_VARIABLE
from benchmarks.tables import MISSED, seconds

ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS", "NUMBA_NUM_THREADS"), "1"
)
SLOWEST = "long_history", "long_history_dask"
# These measure accuracy, and have no target for speed, so they may run beside each other. The rest run alone.
SIDE_BY_SIDE = {
    *("incidents", "demands", "checking", "simulation", "delay_accuracy", "probe_planning", "recovery_region"),
    *("dictionary_accuracy", "outlier_ranking", "robust_examples", "cascade_accuracy", "cascade_tracking"),
}


class Run(NamedTuple):
    name: str
    status: int
    tables: str
    seconds: float

    @property
    def failure(self) -> str | None:
        if self.status == os.EX_NOINPUT:
            return "FAILED: the public data is absent"
        if self.status:
            return f"FAILED with status {self.status}"
        return None if self.tables else "FAILED: it printed nothing"


def run(name: str, quick: bool) -> Run:
    print(f"Running {name}", flush=True)
    environment = os.environ | ONE_THREAD | {QUICK_VARIABLE: "1" if quick else "", "PYTHONUTF8": "1"}
    command, began = [sys.executable, "-m", f"benchmarks.{name}"], time.perf_counter()
    done = subprocess.run(command, cwd=CHECKOUT, env=environment, stdout=subprocess.PIPE, encoding="utf-8")
    return Run(name, done.returncode, done.stdout.strip(), time.perf_counter() - began)


def run_all(names: list[str], quick: bool) -> Iterator[Run]:
    with ThreadPool(2) as pool:
        yield from pool.imap_unordered(partial(run, quick=quick), [name for name in names if name in SIDE_BY_SIDE])
    yield from (run(name, quick) for name in names if name not in SIDE_BY_SIDE)


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="by default, all that the page has a block for")
    parser.add_argument("--skip", nargs="+", default=[], metavar="NAME", help="leave these out")
    parser.add_argument("--quick", action="store_true", help="try them on small inputs, and leave docs/ as it is")
    parser.add_argument("--page", type=Path, help="write into this copy of the page, with --quick too")
    options = parser.parse_args(arguments)
    known = sorted(page.block_names(options.page or page.FIGURES), key=lambda name: name in SLOWEST)
    if unknown := {*options.names, *options.skip} - set(known):
        parser.error(f"there is no benchmark {min(unknown)}. Choose from {', '.join(known)}")
    path, runs = options.page or (None if options.quick else page.FIGURES), []
    for each in run_all([name for name in options.names or known if name not in options.skip], options.quick):
        print(f"\n## {each.name}\n\n{each.tables}\n", flush=True)
        if path and not each.failure:
            page.write_block(path, each.name, each.tables)
        runs.append(each)
    for each in runs:
        outcome = each.failure or ("done, and missed a target" if MISSED in each.tables else "done")
        print(f"{each.name:<22}{seconds(each.seconds):>9}  {outcome}")
    sys.exit(any(each.failure for each in runs))


if __name__ == "__main__":
    main()
