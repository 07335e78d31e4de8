"""Lasting faults of single counters: no data, or more traffic than the link can carry."""

from collections.abc import Iterator

import numpy as np

from netcartography.analysis.observations import Observations
from netcartography.findings import Finding
from netcartography.network.series import runs
from netcartography.units import some_names

LASTING_HOURS = 3  # anything shorter is an incident, not a fault in the data
LEAST_LASTING = 12  # samples


def lasting_samples(observations: Observations) -> int:
    step = observations.step_seconds if len(observations.time) > 1 else 300
    return max(LEAST_LASTING, round(LASTING_HOURS * 3600 / step))


def when(observations: Observations, first: int, last: int) -> str:
    time = observations.time
    if last - first + 1 >= 0.98 * len(time):
        return "throughout"
    return f"from {time[first]:%Y-%m-%d %H:%M} to {time[last]:%Y-%m-%d %H:%M} UTC"


def gap_findings(observations: Observations) -> Iterator[Finding]:
    seen, names = ~np.isnan(observations.values), np.array(observations.counters, object)
    share, lasting = seen.mean(axis=0), lasting_samples(observations)
    explained = {finding.subject for finding in observations.findings if finding.severity == "error"}
    silent = seen.sum(axis=1) == 0
    for start, stop in zip(*runs(silent), strict=True):
        if seen.any() and stop - start >= (lasting / 3 if stop == len(silent) else lasting):
            message = f"No counter has data {when(observations, start, stop - 1)}, so nothing is known of that time."
            yield Finding("warning", "data_stopped", "", f"{message} Check the poller.")
    last = len(seen) - 1 - (~silent)[::-1].argmax()
    stopped = ~seen[max(0, last - 4 * lasting) :].any(axis=0) & (share > 0)
    for kind, chosen, text in (
        ("no_data", (share == 0) & ~np.isin(names, list(explained)), "There is no usable sample of {}."),
        ("data_stopped", stopped, "The samples of {} stop long before the others'."),
        (
            "mostly_missing",
            (share > 0) & (share < 0.4 * (~silent).mean()) & ~stopped,
            "Most samples of {} are missing.",
        ),
    ):
        if chosen.any():
            subject = names[chosen][0] if chosen.sum() == 1 else ""
            yield Finding("warning", kind, subject, f"{text.format(some_names(names[chosen]))} Check the poller.")


def capacity_findings(observations: Observations) -> Iterator[Finding]:
    topology, percent = observations.topology, observations.unit == "percent"
    for name, rates in zip(observations.counters, observations.values.T, strict=True):
        capacity = 100 if percent else topology.capacity_bps(name) if topology else np.nan
        over = rates[rates > 1.05 * capacity]
        if len(over) >= max(min(lasting_samples(observations), len(rates)), 0.02 * len(rates)):
            times = np.quantile(over, 0.9) / capacity
            message = f"{name} reads up to {times:.3g} times its capacity, in {len(over):,} samples."
            mend = "Check the unit of the loads (bytes make a factor of 8), and that of the capacity."
            yield Finding("warning", "over_capacity", name, f"{message} {mend}")
