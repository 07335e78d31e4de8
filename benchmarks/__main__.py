"""Run the benchmarks, each in a process of its own on one thread, and write their tables into docs/figures.md."""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path

from benchmarks import page
from benchmarks.settings import CHECKOUT, QUICK_VARIABLE
from benchmarks.tables import MISSED, seconds

ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS", "NUMBA_NUM_THREADS"), "1"
)
SLOWEST = "long_history"


def run(name: str, quick: bool) -> tuple[int, str]:
    """The exit status and what it printed, which is also passed on as it comes."""
    environment = os.environ | ONE_THREAD | {QUICK_VARIABLE: "1" if quick else "", "PYTHONUTF8": "1"}
    command, lines = [sys.executable, "-u", "-m", f"benchmarks.{name}"], []
    with subprocess.Popen(command, cwd=CHECKOUT, env=environment, stdout=subprocess.PIPE, encoding="utf-8") as child:
        for line in child.stdout:
            print(line, end="", flush=True)
            lines.append(line)
    return child.returncode, "".join(lines).strip()


def measure(name: str, quick: bool, path: Path | None) -> str:
    """Run one benchmark, and say how it went. A failure leaves its figures as they were."""
    status, tables = run(name, quick)
    if status == os.EX_NOINPUT:
        return "FAILED: the public data is absent"
    if status or not tables:
        return f"FAILED with status {status}" if status else "FAILED: it printed nothing"
    if path:
        page.write_block(path, name, tables)
    return "done, and missed a target" if MISSED in tables else "done"


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="by default, all that the page has a block for")
    parser.add_argument("--skip", nargs="+", default=[], metavar="NAME", help="leave these out")
    parser.add_argument("--quick", action="store_true", help="try them on small inputs, and leave docs/ as it is")
    parser.add_argument("--page", type=Path, help="write into this copy of the page, with --quick too")
    options = parser.parse_args(arguments)
    known = sorted(page.block_names(options.page or page.FIGURES), key=lambda name: name == SLOWEST)
    if unknown := {*options.names, *options.skip} - set(known):
        parser.error(f"there is no benchmark {min(unknown)}. Choose from {', '.join(known)}")
    path, outcomes = options.page or (None if options.quick else page.FIGURES), []
    for name in (name for name in options.names or known if name not in options.skip):
        print(f"\n## {name}\n", flush=True)
        began = time.perf_counter()
        outcome = measure(name, options.quick, path)
        outcomes.append((name, time.perf_counter() - began, outcome))
    print()
    for name, spent, outcome in outcomes:
        print(f"{name:<22}{seconds(spent):>9}  {outcome}")
    sys.exit(any(outcome.startswith("FAILED") for *_, outcome in outcomes))


if __name__ == "__main__":
    main()
