"""The whole command on small and large logs: `python -m benchmarks.cascade_scale`.

The target is a million events over 10,000 nodes in 60 s and 4 GB. The cost grows with the square of a cascade's
size, so that many events are tried as many small cascades, and as a few that reach half of the nodes.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.cascade_scenes import edge_scores, steady_scene

# Nodes, events, the range of the edges' strengths, and the window.
LOGS = {
    "small": (64, 2_000, (0.2, 0.7), 10),
    "small cascades": (10_000, 1_000_000, (0.25, 0.75), 10),
    "huge cascades": (10_000, 1_000_000, (0.4, 0.9), 30),
}


def simulate(nodes, events, strengths, window):
    random = np.random.default_rng(0)
    scene, parts = steady_scene("random", nodes, random, strengths, window=window), []
    while sum(map(len, parts)) < events:
        part = scene.events(random.uniform(0, 1000, 100), random)
        parts.append(part.assign(cascade=part["cascade"] + 100 * len(parts)))
    log = pd.concat(parts, ignore_index=True)
    return log[log["cascade"] <= log["cascade"][events - 1]], scene.pairs


def run(folder, truth, *options):
    started = time.perf_counter()
    command = [sys.executable, "-m", "netcartography", "cascades", "events.csv", *options]
    child = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    assert status == 0
    spent = {
        "wall s": time.perf_counter() - started,
        "CPU s": usage.ru_utime + usage.ru_stime,
        "GB": usage.ru_maxrss / 2**20,
    }
    edges = pd.read_csv(folder / "out" / "edges.csv").groupby(["source", "target"], as_index=False)["weight"].sum()
    return spent | edge_scores(edges["source"], edges["target"], edges["weight"], truth)


def main():
    for name, settings in LOGS.items():
        log, truth = simulate(*settings)
        sizes = log.groupby("cascade").size()
        print(f"{name}: {len(log):,} events in {len(sizes):,} cascades, the largest of {sizes.max():,}")
        with tempfile.TemporaryDirectory() as folder:
            log.to_csv(Path(folder) / "events.csv", index=False)
            for options in ([], ["--period", "50"]):
                figures = run(Path(folder), truth, *options)
                print(" ", *options, *(f"{key} {value:.2f};" for key, value in figures.items()), flush=True)


if __name__ == "__main__":
    main()
