"""Put episodes in an operator's terms: what moved, by how much, how sure that is, and how unusual."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from netcartography.analysis.detection.catalogue import Catalogue
from netcartography.analysis.detection.clock import Clock
from netcartography.analysis.detection.coincidence import Coincidences
from netcartography.analysis.detection.episodes import Episode, Scene
from netcartography.analysis.detection.fault_log import SURE, counter_ends
from netcartography.analysis.detection.upheavals import Upheaval, serious_times, upheavals_at
from netcartography.analysis.incidents import Incident, Kind
from netcartography.methods.changes.change import Change, by_owner
from netcartography.methods.changes.pursuit import BURST_RATE, BURST_TAIL

ALIKE = 0.6  # another change of at least this share of the size counts towards a habit
HABIT_OCCASIONS, HABIT_PER_DAY = 3, 0.5
DOUBT = 2.5  # the model's log odds are believed up to about this size, and only logarithmically beyond
# With no end in sight there is one look at a change, and a like one beside it can swap ends with it unnoticed.
ONE_CROWDED_LOOK = 0.6
SUREST = 0.998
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

    def incidents(self, episodes: Iterable[Episode], rests: dict[int, float], least_size: float) -> Iterator[Incident]:
        """`rests` are the samples that no changes explain. The changes that were tried there are not believed."""
        times = serious_times(self.scene, rests, least_size)
        yield from (self._upheaval(each, len(times)) for each in upheavals_at(self.scene, times))
        owned, coincidences = by_owner(self.scene.changes, self.scene.causes), Coincidences(self.scene, self.catalogue)
        for group in coincidences.groups(each for each in episodes if {each.first, each.last + 1}.isdisjoint(times)):
            named = [
                self._incident(episode, occasions, episode.lead.lasting and coincidences.crowded(episode.lead))
                for episode in group
                if (occasions := self._occasions(episode, owned[episode.owner])) < self._habitual
            ]
            if named and coincidences.tangled(group):
                yield _as_one(named)
            else:
                yield from named

    @property
    def _habitual(self) -> float:
        return max(HABIT_OCCASIONS, HABIT_PER_DAY * self.days)

    def _upheaval(self, upheaval: Upheaval, how_many: int) -> Incident:
        first, length, peak, counters = upheaval
        return Incident(
            **self.clock.span(first, first + length - 1),
            kind="unexplained",
            source="",
            target="",
            peak_bps=peak * self.unit,
            score=math.log1p(10 * abs(peak) * max(self.days, 1) / how_many),
            confidence=SURE,
            presence=SURE,
            volume_bytes=peak * self.unit * length * self.clock.seconds / 8,
            evidence=tuple(self.catalogue.routing.counters[row] for row in counters[:EVIDENCE_SHOWN]),
        )

    def _occasions(self, episode: Episode, own: Sequence[Change]) -> int:
        """On how many other occasions the owner did the like. A spell of flapping is one occasion."""
        reach, count, counted_until = self.scene.reach, 0, -math.inf
        for change in sorted(own, key=lambda change: change.first):
            apart = change.stop < episode.first - reach // 2 or change.first > episode.last + reach // 2
            size = abs(change.size) if change.lasting else change.size * np.sign(episode.peak)
            if apart and size > ALIKE * abs(episode.peak) and change.first > counted_until:
                count, counted_until = count + 1, change.first + reach // 2
        return count

    def _incident(self, episode: Episode, occasions: int, crowded: bool) -> Incident:
        lead, routing, size = episode.lead, self.catalogue.routing, abs(episode.peak)
        family, number = self.catalogue.identify(episode.owner)
        bursts = BURST_RATE * (lead.deviation / size) ** BURST_TAIL * self.clock.samples_per_day
        confidence = min(believed(lead.margin), believed(lead.odds)) * float(lead.certainty)
        if crowded:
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
