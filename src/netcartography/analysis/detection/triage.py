"""Choose what an operator should read, within the number of incidents a day that they asked for."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from netcartography.analysis.incidents import Incident
from netcartography.errors import InputError

USUAL_PER_DAY = 25.0
WRONG_SHARE = 1 / 80  # of the day's allowance, the share that may be expected to name the wrong flow
LEAST_SIZE = 0.1  # in typical link loads, at the usual allowance
LEAST_CONFIDENCE = 0.45  # lets through one of two flows that the counters cannot tell apart
LEAST_PRESENCE = 0.95


@dataclass(frozen=True)
class Triage:
    max_per_day: float = USUAL_PER_DAY

    def __post_init__(self) -> None:
        if not 0 < self.max_per_day < math.inf:
            raise InputError(f"--max-per-day is {self.max_per_day:g}. Give a positive number, such as 25.")

    @property
    def least_size(self) -> float:
        return LEAST_SIZE * math.sqrt(USUAL_PER_DAY / self.max_per_day)

    def allowance(self, days: float) -> int:
        return math.ceil(self.max_per_day * max(days, 1))

    def judge(self, candidates: Sequence[Incident], days: float) -> list[Incident | None]:
        """Each candidate as it should be reported, or None.

        A change that is plain but whose flow is in doubt is still reported, as unexplained.
        """
        chosen = sorted(range(len(candidates)), key=lambda place: -candidates[place].score)[: self.allowance(days)]
        verdicts: list[Incident | None] = [None] * len(candidates)
        doubt_left = WRONG_SHARE * self.allowance(days)
        for place in sorted(chosen, key=lambda place: -candidates[place].confidence):
            incident = candidates[place]
            if incident.kind == "flow":
                doubt_left -= 1 - incident.confidence
            if not (incident.confidence < LEAST_CONFIDENCE or (incident.kind == "flow" and doubt_left < 0)):
                verdicts[place] = incident
            elif incident.presence > LEAST_PRESENCE:
                flows = (incident.flow,) * (incident.kind == "flow") + incident.alternatives
                verdicts[place] = replace(
                    incident, kind="unexplained", source="", target="", alternatives=flows, confidence=incident.presence
                )
        return verdicts
