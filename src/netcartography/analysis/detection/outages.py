"""Which circuits are down. The signs are counters at zero, and traffic arriving where the IGP would send it."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import numpy as np

from netcartography.analysis.detection.misreads import collector_failed
from netcartography.analysis.detection.recent import IDLE, Recent, typical_load
from netcartography.network.conservation import conservation_of
from netcartography.network.rough_flows import rough_flows
from netcartography.network.routing import Routing
from netcartography.numerics.arrays import Bools, Floats, Ints

REROUTED = 0.4  # the share of the predicted reroute that must show
LEAST_LOAD = 0.05  # in typical loads; below it, silence with no visible reroute may be plain idleness


class OutageWatch:
    """`down` maps each circuit that is down to the change in the counters that its failure was expected to make."""

    def __init__(self, routing: Routing) -> None:
        self.routing, self.down = routing, dict[int, Floats]()
        topology = routing.topology
        number = {topology.counters[counter]: row for row, counter in enumerate(routing.counters)}
        # The row past the last stands for a direction that has no counter of its own.
        none = len(routing.counters)
        self.rows = np.array([[number.get((link,), none) for link in (*links, -1)[:2]] for links in topology.circuits])
        self._routers = topology.ends[[links[0] for links in topology.circuits]]
        self._touches = abs(conservation_of(topology, routing.counters).matrix)
        self._rerouted = lru_cache(maxsize=16)(routing.without)
        self._carrying = lru_cache(maxsize=16)(lambda down: self.routing_without(down).matrix.sum(axis=1) > 0)

    def routing_without(self, circuits: Iterable[int]) -> Routing:
        return self._rerouted(frozenset(link for each in circuits for link in self.routing.topology.circuits[each]))

    def carrying(self) -> Bools:
        """The counters that the routing in force sends traffic through."""
        return self._carrying(frozenset(self.down))

    def starved(self, recent: Recent) -> Bools:
        """The counters that the failures in force were expected to rob of much of their traffic."""
        return sum(self.down.values(), REROUTED * recent.highest) < 0

    def counters_of(self, circuits: Iterable[int]) -> Bools:
        marked = np.zeros(len(self.routing.counters) + 1, bool)
        marked[self.rows[list(circuits)]] = True
        return marked[:-1]

    def recover(self, reading: Floats, recent: Recent) -> bool:
        """Strike off the circuits that are back, and say whether there were any."""
        before = len(self.down)
        for circuit in list(self.down):
            if self._recovered(circuit, reading, recent):
                del self.down[circuit]
        return len(self.down) < before

    def look_for_failures(self, reading: Floats, recent: Recent, silent: Bools, stuck: Bools) -> None:
        """`silent` marks the counters that fell to zero, and `stuck` those already held to be misread."""
        blank = np.isnan(reading)
        dead = self._by_circuit(silent | blank | ((reading == 0) & (recent.last == 0)), True).all(axis=0)
        dead[list(self.down)] = False
        if not dead.any() or blank.mean() > 0.9 or collector_failed(reading, recent):
            return
        zeros = self._by_circuit(silent & ~stuck & self.carrying(), False).any(axis=0)
        if fallen := self._without_starved(np.flatnonzero(dead & zeros), reading, recent):
            both_seen = self._by_circuit(reading <= IDLE * recent.last, False)[:, fallen].all()
            self._judge_silent(fallen, both_seen, self._by_circuit(stuck, False)[:, fallen].any(), reading, recent)
        else:
            self._judge_unpolled(np.flatnonzero(dead & self.vanished(reading, recent)), reading, recent)

    def vanished(self, reading: Floats, recent: Recent) -> Bools:
        """The circuits that do not answer, while the counters stir at both their ends. Takes a table of samples too."""
        unpolled = self._by_circuit(np.isnan(reading), True).all(axis=0)
        if not unpolled.any():
            return unpolled.T
        change, load = np.abs(reading - recent.last), self._loads(recent)
        stirred = self._touches @ np.where(change > 5 * recent.blur, change, 0).T
        return (unpolled & (stirred[self._routers.T].min(axis=0) > 0.3 * load) & (load > 0)).T

    def _by_circuit(self, values: np.ndarray, uncounted: float) -> Any:
        """From (..., counters) to (2 directions, circuits, ...)."""
        return np.concatenate([values.T, np.full((1, *values.shape[:-1]), uncounted)])[self.rows.T]

    def _without_starved(self, fallen: Ints, reading: Floats, recent: Recent) -> list[int]:
        """A link that fed a failed one falls almost idle too, but it still carries a trickle."""
        trickling = self._by_circuit(reading > 0, False)[:, fallen].any(axis=0)
        if trickling.all() or not trickling.any():
            return fallen.tolist()
        lost = -self._by_circuit(self._expected(fallen[~trickling].tolist(), recent), 0)[:, fallen].sum(axis=0)
        return fallen[~(trickling & (lost > REROUTED * self._loads(recent)[fallen]))].tolist()

    def _loads(self, recent: Recent) -> Floats:
        return self._by_circuit(np.where(np.isnan(recent.last), 0, recent.last), 0).sum(axis=0)

    def _expected(self, circuits: list[int], recent: Recent) -> Floats:
        before, after = self.routing_without(self.down), self.routing_without([*self.down, *circuits])
        flows = rough_flows(before.matrix, np.where(self.counters_of(self.down), np.nan, recent.last))
        return after.matrix @ flows - before.matrix @ flows

    def _shown(
        self, expected: Floats, circuits: list[int], reading: Floats, recent: Recent
    ) -> tuple[float, float, float]:
        """How much of an expected change the other counters show, its standard error, and the share it explains."""
        # The flows are rough, so each counter's expected change is uncertain too.
        blur = np.hypot(recent.blur, 0.3 * expected)
        change, pattern = (reading - recent.last) / blur, expected / blur
        used = np.isfinite(change) & ~self.counters_of([*circuits, *self.down])
        change, pattern = np.clip(change[used], -10, 10), pattern[used]
        energy, pull = float(pattern @ pattern) + 1e-12, float(pattern @ change)
        return pull / energy, energy**-0.5, pull**2 / energy / (float(change @ change) + 1e-12)

    def _judge_silent(self, circuits: list[int], both_seen: bool, late: bool, reading: Floats, recent: Recent) -> None:
        expected = self._expected(circuits, recent)
        shown, error, _ = self._shown(expected, circuits, reading, recent)
        proved = shown > max(REROUTED, 3 * error)
        refuted = shown < REROUTED - 2 * error and not late
        busy = self._loads(recent)[circuits].sum() > LEAST_LOAD * typical_load(recent.last)
        if proved or (both_seen and busy and not refuted):
            self.down |= dict.fromkeys(circuits, expected)

    def _judge_unpolled(self, circuits: np.ndarray, reading: Floats, recent: Recent) -> None:
        """A port that is down often stops answering, so the reroute alone must make the case."""
        for circuit in circuits.tolist():
            expected = self._expected([circuit], recent)
            shown, error, explained = self._shown(expected, [circuit], reading, recent)
            if 0.6 < shown < 1.6 and error < 1 / 7 and explained > 0.5:
                self.down[circuit] = expected
                return

    def _recovered(self, circuit: int, reading: Floats, recent: Recent) -> bool:
        own = self.counters_of([circuit]) & np.isfinite(reading)
        if own.any():
            return bool(reading[own].sum() > IDLE * np.nansum(recent.last[own]))
        shown, error, _ = self._shown(-self.down[circuit], [circuit], reading, recent)
        return shown > max(0.5, 4 * error)
