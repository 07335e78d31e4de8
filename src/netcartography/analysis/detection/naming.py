"""Put episodes in an operator's terms: what moved, by how much, how sure that is, and how unusual."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

import numpy as np
from scipy.special import expit

from netcartography.analysis.detection.catalogue import Catalogue
from netcartography.analysis.detection.clock import Clock
from netcartography.analysis.detection.episodes import PAUSE, Episode, Scene, held_for
from netcartography.analysis.detection.fault_log import SURE, counter_ends
from netcartography.analysis.incidents import Incident, Kind
from netcartography.methods.changes.change import Change, by_owner
from netcartography.methods.changes.pursuit import BURST_RATE, BURST_TAIL
from netcartography.numerics.arrays import Floats

ALIKE = 0.6  # another change of at least this share of the size counts towards a habit
HABIT_OCCASIONS, HABIT_PER_DAY = 3, 0.5
DOUBT = 2.5  # the model's log odds are believed up to about this size, and only logarithmically beyond
# With no end in sight there is one look at a change, and a like one beside it can swap ends with it unnoticed.
CROWDING, ONE_CROWDED_LOOK = 0.4, 0.6
SUREST = 0.998
DWARFED = 0.05
LEFT_OVER = 0.25  # of a jump; less than this may be no more than uneven hashing or polling skew
EVIDENCE_SHOWN = 12


def believed(log_odds: float) -> float:
    """Measured traffic has accidents that the model does not know, so its long odds are shortened."""
    return SUREST * float(expit(DOUBT * math.log1p(log_odds / DOUBT) if log_odds > 0 else log_odds))


@dataclass(frozen=True, eq=False)
class Naming:
    """`unit` is the typical load in bit/s. Habits are judged over `days` of the scene's changes."""

    scene: Scene
    catalogue: Catalogue
    clock: Clock
    unit: float
    days: float

    def incidents(
        self, episodes: Iterable[Episode], upheavals: dict[int, float], least_size: float
    ) -> Iterator[Incident]:
        """`upheavals` are the samples that no changes explain. The changes that were tried there are not believed."""
        upheavals = {time: rest for time, rest in upheavals.items() if self._unexplained(time, rest, least_size)}
        yield from self._upheavals(sorted(upheavals))
        episodes = [each for each in episodes if not {each.first, each.last + 1} & upheavals.keys()]
        owned = by_owner(self.scene.changes, self.scene.causes)
        for group in self._simultaneous(episodes):
            # A counter's noise grows with its load, so a very large change brings small ones with it.
            group = [each for each in group if abs(each.peak) > DWARFED * max(abs(other.peak) for other in group)]
            occasions = {episode: self._occasions(episode, owned[episode.owner]) for episode in group}
            unusual = [each for each in group if occasions[each] < max(HABIT_OCCASIONS, HABIT_PER_DAY * self.days)]
            named = [self._incident(episode, occasions[episode]) for episode in unusual]
            if named and self._tangled(group):
                yield _as_one(named)
            else:
                yield from named

    def _jump(self, time: int) -> Floats:
        return self.scene.levels[time - self.scene.first] - self.scene.levels[time - self.scene.first - 1]

    def _unexplained(self, time: int, rest: float, least_size: float) -> bool:
        return time > self.scene.first and rest > max(least_size, LEFT_OVER * np.abs(self._jump(time)).max())

    def _upheavals(self, times: list[int]) -> Iterator[Incident]:
        """Each lasts while the counters stay displaced in the direction of its jump."""
        scene, busy_until = self.scene, -1
        for time in times:
            if time <= busy_until:
                continue
            jump, (first, stop) = self._jump(time), scene.around(time)
            gauge = scene.steady.precision @ jump
            level = scene.levels[first - scene.first : stop - scene.first] @ gauge / (gauge @ jump)
            if not (length := held_for(level, time - first, 1)):
                continue
            busy_until, largest = time + length + PAUSE, np.argsort(-np.abs(jump), kind="stable")[:EVIDENCE_SHOWN]
            peak = float(jump[largest[0]])
            yield Incident(
                **self.clock.span(time, time + length - 1),
                kind="unexplained",
                source="",
                target="",
                peak_bps=peak * self.unit,
                score=math.log1p(10 * abs(peak) * max(self.days, 1) / len(times)),
                confidence=SURE,
                presence=SURE,
                volume_bytes=peak * self.unit * length * self.clock.seconds / 8,
                evidence=tuple(
                    self.catalogue.routing.counters[row] for row in largest if abs(jump[row]) > LEFT_OVER * abs(peak)
                ),
            )

    def _counters(self, change: Change) -> set[int]:
        return set(self.scene.steady.signatures.column(change.column)[0].tolist())

    def _simultaneous(self, episodes: Iterable[Episode]) -> list[list[Episode]]:
        """Groups that begin together, end together or not sharply, and meet at some router."""
        groups: list[list[Episode]] = []
        for episode in sorted(episodes, key=lambda episode: (episode.first, -abs(episode.peak))):
            joined = [episode]
            for group in list(takewhile(lambda group: episode.first - group[-1].first <= 1, reversed(groups))):  # noqa: B023
                if any(self._together(episode, member) for member in group):
                    groups.remove(group)
                    joined = group + joined
            groups.append(joined)
        return groups

    def _together(self, one: Episode, other: Episode) -> bool:
        ending = (one.lead.lasting and other.lead.lasting) or abs(one.last - other.last) <= 1
        return ending and abs(one.first - other.first) <= 1 and not self._routers(one).isdisjoint(self._routers(other))

    def _routers(self, episode: Episode) -> set[str]:
        routing = self.catalogue.routing
        counters = (routing.counters[row] for row in self._counters(episode.lead))
        return {end for counter in counters for end in counter_ends(routing.topology, counter)} - {""}

    def _crowded(self, lead: Change) -> bool:
        """Whether another cause moved the same counters at the same time, and by a like amount."""
        return any(
            abs(start - lead.first) <= 1
            and abs(size) > CROWDING * abs(lead.size)
            and self._counters(other) & self._counters(lead)
            for other in self.scene.changes
            if other.column != lead.column
            for start, _, size in other.edges()
        )

    def _occasions(self, episode: Episode, own: Sequence[Change]) -> int:
        """On how many other occasions the owner did the like. A spell of flapping is one occasion."""
        reach, count, counted_until = self.scene.reach, 0, -math.inf
        for change in sorted(own, key=lambda change: change.first):
            apart = change.stop < episode.first - reach // 2 or change.first > episode.last + reach // 2
            alike = (abs(change.size) if change.lasting else change.size * np.sign(episode.peak)) > ALIKE * abs(
                episode.peak
            )
            if apart and alike and change.first > counted_until:
                count, counted_until = count + 1, change.first + reach // 2
        return count

    def _tangled(self, group: list[Episode]) -> bool:
        """Traffic that changed its path looks like some causes rising just as others fall."""
        families = [self.catalogue.identify(episode.owner)[0] for episode in group]
        mixed = len({episode.peak > 0 for episode in group}) > 1
        return (len(group) > 1 and set(families) != {"flow"}) or (len(group) > 2 and mixed) or len(group) > 4

    def _incident(self, episode: Episode, occasions: int) -> Incident:
        lead, routing, size = episode.lead, self.catalogue.routing, abs(episode.peak)
        family, number = self.catalogue.identify(episode.owner)
        bursts = BURST_RATE * (lead.deviation / size) ** BURST_TAIL * self.clock.samples_per_day
        confidence = min(believed(lead.margin), believed(lead.odds)) * float(lead.certainty)
        if lead.lasting and self._crowded(lead):
            confidence *= ONE_CROWDED_LOOK
        score = math.log1p(10 * size * confidence / (bursts + (occasions + 0.3) / max(self.days, 1)))
        rivals = [self.catalogue.identify(owner) for owner, _ in sorted(lead.rivals, key=lambda rival: -rival[1])]
        kind: Kind = "unexplained"
        nodes, ends = routing.topology.nodes, ("", "")
        match family:
            case "flow":
                kind, ends = "flow", (nodes[routing.pairs[number, 0]], nodes[routing.pairs[number, 1]])
            case "counter":
                kind, ends = "bad_counter", counter_ends(routing.topology, routing.counters[number])
                score /= 2  # no traffic was harmed
            case "source":
                ends = nodes[number], ""
            case "target":
                ends = "", nodes[number]
        rows, shares = self.scene.steady.signatures.column(lead.column)
        clearest = np.argsort(-(shares**2) / (self.catalogue.loads[rows] + size), kind="stable")[:EVIDENCE_SHOWN]
        return Incident(
            **self.clock.span(episode.first, episode.last),
            kind=kind,
            source=ends[0],
            target=ends[1],
            peak_bps=episode.peak * self.unit,
            score=score,
            confidence=confidence,
            presence=believed(lead.odds),
            volume_bytes=float(episode.profile.sum()) * self.unit * self.clock.seconds / 8,
            evidence=tuple(routing.counters[row] for row in rows[clearest]),
            alternatives=tuple(routing.flows[number] for family, number in rivals if family == "flow"),
        )


def _as_one(parts: list[Incident]) -> Incident:
    largest = max(parts, key=lambda part: abs(part.peak_bps))
    sources, targets = {part.source for part in parts}, {part.target for part in parts}
    if largest.kind == "unexplained":
        sources, targets = {largest.source}, {largest.target}
    elif len(parts) == 1:
        sources = targets = {""}
    return replace(
        largest,
        kind="unexplained",
        source=largest.source if sources == {largest.source} else "",
        target=largest.target if targets == {largest.target} else "",
        score=max(part.score for part in parts),
        confidence=max(part.presence for part in parts),
        presence=max(part.presence for part in parts),
        evidence=tuple(dict.fromkeys(name for part in (largest, *parts) for name in part.evidence))[:EVIDENCE_SHOWN],
        alternatives=tuple(part.flow for part in parts if part.kind == "flow"),
    )
