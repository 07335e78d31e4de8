"""Join the incidents of overlapping windows, so that one that crosses an edge is reported once."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from netcartography.analysis.detection.episodes import ESCALATION, NEW_NORMAL_DAYS
from netcartography.analysis.incidents import Incident

SLACK = 3  # samples by which two windows may differ on when something happened


@dataclass(frozen=True)
class Seam:
    """The later window sees from `first` on and the earlier up to `last`. The later answers for `cut` and after."""

    first: pd.Timestamp
    cut: pd.Timestamp
    last: pd.Timestamp
    step: pd.Timedelta

    def join(self, earlier: Sequence[Incident], later: Sequence[Incident]) -> list[Incident]:
        """Where both saw an event, the window that saw more around it tells it. Otherwise its owner decides."""
        settled = [each for each in earlier if each.end < self.first - SLACK * self.step]
        before = [each for each in earlier if each.end >= self.first - SLACK * self.step]
        after, shared = list(later), []
        for same in (self._same_subject, self._same_event):
            twins = [(one, other) for one in before for other in after if same(one, other)]
            for one, other in sorted(twins, key=lambda pair: abs(pair[0].start - pair[1].start)):
                if one in before and other in after:
                    shared.append(self._better(one, other))
                    before.remove(one)
                    after.remove(other)
        before = [each for each in before if each.start < self.first or _middle(each) < self.cut]
        kept = shared + [each for each in before if not any(self._same_subject(each, whole) for whole in shared)]
        after = [each for each in after if each.end > self.last or _middle(each) >= self.cut]
        new = [each for each in after if not self._absorb(kept, each)]
        return settled + kept + new

    def _same_subject(self, one: Incident, other: Incident) -> bool:
        """A spike on top of a longer change is news of its own. A window that saw only a part may miss the peak."""
        together = one.start <= other.end + self.step and other.start <= one.end + self.step
        in_part = other.start == max(one.start, self.first) and one.end == min(other.end, self.last)
        alike = one.peak_bps * other.peak_bps > 0 and (in_part or _similar_size(one, other))
        return together and alike and _subject(one) == _subject(other)

    def _same_event(self, one: Incident, other: Incident) -> bool:
        """The windows may blame different flows for it."""
        together = abs(one.start - other.start) <= SLACK * self.step
        alike = one.peak_bps * other.peak_bps > 0 and _similar_size(one, other)
        return together and alike and not set(one.evidence).isdisjoint(other.evidence)

    def _better(self, earlier: Incident, later: Incident) -> Incident:
        if earlier.start < self.first or later.start == self.first:
            peak = max(earlier.peak_bps, later.peak_bps, key=abs)
            return replace(self._extended(earlier, later.end), peak_bps=peak) if earlier.end == self.last else earlier
        return later if earlier.end == self.last or _middle(earlier) >= self.cut else earlier

    def _absorb(self, kept: list[Incident], later: Incident) -> bool:
        """A window that missed a change's start takes its end for a change the other way."""
        for place, each in enumerate(kept):
            if self._same_subject(each, later):
                return True
            undone = each.peak_bps * later.peak_bps < 0 and _similar_size(each, later)
            if _subject(each) != _subject(later) or not undone or each.start >= self.cut:
                continue
            if each.end == self.last < later.start <= each.start + pd.Timedelta(days=NEW_NORMAL_DAYS):
                kept[place] = self._extended(each, later.start - self.step)
                return True
            if abs(later.start - self.step - each.end) <= SLACK * self.step:
                return True
        return False

    def _extended(self, incident: Incident, end: pd.Timestamp) -> Incident:
        """The unseen part is taken to be like the part that was seen."""
        end = max(end, incident.end)
        duration = (end - incident.start + self.step).total_seconds()
        volume = incident.volume_bytes * duration / incident.duration_s
        return replace(incident, end=end, duration_s=duration, volume_bytes=volume)


def _subject(incident: Incident) -> tuple[str, ...]:
    ends = incident.source, incident.target
    return ends if incident.kind == "flow" else (incident.kind, *ends, incident.evidence[0])


def _similar_size(one: Incident, other: Incident) -> bool:
    smaller, larger = sorted([abs(one.peak_bps), abs(other.peak_bps)])
    return larger < ESCALATION * smaller


def _middle(incident: Incident) -> pd.Timestamp:
    return incident.start + (incident.end - incident.start) / 2
