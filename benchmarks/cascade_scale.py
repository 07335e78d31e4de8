"""The whole `cascades` command on a million events.

The cost grows with the square of a cascade's size, so that many events are tried as many small cascades, and as a few
that reach half of the nodes.
"""

import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.cascade_scenes import edge_scores, large_log
from benchmarks.processes import netcarto
from benchmarks.settings import sized
from benchmarks.tables import fixed, memory, seconds, show, target

NODES, EVENTS = sized((10_000, 1_000_000), (200, 4_000))
SPREADS = ((0.25, 0.75), 10), ((0.4, 0.9), 30)  # the range of the edges' strengths, and the window
MOST_SECONDS, MOST_BYTES = 60, 4e9


def measure(folder: Path, log: pd.DataFrame, truth) -> dict[str, str]:
    log.to_csv(folder / "events.csv", index=False)
    cost, sizes = netcarto("cascades", "events.csv", folder=folder), log.groupby("cascade").size()
    edges = pd.read_csv(folder / "out" / "edges.csv")
    met = cost.seconds <= MOST_SECONDS and cost.peak_bytes <= MOST_BYTES
    return {
        "events": f"{len(log):,}",
        "cascades": f"{len(sizes):,}",
        "the largest": f"{sizes.max():,}",
        "F1": fixed(edge_scores(edges["source"], edges["target"], edges["weight"], truth)["f1"]),
        "time": seconds(cost.seconds),
        "memory": memory(cost.peak_bytes),
        "target": target(f"{seconds(MOST_SECONDS)} and {memory(MOST_BYTES)}", met),
    }


def main(folder: Path) -> None:
    measure(folder, *large_log(64, 2_000, *SPREADS[0]))  # compiles, off the clock
    show(measure(folder, *large_log(NODES, EVENTS, *spread)) for spread in SPREADS)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
