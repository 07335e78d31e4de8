"""Every command as a user runs it: its start-up, its first run, and a small and a ten-times input."""

import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import netcartography as nc
from benchmarks.cascade_scenes import large_log
from benchmarks.delay_scenes import queueing, random_backbone
from benchmarks.processes import Cost, cost_of, netcarto
from benchmarks.robust_planted import planted_table
from benchmarks.settings import QUICK, sized
from benchmarks.tables import memory, seconds, show, target
from netcartography.io.topology_csv import topology_table

ROUTERS, SCALE = 12, sized(10, 2)
SAMPLES, ROWS, EVENTS, BUDGET = 288, 5_000, 2_000, 10
DEMO_SECONDS = 10
NETWORK = "--topology topology.csv"
COUNTERS = f"{NETWORK} --loads loads.csv"
POLLS = f"{SAMPLES} polls of {ROUTERS} routers"
# The arguments, and what the small input is.
COMMANDS = {
    "simulate": (NETWORK + " --days {scale}", POLLS),
    "check": (COUNTERS, POLLS),
    "detect": (COUNTERS, POLLS),
    "detect --online": (COUNTERS, POLLS),
    "fill": (COUNTERS, POLLS),
    "demands": (COUNTERS, POLLS),
    "analyze": (COUNTERS, POLLS),
    "watch --check": ("watch.toml", POLLS),
    "delays": (f"{NETWORK} --probes probes.csv", f"{SAMPLES} rounds on a tenth of their paths"),
    "probes": (NETWORK + " --budget {budget}", f"A budget of {BUDGET}"),
    "pca": ("table.csv", f"{ROWS:,} rows of 20 columns"),
    "cascades": ("events.csv", f"{EVENTS:,} events on 64 nodes"),
}
COMPILED_APART = "pca", "cascades"  # the others use only loops that the demo compiles

Run = Callable[..., Cost]


def write_inputs(folder: Path, scale: int) -> None:
    folder.mkdir()
    topology = random_backbone(ROUTERS)
    topology_table(topology).to_csv(folder / "topology.csv", index=False)
    start = pd.Timestamp.now("UTC").floor("5min") - pd.Timedelta(days=scale)
    nc.simulate(topology, days=scale, start=start.isoformat()).write(folder)
    (folder / "watch.toml").write_text('topology = "topology.csv"\n[loads]\nsource = "loads.csv"\n')
    scene = queueing(topology, SAMPLES * scale)
    scene.probes(scene.sample(0.1)).to_csv(folder / "probes.csv", index=False)
    pd.DataFrame(planted_table(ROWS * scale).data).add_prefix("x").to_csv(folder / "table.csv", index=False)
    large_log(64, EVENTS * scale, (0.2, 0.7), 10)[0].to_csv(folder / "events.csv", index=False)


def run_command(run: Run, root: Path, command: str, scale: int) -> Cost:
    arguments = COMMANDS[command][0].format(scale=scale, budget=BUDGET * scale)
    return run(*command.split(), *arguments.split(), folder=root / str(scale))


def show_start_up(run: Run) -> None:
    starts = {
        "Python alone": partial(cost_of, sys.executable, "-c", "pass"),
        "`netcarto --help`": partial(run, "--help"),
        "`netcarto analyze --help`": partial(run, "analyze", "--help"),
        "Importing pandas, for comparison": partial(cost_of, sys.executable, "-c", "import pandas"),
    }
    times = {name: np.median([start().seconds for _ in range(3)]) for name, start in starts.items()}
    show({"start-up": name, "time": seconds(spent)} for name, spent in times.items())


def main(root: Path) -> None:
    run = netcarto if QUICK else partial(netcarto, NUMBA_CACHE_DIR=str(root / "compiled"))
    for scale in (1, SCALE):
        write_inputs(root / str(scale), scale)
    show_start_up(run)
    first, demo = run("demo", folder=root), run("demo", folder=root)
    firsts = {command: seconds(run_command(run, root, command, 1).seconds) for command in COMPILED_APART}
    rows = [
        {
            "command": "`demo`",
            "small input": "None",
            "first run": seconds(first.seconds),
            "small": seconds(demo.seconds),
            f"{SCALE} times": "",
            "peak memory": memory(demo.peak_bytes),
        }
    ]
    for command, (_, described) in COMMANDS.items():
        small, large = (run_command(run, root, command, scale) for scale in (1, SCALE))
        cells = f"`{command}`", described, firsts.get(command, ""), seconds(small.seconds), seconds(large.seconds)
        rows.append(dict(zip(rows[0], (*cells, memory(large.peak_bytes)), strict=True)))
    show(rows)
    print(f"The demo's target is {target(seconds(DEMO_SECONDS), demo.seconds <= DEMO_SECONDS)}.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
