"""Find the incidents in a table of loads, and name what is behind each."""

import pandas as pd

from netcartography.analysis.detection.batch import pursue_history
from netcartography.analysis.detection.triage import USUAL_PER_DAY, Triage
from netcartography.analysis.faults import Faults, find_faults
from netcartography.analysis.incidents import Detection
from netcartography.analysis.observations import Observations, observe
from netcartography.network.topology import Topology


def detect(
    loads: pd.DataFrame,
    topology: Topology,
    *,
    online: bool = False,
    method: str = "pursuit",
    max_per_day: float = USUAL_PER_DAY,
) -> Detection:
    observations = observe(loads, topology)
    return detect_observations(observations, find_faults(observations), max_per_day=max_per_day)


def detect_observations(
    observations: Observations, faults: Faults, *, method: str = "pursuit", max_per_day: float = USUAL_PER_DAY
) -> Detection:
    triage = Triage(max_per_day)
    candidates = pursue_history(observations, faults, triage.least_size)
    chosen, _ = triage.choose(candidates, len(observations.time) / observations.samples_per_day)
    found = tuple(sorted([*faults.incidents, *chosen], key=lambda incident: incident.identity))
    usual = observations.table(observations.values).rolling("6h", center=True, min_periods=1).median()
    return Detection(found=found, expected=usual, findings=observations.findings, sources=observations.sources)
