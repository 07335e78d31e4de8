"""From series as a source gave them to one regular table of rates. Files, servers and DataFrames all pass here."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from netcartography.errors import InputError
from netcartography.findings import Finding
from netcartography.network import limits
from netcartography.network.counters import Rates, counter_rates
from netcartography.network.dropped import Dropped, dropped_runs, explain_drops
from netcartography.network.grid import Grid, choose_grid
from netcartography.network.matching import match_series, number_repeats
from netcartography.network.merging import Polled, merge_ports
from netcartography.network.names import Names
from netcartography.network.percent import convert_percent
from netcartography.network.running_totals import refuse_running_totals
from netcartography.network.series import SECOND, Series
from netcartography.network.topology import Topology
from netcartography.numerics.arrays import Floats, Ints
from netcartography.units import format_duration


@dataclass(frozen=True)
class Assembled:
    grid: Grid
    loads: dict[str, Floats]
    percent: bool
    findings: list[Finding]
    dropped: list[Dropped]


def assemble(
    series: Sequence[Series],
    topology: Topology | None,
    *,
    step: int | None = None,
    stamped_at_end: bool = False,
    known_rates: bool = False,
    skip_unknown: bool = False,
) -> Assembled:
    """`known_rates` says that the unit was stated, so that rates which only ever rise are still rates."""
    limits.check_counters(len(series))
    findings: list[Finding] = []
    names = Names(topology) if topology else None
    matched = match_series(series, names, skip_unknown, findings) if names else number_repeats(series, findings)
    grid = choose_grid([item.series for item in matched], step)
    cumulative = series[0].cumulative
    if not cumulative and not known_rates:
        findings += refuse_running_totals(matched, grid)
    matched, percent = convert_percent(matched, findings)
    rows: dict[int, Ints] = {}
    polled = []
    for item in matched:
        if cumulative:
            rates = counter_rates(item.series, grid, item.capacity_bps, item.seams)
        else:
            rates = _plain_rates(item.series, grid, rows)
        polled.append(Polled(item.series.label, item.series.port, item.place, rates))
    if any((np.diff(placed) == 0).any() for placed in rows.values()) and step is None:
        message = f"Samples that share an interval of {format_duration(grid.step / SECOND)} were averaged."
        findings.append(Finding("note", "averaged", "", f"{message} --step sets the interval."))
    dropped = [run for item in polled if item.place or not names for run in item.rates.dropped]
    findings += explain_drops(
        dropped, {item.label for item in polled if item.rates.dropped and np.isnan(item.rates.values).all()}
    )
    loads = merge_ports(polled, names, findings) if names else {item.label: item.rates.values for item in polled}
    if not loads:
        raise InputError(f"no counter is left. {findings[-1].message}")
    if stamped_at_end and not cumulative:
        grid = replace(grid, start=grid.start - grid.step)
    return Assembled(grid, loads, percent, findings, dropped)


def _plain_rates(series: Series, grid: Grid, rows: dict[int, Ints]) -> Rates:
    """`rows` remembers where each clock's samples fall, as the columns of a wide table share one."""
    values, dropped = series.values, []
    if np.fmin.reduce(values, initial=0) < 0 or np.fmax.reduce(values, initial=0) == np.inf:
        negative, infinite = values < 0, values == np.inf
        dropped = dropped_runs(series.label, series.time, negative, "negative")
        dropped += dropped_runs(series.label, series.time, infinite, "infinite")
        values = np.where(negative | infinite, np.nan, values)
    if id(series.time) not in rows:
        rows[id(series.time)] = grid.rows(series.time)
    return Rates(grid.place(rows[id(series.time)], values), np.zeros(grid.size, bool), dropped)
