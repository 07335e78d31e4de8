"""Choose what an operator should read, within the number of incidents a day that they asked for."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from netcartography.analysis.incidents import Incident
from netcartography.errors import InputError

USUAL_PER_DAY = 25.0
WRONG_SHARE = 1 / 40  # of the day's allowance, the share that may be expected to name the wrong flow
LEAST_SIZE = 0.1  # in typical link loads, at the usual allowance
LEAST_CONFIDENCE = 0.45  # lets through one of two flows that the counters cannot tell apart


@dataclass(frozen=True)
class Triage:
    max_per_day: float = USUAL_PER_DAY

    def __post_init__(self) -> None:
        if not 0 < self.max_per_day < math.inf:
            raise InputError(f"--max-per-day is {self.max_per_day:g}. Give a positive number, such as 25.")

    @property
    def least_size(self) -> float:
        return LEAST_SIZE * math.sqrt(USUAL_PER_DAY / self.max_per_day)

    def choose(self, candidates: Sequence[Incident], days: float) -> tuple[list[Incident], int]:
        """The incidents to report, and how many more the allowance shut out.

        A change that is plain but whose flow is in doubt is still reported, as unexplained.
        """
        allowance = self.max_per_day * max(days, 1)
        ranked = sorted(candidates, key=lambda incident: -incident.score)
        chosen = ranked[: math.ceil(allowance)]
        doubt, reported = 0.0, []
        for incident in sorted(chosen, key=lambda incident: -incident.confidence):
            doubt += (incident.kind == "flow") * (1 - incident.confidence)
            if incident.kind != "flow" or not (
                incident.confidence < LEAST_CONFIDENCE or doubt > WRONG_SHARE * allowance
            ):
                reported.append(incident)
            elif incident.alternatives:
                flows = (incident.flow, *incident.alternatives)
                reported.append(replace(incident, kind="unexplained", source="", target="", alternatives=flows))
        return reported, len(ranked) - len(chosen)
