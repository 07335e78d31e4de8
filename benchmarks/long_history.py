"""`analyze` on months of a large network: how its cost grows, what a second worker gains, and what a window costs."""

import pickle
import shutil
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import NamedTuple

import psutil

import netcartography as nc
from benchmarks.data import public, rocketfuel
from benchmarks.settings import sized
from benchmarks.tables import figure, memory, seconds, show, target
from netcartography.distributed import runner
from netcartography.io.output import write_outputs

ROUTERS = 79
SHORT, LONG = sized((9, 90), (1, 3))
OPTIONS = sized((), ("--window", "1d"))
MOST_MEMORY, MOST_TIME, LEAST_GAIN = 1.5, 11, 1.7


class Run(NamedTuple):
    seconds: float
    largest: int
    together: int


def analyze(folder: Path, days: int, *options: str) -> Run:
    """Memory is sampled, as the resident size of the command and of the workers that it starts."""
    inputs = "--topology", public(f"topologies/rocketfuel-{ROUTERS}.csv"), "--loads", folder / f"{days}.csv"
    command = [sys.executable, "-m", "netcartography", "analyze", *inputs, "--out", folder / "out", *OPTIONS, *options]
    began, largest, together = time.perf_counter(), 0, 0
    with psutil.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            try:
                sizes = [each.memory_info().rss for each in (process, *process.children())]
            except psutil.NoSuchProcess:
                continue
            largest, together = max(largest, *sizes), max(together, sum(sizes))
            time.sleep(0.1)
    spent = time.perf_counter() - began
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    shutil.rmtree(folder / "out")
    return Run(spent, largest, together)


def gain(name: str, one: Run, two: Run) -> dict[str, str]:
    ratio, name = one.seconds / two.seconds, f"Speed of two workers to one, {name}"
    return {"ratio": name, "measured": figure(ratio, 3), "target": target(f"{LEAST_GAIN:g}", ratio >= LEAST_GAIN)}


def growth(folder: Path) -> None:
    runs = {(days, n): analyze(folder, days, "--workers", str(n)) for days in (SHORT, LONG) for n in (1, 2)}
    show(
        {
            "days": days,
            "workers": workers,
            "time": seconds(run.seconds),
            "largest process": memory(run.largest),
            "all processes": memory(run.together),
        }
        for (days, workers), run in runs.items()
    )

    def at_most(name: str, ratio: float, aim: float) -> dict[str, str]:
        return {"ratio": name, "measured": figure(ratio, 3), "target": target(f"at most {aim:g}", ratio <= aim)}

    rows = []
    for workers, words in ((1, "one worker"), (2, "two workers")):
        long, short, name = runs[LONG, workers], runs[SHORT, workers], f"{LONG} days to {SHORT}, {words}"
        rows.append(at_most(f"Time of {name}", long.seconds / short.seconds, MOST_TIME))
        rows.append(at_most(f"Memory of {name}", long.together / short.together, MOST_MEMORY))
    rows.append(gain(f"{LONG} days on the local cores", runs[LONG, 1], runs[LONG, 2]))
    show(rows)


class WindowCost(NamedTuple):
    routers: int
    counters: int
    seconds: dict[str, float]
    sent: int
    returned: int


def window_cost(routers: int, days: float) -> WindowCost:
    """Of a history that is one window long."""
    topology, spent, sizes = rocketfuel(routers), {}, []
    loads = nc.simulate(topology, days=days).loads

    def timed(_: runner.Runner, task: partial) -> object:
        began = time.perf_counter()
        arrays = task()
        spent[task.func.__name__.removesuffix("_window")] = time.perf_counter() - began
        sizes.append((len(pickle.dumps(task)), sum(array.nbytes for array in arrays.values())))
        return arrays

    runner.Runner._run_alone = timed
    nc.analyze(loads, topology, windows=nc.Windows(length="28d"))
    return WindowCost(routers, loads.shape[1], spent, *map(sum, zip(*sizes, strict=True)))


def windows() -> None:
    days = sized(3.5, 0.15)
    small, large = (window_cost(routers, days) for routers in (ROUTERS, 161))
    show(
        (
            {
                "routers": f"{cost.routers:,}" + ", projected" * (cost.routers == 1000),
                "counters": f"{cost.counters:,}",
                **{f"`{job}`": seconds(spent) for job, spent in cost.seconds.items()},
                "sent to the worker": memory(cost.sent),
                "sent back": memory(cost.returned),
            }
            for cost in (small, large, projected(large, 1000))
        ),
        f"One window of {days:g} days.",
    )


def projected(cost: WindowCost, routers: int) -> WindowCost:
    """Counters grow as the routers do, and flows as their square. Dense factors of the counters cost the cube."""
    times = routers / cost.routers
    powers = {"detect": 3, "fill": 1, "demands": 3}
    spent = {job: cost.seconds[job] * times**power for job, power in powers.items()}
    sizes = round(cost.sent * times**2), round(cost.returned * times**2)
    return WindowCost(routers, round(cost.counters * times), spent, *sizes)


def prepare(folder: Path) -> None:
    loads = nc.simulate(rocketfuel(ROUTERS), days=LONG).loads
    write_outputs(folder, {str(days): loads[: days * len(loads) // LONG] for days in (SHORT, LONG)})
    nc.analyze(loads[:100], rocketfuel(ROUTERS))  # compiles, off the clock


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        prepare(Path(scratch))
        growth(Path(scratch))
    windows()
