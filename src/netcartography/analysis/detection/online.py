"""The default detector on a stream: it sees each sample once, and uses only the past."""

import numpy as np

from netcartography.analysis.detection.catalogue import Catalogue, branches_kept, typical_link_load
from netcartography.analysis.detection.clock import Clock
from netcartography.analysis.detection.episodes import NEW_NORMAL_DAYS, Scene
from netcartography.analysis.detection.fault_watch import FaultWatch, Verdict
from netcartography.analysis.detection.naming import Naming
from netcartography.analysis.detection.recent import Recent, usual_loads
from netcartography.analysis.detection.stream import Stream
from netcartography.analysis.incidents import Incident
from netcartography.methods.changes.causes import Signatures
from netcartography.methods.changes.tracker import SETTLING, ChangeTracker
from netcartography.network.routing import Routing
from netcartography.numerics.arrays import Floats
from netcartography.numerics.state import part_of, with_prefixes

HABIT_DAYS = 7
SAGGING = 0.85  # both directions of a link below this share of their last readings may be the start of a failure


class OnlinePursuit:
    """Loads are kept in multiples of `unit`, the typical link load at the start."""

    def __init__(
        self,
        clock: Clock,
        unit: float,
        catalogue: Catalogue,
        watch: FaultWatch,
        stream: Stream,
        changes: ChangeTracker,
        levels: Floats,
    ) -> None:
        self.clock, self.unit, self.catalogue = clock, unit, catalogue
        self.watch, self.stream, self.changes, self.levels = watch, stream, changes, levels
        self._signatures: Signatures = changes.signatures
        self._new_topology = False
        self._under_way: list[int] = []  # the owners that had an episode at the last sample
        self._day = max(1, round(clock.samples_per_day))

    @classmethod
    def warmed_up(cls, loads: Floats, routing: Routing, clock: Clock) -> "OnlinePursuit":
        usual = usual_loads(loads)
        unit = typical_link_load(usual, routing)
        catalogue = Catalogue(routing, usual / unit, clock.samples_per_day, branches_kept(routing))
        stream = Stream.at(usual / unit)
        steps = [stream.take(reading / unit, failed=False, rerouted=False, normal=True) for reading in loads]
        changes = ChangeTracker.warmed_up(
            np.array([step.increment for step in steps]),
            np.array([step.weight for step in steps], float),
            catalogue.signatures(routing),
            catalogue.causes,
            round(HABIT_DAYS * clock.samples_per_day),
        )
        levels = np.array([step.level for step in steps])
        return cls(clock, unit, catalogue, FaultWatch(routing, Recent.like(loads)), stream, changes, levels)

    def reroute(self, routing: Routing) -> None:
        """From the next sample on, traffic follows this routing whenever every link is up."""
        self.watch = FaultWatch.from_state(routing, self.watch.state())
        self._new_topology = True

    def update(self, reading: Floats, least_size: float) -> tuple[Verdict, list[Incident]]:
        """The verdict on this sample's faults, and the traffic incidents that are under way or have just ended."""
        outages = self.watch.outages
        was_down, sagging = set(outages.down), self._sagging(reading)
        verdict = self.watch.update(reading)
        failed, rerouted = bool(set(verdict.down) - was_down), self._new_topology or set(verdict.down) != was_down
        if failed:
            self.changes.disregard_last()
        trusted = np.where(verdict.misread, np.nan, reading) / self.unit
        step = self.stream.take(
            trusted, failed=failed, rerouted=rerouted, normal=not (verdict.down or self._new_topology)
        )
        self.levels = np.vstack([self.levels[-round((NEW_NORMAL_DAYS + 1) * self._day) :], step.level])
        if renewed := self.changes.count % self._day == 0 or self._new_topology:
            usual = usual_loads(self.levels[-self._day :]) + self.stream.offset * (not verdict.down)
            known = np.where(np.isnan(self.watch.recent.last), np.nan, np.maximum(usual, 0))
            self.catalogue = Catalogue(outages.routing, known, self.clock.samples_per_day, self.catalogue.branches)
        if rerouted or renewed:
            self._signatures = self.catalogue.signatures(outages.routing_without(verdict.down))
        self._new_topology = False
        self.changes.update(step.increment, step.weight, self._signatures, self.catalogue.causes, self.clock.reach)
        newest = self.clock.time(self.changes.count - 1)
        return verdict, [each for each in self._incidents(least_size) if not (sagging and each.start == newest)]

    def _sagging(self, reading: Floats) -> bool:
        recent = self.watch.recent
        low = np.append(reading < np.minimum(SAGGING * recent.last, recent.last - 4 * recent.blur), False)
        return bool(low[self.watch.outages.rows].all(axis=1).any())

    def _incidents(self, least_size: float) -> list[Incident]:
        tracker, causes, now = self.changes, self.catalogue.causes, self.changes.count
        least_size *= self.catalogue.typical
        lately, horizon = now - 2 - SETTLING, now - round(NEW_NORMAL_DAYS * self._day)
        stirring = (each for each in tracker.live if each.stop >= lately and abs(each.size) > least_size / 2)
        active = {*self._under_way, *(causes.owner[change.column] for change in stirring)}
        upheavals = {time: rest for time, rest in tracker.upheavals.items() if time >= horizon and rest > least_size}
        if not (active or upheavals):
            return []
        changes = [*tracker.settled, *tracker.live]
        own = [change for change in changes if change.first >= horizon and causes.owner[change.column] in active]
        scene = Scene(self.levels, now - len(self.levels), changes, causes, tracker.steady, self.clock.reach, self._day)
        episodes = list(scene.episodes(own, least_size, range(now), lately))
        self._under_way = [episode.owner for episode in episodes]
        days = min(now, tracker.remembered) / self._day
        incidents = Naming(scene, self.catalogue, self.clock, self.unit, days).incidents(
            episodes, upheavals, least_size
        )
        return [incident for incident in incidents if incident.end >= self.clock.time(lately)]

    def state(self) -> dict[str, np.ndarray]:
        own = {
            "unit": self.unit,
            "levels": self.levels,
            "usual": self.catalogue.measured,
            "branches": self.catalogue.branches,
            "new_topology": self._new_topology,
            "under_way": np.array(self._under_way, np.int64),
        }
        parts = {"watch": self.watch.state(), "stream": vars(self.stream), "changes": self.changes.state()}
        return with_prefixes(own=own, **parts)

    @classmethod
    def from_state(cls, state: dict[str, np.ndarray], routing: Routing, clock: Clock) -> "OnlinePursuit":
        own, saved = part_of(state, "own"), part_of(state, "stream")
        stream = Stream(saved["previous"], saved["held"], saved["offset"], int(saved["gap"]), bool(saved["settling"]))
        catalogue = Catalogue(routing, own["usual"], clock.samples_per_day, own["branches"])
        watch = FaultWatch.from_state(routing, part_of(state, "watch"))
        changes = ChangeTracker.from_state(part_of(state, "changes"))
        pursuit = cls(clock, float(own["unit"]), catalogue, watch, stream, changes, own["levels"])
        pursuit._new_topology, pursuit._under_way = bool(own["new_topology"]), own["under_way"].tolist()
        return pursuit
