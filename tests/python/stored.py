"""Each thing that users can save, with a stream to feed it. `python -m tests.python.stored` freezes those that are new.

A frozen file is never rewritten: after a change of format, add another beside it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

import netcartography as nc
from netcartography.methods import LinkDictionary, LowRankTracker, OnlineDictionary, cascades, learn_dictionary

FROZEN = Path(__file__).parent / "frozen"
RING = nc.Topology.from_links([("A", "B"), ("B", "C"), ("C", "D"), ("D", "E"), ("E", "A")])
ROUTING = nc.build_routing(RING)
TIMES = pd.date_range("2025-03-03", periods=400, freq="5min", tz="UTC")


@dataclass(frozen=True)
class Stored:
    """It was saved after `before`. `take(it, sample)` gives numbers that depend on what it has learned."""

    new: Callable
    load: Callable
    take: Callable
    before: Sequence
    after: Sequence

    def fed(self):
        tracker = self.new()
        for sample in self.before:
            self.take(tracker, sample)
        return tracker


def stream():
    """numpy keeps this generator's numbers the same in every release."""
    return np.random.RandomState(0)


def incidents():
    flows = 1e9 * (1 + 0.01 * stream().normal(size=(len(TIMES), len(ROUTING.flows))))
    flows[335:339, 6] += 2e9
    polls = [poll for _, poll in pd.DataFrame(flows @ ROUTING.matrix.T, TIMES, list(ROUTING.counters)).iterrows()]

    def take(tracker, poll):
        return [sum(found.peak_bps for found in tracker.update(poll))]

    def new():
        return nc.IncidentTracker(RING, ROUTING.counters, "5min")

    return Stored(new, lambda path: nc.IncidentTracker.load(path, RING), take, polls[:330], polls[330:342])


def delays(topology):
    random, pairs = stream(), [(RING.nodes[source], RING.nodes[target]) for source, target in ROUTING.pairs]
    usual = random.uniform(2, 20, len(RING.links)) @ ROUTING.matrix[: len(RING.links)]
    rounds = [
        ({pairs[path]: usual[path] + 0.1 * random.normal() for path in random.permutation(len(pairs))[:6]}, time)
        for time in TIMES[:24]
    ]
    return Stored(
        lambda: nc.DelayTracker(topology, hosts=() if topology else RING.nodes),
        lambda path: nc.DelayTracker.load(path, topology),
        lambda tracker, sample: tracker.update(*sample)["delay_ms"],
        rounds[:22],
        rounds[22:],
    )


def survival():
    random, cascade, node = stream(), np.repeat(np.arange(40), 3), np.tile(np.arange(3), 40)
    periods = []
    for number in range(3):
        time = 1000 * number + 20 * cascade + random.exponential(1 + number, (40, 3)).cumsum(axis=1).ravel()
        periods.append((40 * number + cascade, node, time, 1000.0 * (number + 1)))

    def take(tracker, period):
        return [tracker.update(*period).transmissions.sum()]

    return Stored(cascades.SurvivalTracker, cascades.SurvivalTracker.load, take, periods[:2], periods[2:])


def sem():
    periods = stream().normal(size=(8, 12, 4)).cumsum(axis=2)
    tracker = cascades.SemTracker
    return Stored(tracker, tracker.load, lambda it, times: it.update(times).influence, periods[:6], periods[6:])


def patterned(blocks, rows):
    random = stream()
    table = random.random_sample((blocks, rows, 2)) @ random.random_sample((2, 6))
    return np.where(random.random_sample(table.shape) < 0.1, np.nan, table + 0.01 * random.normal(size=table.shape))


def online_pca():
    blocks = patterned(8, 40)
    return Stored(
        lambda: nc.OnlineRobustPCA(2, forgetting=0.999),
        nc.OnlineRobustPCA.load,
        lambda model, rows: model.partial_fit(rows).stream_scores_,
        blocks[:6],
        blocks[6:],
    )


def low_rank():
    (rows,) = patterned(1, 60)

    def new():
        return LowRankTracker.from_warm_up(rows[:40], rank=2, nuclear_weight=0.1, sparse_weight=0.05)

    return Stored(new, LowRankTracker.load, lambda it, row: it.update(row).low_rank, rows[40:55], rows[55:])


def dictionary(online):
    first, *blocks = patterned(6, 40)

    def new():
        model = learn_dictionary(first, atoms=2, sparse_weight=0.01).model
        return OnlineDictionary.start(model, first) if online else model

    kind, use = (OnlineDictionary, OnlineDictionary.update) if online else (LinkDictionary, LinkDictionary.complete)
    return Stored(new, kind.load, lambda it, rows: use(it, rows)[np.isnan(rows)], blocks[:3], blocks[3:])


STORED = {
    "incident-tracker": incidents(),
    "delay-tracker": delays(RING),
    "mesh-delay-tracker": delays(None),
    "survival-tracker": survival(),
    "sem-tracker": sem(),
    "online-robust-pca": online_pca(),
    "low-rank-tracker": low_rank(),
    "link-dictionary": dictionary(online=False),
    "online-dictionary": dictionary(online=True),
}

if __name__ == "__main__":
    for name, stored in STORED.items():
        stored.fed().save(fresh := FROZEN / "fresh.npz")
        with np.load(fresh) as arrays:
            if not (frozen := FROZEN / f"{name}.{arrays['_version']}.npz").exists():
                np.savez_compressed(frozen, **arrays)
        fresh.unlink()
