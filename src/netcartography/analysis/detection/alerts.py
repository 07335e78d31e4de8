"""Turn each sample's candidates into alerts: one per incident, never withdrawn, and within the daily allowance."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import pandas as pd

from netcartography.analysis.detection.clock import Clock
from netcartography.analysis.detection.episodes import ESCALATION, PAUSE
from netcartography.analysis.detection.triage import Triage
from netcartography.analysis.incidents import Incident

ALLOWANCE_DAYS = 3
SURE_AT_ONCE = 0.95  # an incident that is still going on and less sure than this can wait for its end to speak
PATIENCE = 6  # samples after an incident's end for which it may still be extended


@dataclass
class Alerts:
    """`open` incidents may still change. `recent` are the candidates of the last days, which share the allowance."""

    triage: Triage
    clock: Clock
    open: list[Incident] = field(default_factory=list)
    recent: list[Incident] = field(default_factory=list)

    def update(self, candidates: Sequence[Incident], sample: int) -> list[Incident]:
        """The incidents that this sample opened or changed."""
        now, news = self.clock.time(sample), []
        self.open = [each for each in self.open if now - each.end <= PATIENCE * self.clock.step]
        for candidate in sorted(candidates, key=lambda each: -each.score):
            continued = [each for each in self.open if self._continues(each, candidate)]
            if known := min(continued, key=lambda each: abs(each.start - candidate.start), default=None):
                if known not in news and (updated := self._updated(known, candidate)) != known:
                    self.open[self.open.index(known)] = updated
                    news.append(updated)
            elif admitted := self._admitted(candidate, now):
                self.open.append(admitted)
                news.append(admitted)
        return news

    def _continues(self, known: Incident, candidate: Incident) -> bool:
        pause = (PAUSE + 1) * self.clock.step
        if (
            candidate.start > known.end + pause
            or candidate.end < known.start
            or known.peak_bps * candidate.peak_bps < 0
            or (candidate.start > known.start + pause and abs(candidate.peak_bps) > ESCALATION * abs(known.peak_bps))
        ):
            return False
        if (known.kind, known.flow) == (candidate.kind, candidate.flow) and (known.source or known.target):
            return True
        # The same change under a new name is still the same incident.
        named = {known.flow, *known.alternatives} & {candidate.flow, *candidate.alternatives} - {"->"}
        return candidate.start == known.start and bool(named or candidate.evidence[0] == known.evidence[0])

    def _updated(self, known: Incident, candidate: Incident) -> Incident:
        span = self.clock.span(self.clock.sample(known.start), self.clock.sample(candidate.end))
        if candidate.start > known.start + PAUSE * self.clock.step and abs(candidate.peak_bps) < abs(known.peak_bps):
            return replace(known, **span)
        sized = replace(known, **span, peak_bps=candidate.peak_bps, volume_bytes=candidate.volume_bytes)
        if (known.kind, known.flow) != (candidate.kind, candidate.flow):
            # Later samples point elsewhere. The alert keeps its name, and says so.
            others = dict.fromkeys((candidate.flow,) * (candidate.kind == "flow") + known.alternatives)
            doubted = min(known.confidence, 1 - candidate.confidence) if known.kind == "flow" else known.confidence
            return replace(sized, confidence=doubted, alternatives=tuple(others))
        return replace(
            sized, score=candidate.score, confidence=candidate.confidence, alternatives=candidate.alternatives
        )

    def _admitted(self, candidate: Incident, now: pd.Timestamp) -> Incident | None:
        if candidate.confidence < SURE_AT_ONCE and now == candidate.end and candidate.duration_s <= self._longest_wait:
            return None
        memory = pd.Timedelta(days=ALLOWANCE_DAYS)
        self.recent = [each for each in self.recent if now - each.end < memory and not self._continues(each, candidate)]
        self.recent.append(candidate)
        days = min(now - self.clock.origin, memory) / pd.Timedelta(days=1)
        verdict = self.triage.judge(self.recent, days)[-1]
        return verdict and replace(verdict, alerted=now)

    @property
    def _longest_wait(self) -> float:
        return self.clock.reach * self.clock.seconds
