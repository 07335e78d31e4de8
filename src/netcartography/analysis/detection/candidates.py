"""Every change in a history that could be worth reporting, found a window at a time."""

from collections.abc import Iterable
from functools import partial
from itertools import pairwise

import numpy as np

from netcartography.analysis.counter_checks import when
from netcartography.analysis.detection.batch import pursue_history
from netcartography.analysis.detection.runs import baseline_runs
from netcartography.analysis.detection.stitching import Seam
from netcartography.analysis.faults import Faults
from netcartography.analysis.incidents import Incident, incidents_from_json, incidents_to_json
from netcartography.analysis.observations import Observations
from netcartography.analysis.tracking import WARM_UP
from netcartography.analysis.windows import Sweep
from netcartography.distributed.shelf import Arrays
from netcartography.errors import InputError
from netcartography.findings import Finding
from netcartography.methods.changes.gaps import usable
from netcartography.units import counted

MARGIN = 2  # reaches: one for a change that begins at the edge, and one for the level that it is judged against


def find_candidates(
    observations: Observations, faults: Faults | None, method: str, least_size: float, sweep: Sweep
) -> tuple[list[Incident], tuple[Finding, ...]]:
    """The default method takes the `faults`, and the baselines do not. A window that one refuses gives a finding."""
    time, windows = observations.time, sweep.rows(MARGIN)
    results = sweep.run(
        partial(detect_window, observations.between(rows), faults and faults.between(rows), method, least_size)
        for rows in windows
    )
    refusals = [(rows, str(each["refusal"])) for rows, each in zip(windows, results, strict=True) if "refusal" in each]
    if len(refusals) == len(windows):
        raise InputError(refusals[0][1])
    findings = tuple(
        Finding("warning", "not_searched", "", f"Not searched {when(observations, rows.start, rows.stop - 1)}: {cause}")
        for rows, cause in refusals
    )
    found, *others = (incidents_from_json(str(result["incidents"])) for result in results)
    for (earlier, later), cut, more in zip(pairwise(windows), sweep.cuts[1:-1], others, strict=True):
        found = Seam(time[later.start], time[cut], time[earlier.stop - 1], time[1] - time[0]).join(found, more)
    return found, findings


def detect_window(observations: Observations, faults: Faults | None, method: str, least_size: float) -> Arrays:
    try:
        require_history(observations)
        if faults:
            found = pursue_history(observations, faults, least_size)
        else:
            found = latest(baseline_runs(observations, method, least_size, 0))
    except InputError as refusal:
        return {"incidents": np.array("[]"), "refusal": np.array(str(refusal))}
    return {"incidents": np.array(incidents_to_json(found))}


def require_history(observations: Observations) -> None:
    seen = np.isfinite(observations.values)
    seen = seen[:, seen.any(axis=0)]
    if (samples := usable(seen).sum() if seen.size else 0) <= WARM_UP:
        raise InputError(
            f"The loads hold {counted(samples, 'sample')} with readings, and finding incidents takes at least "
            f"{WARM_UP + 1}. Give more history; a day or more is best."
        )


def latest(updates: Iterable[list[Incident]]) -> list[Incident]:
    return list({incident.identity: incident for update in updates for incident in update}.values())
