"""Every command as a user runs it: its start-up, its first run, and a small and a ten-times input."""

import sys
import tempfile
from dataclasses import dataclass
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
    "fill": (COUNTERS, POLLS),
    "demands": (COUNTERS, POLLS),
    "analyze": (COUNTERS, POLLS),
    "watch --check": ("watch.toml", POLLS),
    "delays": (f"{NETWORK} --probes probes.csv", f"{SAMPLES} rounds on a tenth of their paths"),
    "probes": (NETWORK + " --budget {budget}", f"A budget of {BUDGET}"),
    "pca": ("table.csv", f"{ROWS:,} rows of 20 columns"),
    "cascades": ("events.csv", f"{EVENTS:,} events on 64 nodes"),
}


@dataclass(frozen=True)
class Timer:
    """Runs commands in `root`, with a compiler's cache that starts empty. A quick trial keeps the usual cache."""

    root: Path

    def first_and_warm(self, arguments: str, folder: str = "") -> tuple[Cost | None, Cost]:
        """A run that compiled anything is a first run, and is repeated."""
        cache = self.root / "compiled"
        variables = {} if QUICK else {"NUMBA_CACHE_DIR": str(cache)}
        run = partial(netcarto, *arguments.split(), folder=self.root / folder, **variables)
        before, cost = set(cache.rglob("*.nbc")), run()
        return (None, cost) if set(cache.rglob("*.nbc")) == before else (cost, run())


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


def row(command: str, described: str, first: Cost | None, small: Cost, large: Cost | None = None) -> dict[str, str]:
    return {
        "command": f"`{command}`",
        "small input": described,
        "first run": seconds(first.seconds) if first else "",
        "small": seconds(small.seconds),
        f"{SCALE} times": seconds(large.seconds) if large else "",
        "peak memory": memory((large or small).peak_bytes),
    }


def show_start_up() -> None:
    starts = {
        "Python alone": partial(cost_of, sys.executable, "-c", "pass"),
        "`netcarto --help`": partial(netcarto, "--help"),
        "`netcarto analyze --help`": partial(netcarto, "analyze", "--help"),
        "Importing pandas, for comparison": partial(cost_of, sys.executable, "-c", "import pandas"),
    }
    times = {name: np.median([start().seconds for _ in range(3)]) for name, start in starts.items()}
    show({"start-up": name, "time": seconds(spent)} for name, spent in times.items())


def main(root: Path) -> None:
    for scale in (1, SCALE):
        write_inputs(root / str(scale), scale)
    show_start_up()
    timer = Timer(root)
    first, demo = timer.first_and_warm("demo")
    rows = [row("demo", "Its own", first, demo)]
    for command, (options, described) in COMMANDS.items():
        (first, small), (_, large) = (
            timer.first_and_warm(f"{command} {options.format(scale=scale, budget=BUDGET * scale)}", str(scale))
            for scale in (1, SCALE)
        )
        rows.append(row(command, described, first, small, large))
    show(rows)
    print(f"The demo's target is {target(seconds(DEMO_SECONDS), demo.seconds <= DEMO_SECONDS)}.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
