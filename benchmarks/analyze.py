"""`analyze` as a whole command, on a simulated week of a large network."""

import tempfile
from pathlib import Path

from benchmarks.data import public
from benchmarks.processes import netcarto
from benchmarks.settings import sized
from benchmarks.tables import memory, seconds, show, target

DAYS = sized(7, 0.15)
MOST_SECONDS, MOST_BYTES, LARGEST_REPORT = 60, 2e9, 15e6


def main(folder: Path) -> None:
    network = "--topology", public("topologies/rocketfuel-79.csv")
    netcarto("demo", folder=folder)  # compiles, off the clock
    netcarto("simulate", *network, "--days", str(DAYS), "--out", "week", folder=folder)
    command = "analyze", *network, "--loads", "week/loads.csv", "--out", "analysis"
    cost, by_two = (netcarto(*command, "--workers", workers, folder=folder) for workers in ("1", "2"))
    figures = (
        ("Time, one worker", cost.seconds, MOST_SECONDS, seconds),
        ("Time, two workers", by_two.seconds, MOST_SECONDS, seconds),
        ("Peak memory, one worker", cost.peak_bytes, MOST_BYTES, memory),
        ("`report.html`", (folder / "analysis" / "report.html").stat().st_size, LARGEST_REPORT, memory),
    )
    show(
        {"`analyze`": name, "measured": form(value), "target": target(form(aim), value <= aim)}
        for name, value, aim, form in figures
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
