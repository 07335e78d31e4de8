"""Lasting faults of single counters: no data, a value that stands still, more traffic than the link can carry."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from netcartography.analysis.observations import Observations
from netcartography.findings import Finding
from netcartography.network.balance import Balance, median_seen
from netcartography.network.series import runs
from netcartography.numerics.arrays import Floats, Ints
from netcartography.units import format_rate, some_names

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
        ("data_stopped", stopped, "There has been no sample of {} for the last 12 hours or more."),
        (
            "mostly_missing",
            (share > 0) & (share < 0.4 * (~silent).mean()) & ~stopped,
            "Most samples of {} are missing.",
        ),
    ):
        if chosen.any():
            subject = names[chosen][0] if chosen.sum() == 1 else ""
            yield Finding("warning", kind, subject, f"{text.format(some_names(names[chosen]))} Check the poller.")


@dataclass(frozen=True)
class _Standstill:
    column: int
    rows: Ints
    always: bool


def _standstills(values: Floats, lasting: int) -> Iterator[_Standstill]:
    """Each counter's longest run of one value, if its own habit of repeating, or of idling, cannot account for it."""
    for column, rates in enumerate(values.T):
        rows = np.flatnonzero(~np.isnan(rates))
        same = np.diff(rates[rows]) == 0
        starts, stops = runs(same)
        if not len(starts) or (lengths := stops - starts + 1).max() < min(lasting, max(len(rows), LEAST_LASTING)):
            continue
        longest, long = lengths.argmax(), lengths >= lasting
        habit = (same.sum() - (lengths[long] - 1).sum()) / max(len(same) - (lengths[long] - 1).sum(), 1)
        if habit < 0.3 or same.all():
            yield _Standstill(column, rows[starts[longest] : stops[longest] + 1], bool(same.all()))


def stuck_findings(observations: Observations, balance: Balance | None, opposite: dict[int, int]) -> list[Finding]:
    """A stuck counter's samples are taken out of `balance`, where they would look like another fault."""
    values, findings = observations.values, []
    found = list(_standstills(values, lasting_samples(observations)))
    others_move = 2 * sum(each.always for each in found) < values.shape[1]
    stuck = []
    for each in found:
        name, level = observations.counters[each.column], values[each.rows[0], each.column]
        routers = balance.routers_of([each.column]) if balance else []
        misfits = np.array([balance.books([router], each.rows).misfit() for router in routers] if balance else [])
        # An idle or a steady link leaves its routers in balance; a stuck counter does not.
        unbalanced, balanced = (misfits > 1).any(), (misfits <= 1).any()
        back = values[each.rows, opposite[each.column]] if each.column in opposite else np.zeros(1)
        span = when(observations, each.rows[0], each.rows[-1])
        shown = f"{level:g}%" if observations.unit == "percent" else format_rate(level)
        if unbalanced and not (balanced and (each.always or level == 0)):
            message = f"{name} is stuck at {shown} {span}, while its router's other counters show that it is not so."
            findings.append(Finding("error", "stuck", name, f"{message} Check the poller, and the port's name."))
            stuck.append(each)
        elif level > 0 and others_move and not (each.always and (balanced or observations.unit == "percent")):
            message = f"{name} reads exactly {shown} {span}, which real traffic does not."
            findings.append(
                Finding("warning", "stuck", name, f"{message} Check whether the poller repeats its last value.")
            )
        elif level == 0 and not each.always and not balanced and median_seen(back) > 0:
            message = f"{name} reads 0 {span}, while the other direction carries traffic."
            findings.append(Finding("note", "stuck", name, f"{message} Unless routing changed, the counter is stuck."))
    for each in stuck if balance else ():
        assert balance is not None
        rates = balance.values[:, each.column]
        rates[(rates == rates[each.rows[0]]) | (balance.rows >= each.rows[0]) & (balance.rows <= each.rows[-1])] = (
            np.nan
        )
    return findings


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
