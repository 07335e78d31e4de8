"""Find incidents as the samples arrive."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from netcartography.analysis.detection.alerts import Alerts
from netcartography.analysis.detection.clock import Clock
from netcartography.analysis.detection.fault_log import log_faults
from netcartography.analysis.detection.online import OnlinePursuit
from netcartography.analysis.detection.triage import USUAL_PER_DAY, Triage
from netcartography.analysis.incidents import Incident, incidents_from_json, incidents_to_json
from netcartography.errors import InputError
from netcartography.methods.changes.gaps import usable
from netcartography.network.routing import Routing, build_routing
from netcartography.network.topology import Topology
from netcartography.numerics.arrays import Floats
from netcartography.numerics.state import StateFile, load_state, part_of, save_state, with_prefixes

WARM_UP = 36  # samples
LONGEST_SILENCE = pd.Timedelta(days=2)
STATE_KIND, STATE_VERSION = "incident tracker", 1


class IncidentTracker:
    """The default detector, one sample at a time, in constant memory.

    `counters` names the columns of the loads and `step` is the time between polls. Nothing is reported during
    the first 36 samples.
    """

    def __init__(
        self,
        topology: Topology,
        counters: Sequence[str],
        step: str | pd.Timedelta,
        *,
        max_per_day: float = USUAL_PER_DAY,
    ) -> None:
        self._routing, self._step = _checked_routing(topology, counters), pd.Timedelta(step)
        if not self._step >= pd.Timedelta(seconds=1):
            raise InputError(f"The step is {step!r}. Give the time between polls, such as '5min'.")
        self._triage = Triage(max_per_day)
        self._restart()

    def _restart(self) -> None:
        self._alerts: Alerts | None = None
        self._pursuit: OnlinePursuit | None = None
        self._opening: list[Floats] = []
        self._faults: list[Incident] = []
        self._count = 0

    @property
    def counters(self) -> tuple[str, ...]:
        return self._routing.counters

    @property
    def ready(self) -> bool:
        """Whether the warm-up is over."""
        return self._pursuit is not None

    @property
    def open(self) -> tuple[Incident, ...]:
        """The incidents that are going on, or that ended so lately that a new sample could still extend them."""
        return (*self._faults, *self._alerts.open) if self._alerts else ()

    @property
    def ongoing(self) -> tuple[Incident, ...]:
        """The incidents whose last sample is the latest."""
        now = self._alerts and self._alerts.clock.time(self._count - 1)
        return tuple(each for each in self.open if each.end == now)

    def update(self, sample: pd.Series | Mapping[str, float] | ArrayLike, time: object = None) -> list[Incident]:
        """Take one poll of the counters, in bit/s, and return the incidents that it opened or changed.

        `sample` is a row of a table of loads, whose name is its time; or else a mapping or an array, with `time`.
        An incident keeps its `identity` from one update to the next.
        """
        reading, now = self._reading(sample), pd.Timestamp(getattr(sample, "name", None) if time is None else time)
        if now is pd.NaT or now.tzinfo is None:
            raise InputError("The sample has no time, or its time has no zone. Pass time=, as in '2027-01-02T10:05Z'.")
        if self._alerts is not None:
            clock = self._alerts.clock
            if clock.sample(now) < self._count:
                raise InputError(f"The sample at {now} is not later than the last, at {clock.time(self._count - 1)}.")
            if now - clock.time(self._count) > LONGEST_SILENCE:
                self._restart()
        self._alerts = alerts = self._alerts or Alerts(self._triage, Clock(now.tz_convert("UTC"), self._step))
        blanks = [np.full(len(reading), np.nan)] * (alerts.clock.sample(now) - self._count)
        return list({each.identity: each for row in (*blanks, reading) for each in self._take(row, alerts)}.values())

    def _reading(self, sample: pd.Series | Mapping[str, float] | ArrayLike) -> Floats:
        counters = self._routing.counters
        if isinstance(sample, pd.Series | Mapping):
            named = dict(sample.items())
            if unknown := named.keys() - set(counters):
                raise InputError(f"The sample has counter {min(map(str, unknown))!r}, which the tracker was not given.")
            sample = [named.get(counter, np.nan) for counter in counters]
        reading = np.array(sample, float)
        if reading.shape != (len(counters),):
            raise InputError(f"The sample has shape {reading.shape}, and the tracker has {len(counters)} counters.")
        return np.where((reading >= 0) & (reading < np.inf), reading, np.nan)

    def _take(self, reading: Floats, alerts: Alerts) -> list[Incident]:
        sample, clock = self._count, alerts.clock
        self._count += 1
        if self._pursuit is None:
            self._warm_up(reading, alerts)
            return []
        verdict, candidates = self._pursuit.update(reading, self._triage.least_size)
        faults = log_faults(self._faults, verdict, sample, self._routing, clock)
        self._faults = [replace(fault, alerted=fault.start) for fault in faults]
        return [fault for fault in self._faults if fault.end == clock.time(sample)] + alerts.update(candidates, sample)

    def _warm_up(self, reading: Floats, alerts: Alerts) -> None:
        self._opening.append(reading)
        if len(self._opening) > WARM_UP:
            del self._opening[0]
            alerts.clock, self._count = Clock(alerts.clock.time(1), self._step), WARM_UP
        loads = np.array(self._opening)
        if len(loads) == WARM_UP and usable(np.isfinite(np.diff(loads, axis=0))).sum() >= WARM_UP // 3:
            self._pursuit, self._opening = OnlinePursuit.warmed_up(loads, self._routing, alerts.clock), []

    def set_topology(self, topology: Topology) -> None:
        """Use new weights, routes or links from the next sample on. The routers and the counters stay the same."""
        routing = _checked_routing(topology, self._routing.counters)
        if routing.flows != self._routing.flows:
            raise InputError("The new topology has other routers, or joins other pairs of them. Start a new tracker.")
        self._routing = routing
        if self._pursuit:
            self._pursuit.reroute(routing)

    def save(self, path: StateFile) -> None:
        alerts = self._alerts
        settings = {
            "counters": self._routing.counters,
            "nodes": self._routing.topology.nodes,
            "step": self._step.value,
            "max_per_day": self._triage.max_per_day,
            "count": self._count,
            "origin": alerts and alerts.clock.origin.isoformat(),
            "incidents": [*map(incidents_to_json, (self._faults, alerts.open, alerts.recent))] if alerts else [],
        }
        own = {
            "settings": json.dumps(settings).encode(),
            "opening": np.array(self._opening),
            "routing": _fingerprint(self._routing),
        }
        arrays = with_prefixes(own=own, pursuit=self._pursuit.state() if self._pursuit else {})
        save_state(path, STATE_KIND, STATE_VERSION, arrays)

    @classmethod
    def load(cls, path: StateFile, topology: Topology, *, max_per_day: float | None = None) -> "IncidentTracker":
        """Resume a saved tracker. A topology that has changed since is taken as by `set_topology`."""
        state = load_state(path, STATE_KIND, STATE_VERSION)
        own = part_of(state, "own")
        settings = json.loads(own["settings"].item())
        allowance = settings["max_per_day"] if max_per_day is None else max_per_day
        tracker = cls(topology, settings["counters"], pd.Timedelta(settings["step"]), max_per_day=allowance)
        fingerprint = _fingerprint(tracker._routing)
        if list(topology.nodes) != settings["nodes"] or len(fingerprint) != len(own["routing"]):
            raise InputError(f"{path} was saved for other routers than this topology has. Start a new tracker.")
        if settings["origin"]:
            clock = Clock(pd.Timestamp(settings["origin"]), tracker._step)
            tracker._faults, *alerted = map(incidents_from_json, settings["incidents"])
            tracker._alerts = Alerts(tracker._triage, clock, *alerted)
            tracker._opening, tracker._count = list(own["opening"]), settings["count"]
            if saved := part_of(state, "pursuit"):
                tracker._pursuit = OnlinePursuit.from_state(saved, tracker._routing, clock)
        if not np.allclose(fingerprint, own["routing"]):
            tracker.set_topology(topology)
        return tracker


def _checked_routing(topology: Topology, counters: Sequence[str]) -> Routing:
    if unknown := [counter for counter in counters if counter not in topology.counters]:
        raise InputError(f"Counter {unknown[0]!r} is not in the topology. Name counters as A->B, A:in or A:out.")
    if len(set(counters)) != len(counters) or len(counters) == 0:
        raise InputError("Give the tracker at least one counter, and each only once.")
    return build_routing(topology, counters)


def _fingerprint(routing: Routing) -> Floats:
    """A number per flow that changes with its path."""
    return routing.matrix.T @ np.sqrt(2 + np.arange(len(routing.counters)))
