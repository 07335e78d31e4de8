"""Every change in a history that could be worth reporting, found a window at a time."""

from collections.abc import Iterable
from functools import partial
from itertools import pairwise

import numpy as np

from netcartography.analysis.detection.batch import pursue_history
from netcartography.analysis.detection.runs import baseline_runs
from netcartography.analysis.detection.stitching import Seam
from netcartography.analysis.faults import Faults
from netcartography.analysis.incidents import Incident, incidents_from_json, incidents_to_json
from netcartography.analysis.observations import Observations
from netcartography.analysis.tracking import WARM_UP
from netcartography.analysis.windows import Sweep
from netcartography.distributed.shelf import Arrays
from netcartography.methods.changes.gaps import usable

MARGIN = 2  # reaches: one for a change that begins at the edge, and one for the level that it is judged against


def find_candidates(
    observations: Observations, faults: Faults | None, method: str, least_size: float, sweep: Sweep
) -> list[Incident]:
    """The default method takes the `faults`, and the baselines do not."""
    time, windows = observations.time, sweep.rows(MARGIN)
    results = sweep.run(
        partial(detect_window, observations.between(rows), faults and faults.between(rows), method, least_size)
        for rows in windows
    )
    found, *others = (incidents_from_json(str(result["incidents"])) for result in results)
    for (earlier, later), cut, more in zip(pairwise(windows), sweep.cuts[1:-1], others, strict=True):
        found = Seam(time[later.start], time[cut], time[earlier.stop - 1], time[1] - time[0]).join(found, more)
    return found


def detect_window(observations: Observations, faults: Faults | None, method: str, least_size: float) -> Arrays:
    if usable_samples(observations) <= WARM_UP:
        found = []
    elif faults:
        found = pursue_history(observations, faults, least_size)
    else:
        found = latest(baseline_runs(observations, method, least_size, 0))
    return {"incidents": np.array(incidents_to_json(found))}


def usable_samples(observations: Observations) -> int:
    seen = np.isfinite(observations.values)
    seen = seen[:, seen.any(axis=0)]
    return int(usable(seen).sum()) if seen.size else 0


def latest(updates: Iterable[list[Incident]]) -> list[Incident]:
    return list({incident.identity: incident for update in updates for incident in update}.values())
