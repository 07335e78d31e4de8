"""Time and memory of the default detector on simulated traffic over large ISP maps."""

from collections.abc import Iterator
from functools import partial

import numpy as np

import netcartography as nc
from benchmarks.data import rocketfuel
from benchmarks.processes import peak_bytes
from benchmarks.settings import sized
from benchmarks.tables import memory, seconds, show
from benchmarks.timing import best_seconds
from netcartography.analysis.tracking import WARM_UP

SPANS = sized({"A day": 1, "A week": 7}, {"Six hours": 0.25})
ONLINE_ROUTERS, STEPS = sized((315, 40), (79, 5))


def row(topology: nc.Topology, job: str, spent: float) -> dict[str, str]:
    routers = len(topology.nodes)
    network = f"{routers} routers, {routers * (routers - 1):,} flows"
    return {"network": network, "job": job, "time": seconds(spent), "memory": memory(peak_bytes())}


def whole_histories() -> Iterator[dict[str, str]]:
    topology = rocketfuel(79)
    # In this process, whose time and memory are what is measured.
    detect = partial(nc.detect, topology=topology, windows=nc.Windows(workers=1))
    detect(nc.simulate(topology, days=0.2).loads)  # compiles, off the clock
    for span, days in SPANS.items():
        loads = nc.simulate(topology, days=days, seed=1).loads
        yield row(topology, span, best_seconds(partial(detect, loads), 1))


def online() -> Iterator[dict[str, str]]:
    topology = rocketfuel(ONLINE_ROUTERS)
    loads = nc.simulate(topology, days=(WARM_UP + STEPS) / 288, seed=1).loads
    tracker = nc.IncidentTracker(topology, loads.columns, "5min")
    updates = zip(loads.to_numpy(), loads.index, strict=True)
    steps = [best_seconds(partial(tracker.update, *update), 1) for update in updates]
    yield row(topology, "Online: the warm-up", sum(steps[:WARM_UP]))
    yield row(topology, "Online: the median step", float(np.median(steps[WARM_UP:])))
    yield row(topology, f"Online: the slowest of {len(steps) - WARM_UP} steps", max(steps[WARM_UP:]))


if __name__ == "__main__":
    show([*whole_histories(), *online()])
