"""Follow link failures and misread counters, one sample at a time."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from netcartography.analysis.detection.misreads import MisreadTest, leaps
from netcartography.analysis.detection.outages import OutageWatch
from netcartography.analysis.detection.recent import Recent
from netcartography.network.routing import Routing
from netcartography.numerics.arrays import Bools, Floats

FORESIGHT = 128  # samples that are screened together


@dataclass(frozen=True, eq=False)
class Verdict:
    """`error` is how far each counter is from its last trusted reading, where it is `misread`.

    `down` holds the circuits that are down, each with what its busier direction carried.
    """

    misread: Bools
    error: Floats
    down: dict[int, float]


class FaultWatch:
    def __init__(self, routing: Routing, recent: Recent) -> None:
        self.recent = recent
        self.outages, self._misreads = OutageWatch(routing), MisreadTest(routing)
        self.run = np.zeros(len(routing.counters), np.int64)
        self._lowest_when_whole = recent.lowest

    def update(self, reading: Floats) -> Verdict:
        recent, outages = self.recent, self.outages
        if not outages.down:
            self._lowest_when_whole = recent.lowest
        elif outages.recover(reading, recent):
            # A spare link that took the rerouted traffic now falls idle again, which is no failure.
            recent.recall(self._lowest_when_whole)
        silent = recent.silent(reading)
        outages.look_for_failures(reading, recent, silent, self.run > 0)
        on_dead_links = outages.counters_of(outages.down)
        silent &= outages.carrying() & ~outages.starved(recent)
        misread = self._misreads(reading, recent, silent, self.run)
        self.run = np.where(misread, self.run + 1, self.run * np.isnan(reading))
        carried = {circuit: float(np.nanmax(recent.last[outages.counters_of([circuit])])) for circuit in outages.down}
        verdict = Verdict(misread, reading - recent.last, carried)
        # A link that is down keeps its earlier readings, which are what it will be compared with on its return.
        recent.trust(np.where(misread | on_dead_links, np.nan, reading))
        return verdict

    def follow(self, loads: Floats) -> Iterator[tuple[int, Verdict]]:
        """The samples that have a fault, with the verdicts that `update` would give.

        While nothing is wrong, most samples give it nothing to judge. Those are told apart many at a time.
        """
        sample, sound = 0, not self.outages.down
        while sample < len(loads):
            stop = min(sample + FORESIGHT, len(loads)) if sound else sample + 1
            doubtful = sample + np.flatnonzero(self._doubtful(loads[sample:stop]) if sound else [True])
            for suspect in doubtful.tolist():
                self._pass_over(loads[sample:suspect])
                verdict, sample = self.update(loads[suspect]), suspect + 1
                if not (sound := not (verdict.down or verdict.misread.any())):
                    # The screening counted on every reading being trusted, so the rest of it is void.
                    yield suspect, verdict
                    break
            else:
                self._pass_over(loads[sample:stop])
                sample = stop

    def _doubtful(self, loads: Floats) -> Bools:
        ahead = self.recent.foresee(loads)
        new = np.isnan(ahead.readings[0]) & ~np.isnan(ahead.last)
        by_counter = ahead.silent(loads) | leaps(loads, ahead) | new
        return by_counter.any(axis=1) | self.outages.vanished(loads, ahead).any(axis=1)

    def _pass_over(self, loads: Floats) -> None:
        self.recent.trust(loads)
        self.run = self.run * np.isnan(loads).all(axis=0)

    def state(self) -> dict[str, np.ndarray]:
        expected = np.array(list(self.outages.down.values())).reshape(-1, len(self.run))
        links = np.array([self.outages.rows[circuit].min() for circuit in self.outages.down], np.int64)
        own = {"run": self.run, "down_rows": links, "expected": expected, "lowest": self._lowest_when_whole}
        return vars(self.recent) | own

    @classmethod
    def from_state(cls, routing: Routing, state: dict[str, np.ndarray]) -> "FaultWatch":
        """The routing may differ from the one that was saved, as long as it has the same counters."""
        watch = cls(routing, Recent(state["readings"], state["jitter"], state["age"]))
        watch.run, watch._lowest_when_whole = state["run"], state["lowest"]
        for row, expected in zip(state["down_rows"], state["expected"], strict=True):
            watch.outages.down[int(np.argwhere(watch.outages.rows == row)[0, 0])] = expected
        return watch
