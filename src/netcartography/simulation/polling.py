"""What a poller makes of the true loads. Arrays have a row per counter."""

from dataclasses import dataclass

import numpy as np

from netcartography.network.topology import Topology
from netcartography.numerics.arrays import Bools, Floats
from netcartography.simulation.events import random_span

# A poll taken for zero, an interval of the wrong length, or octets taken for bits and the reverse.
MISREAD_FACTORS = (0.0, 0.5, 2.0, 3.0, 8.0, 0.125)
MISREAD_SECONDS = 500
OUTAGE_SECONDS = 1800


@dataclass(frozen=True)
class Misread:
    span: slice
    counter: int
    factor: float


def draw_misreads(loads: Floats, step_s: float, count: int, random: np.random.Generator) -> list[Misread]:
    """Each strikes a counter that carries traffic then, and that no other misread has at the time."""
    free = loads > 0
    misreads: list[Misread] = []
    for _ in range(20 * count):
        if len(misreads) == count:
            break
        span = random_span(range(loads.shape[1]), MISREAD_SECONDS / step_s, random)
        counter = int(random.integers(len(loads)))
        if free[counter, span].all():
            free[counter, span] = False
            misreads.append(Misread(span, counter, float(random.choice(MISREAD_FACTORS))))
    return misreads


def draw_lost_polls(
    topology: Topology, shape: tuple[int, int], step_s: float, share: float, random: np.random.Generator
) -> Bools:
    """A third each: whole routers that stop answering, runs on one counter, and scattered single polls."""
    counters, samples = shape
    routers = np.arange(len(topology.nodes))
    polled_at = np.concatenate([topology.ends[:, 0], routers, routers])[:counters]
    lost = np.zeros(shape, bool)
    for groups, goal in ((polled_at, share / 3), (np.arange(counters), 2 * share / 3)):
        wanted = goal * lost.size - lost.sum()
        while wanted > 0:
            silent = groups == groups[random.integers(counters)]
            span = random_span(range(samples), OUTAGE_SECONDS / step_s, random)
            wanted -= (~lost[silent, span]).sum()
            lost[silent, span] = True
    return lost | (random.random(shape) < (share - lost.mean()) / max(1 - lost.mean(), 1e-9))
