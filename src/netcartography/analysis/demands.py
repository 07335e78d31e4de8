"""The traffic matrix over time, with a range for each estimate."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property, partial, reduce
from pathlib import Path
from typing import Literal, get_args

import numpy as np
import pandas as pd

from netcartography.analysis.faults import Faults, find_faults
from netcartography.analysis.fill import FilledLoads, fill_observations
from netcartography.analysis.measured_flows import align_flows
from netcartography.analysis.observations import Loads, Observations, observe
from netcartography.analysis.reroutes import routings_in_force
from netcartography.analysis.result import Result
from netcartography.analysis.windows import Sweep
from netcartography.distributed.options import USUAL_WINDOWS, Windows
from netcartography.distributed.shelf import Arrays
from netcartography.errors import InputError
from netcartography.findings import Finding
from netcartography.io.output import Outputs
from netcartography.io.planning import UNKNOWN_CAPACITY, Demand, circuits
from netcartography.io.pyntm import pyntm_model
from netcartography.io.sndlib_export import sndlib_network
from netcartography.methods.filling.held_out import NORMAL_REACH
from netcartography.methods.tomography.flows import Method, estimate_flows
from netcartography.methods.tomography.problem import Problem
from netcartography.network.routing import Routing
from netcartography.network.topology import Topology
from netcartography.numerics.arrays import Floats, Ints
from netcartography.numerics.paged import read_rows, row_blocks
from netcartography.units import counted, format_duration, format_rate

ExportFormat = Literal["pyntm", "sndlib"]
WELL_DETERMINED = 0.25  # the most that the range may reach to either side, as a share of the flow's mean
POOR_FIT = 0.05
FLOWS_SHOWN = 3
TABLES = "flows", "low", "high"
WHOLE_BITS_FROM = 1e6  # bit/s on an average counter. A fraction of a bit then means nothing, and is slow to write


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Demands(Result):
    """`low` and `high` bound a 90% range. `flows` has a row per flow, in the order of the columns.

    `misfit` is how far the loads that the demands cause are from the counters: Σ|difference| / Σ load.
    """

    tables = "demands", "low", "high", "flows"
    demands: pd.DataFrame
    low: pd.DataFrame
    high: pd.DataFrame
    flows: pd.DataFrame
    topology: Topology
    method: Method = "covariance"
    misfit: float = 0.0
    exports: dict[str, str] = field(default_factory=dict)

    @cached_property
    def busy_hour(self) -> slice:
        """The rows of the hour in which the network carried most."""
        samples = int(np.clip(round(pd.Timedelta(hours=1) / self._step), 1, len(self.demands)))
        totals = np.concatenate([block.sum(axis=1, dtype=float) for block in row_blocks(self.demands.to_numpy())])
        first = int(np.convolve(totals, np.ones(samples), "valid").argmax())
        return slice(first, first + samples)

    def at(self, time: str | datetime | None = None) -> pd.Series:
        """The demands in the sample that holds this time (UTC if it has no zone), or their mean in the busy hour."""
        return self.demands.iloc[self._rows(time)].astype(float).mean()

    def with_exports(self, formats: Iterable[ExportFormat], time: str | datetime | None = None) -> "Demands":
        """A result whose `write` also saves the topology, with the demands `at` that time, for planning tools."""
        times, exports = self.demands.index[self._rows(time)], {}
        matrix = list(map(Demand, self.flows.source, self.flows.target, self.at(time)))
        for name in formats:
            if name == "pyntm":
                exports["pyntm_model.tsv"] = pyntm_model(self.topology, matrix)
            elif name == "sndlib":
                minutes = len(times) * self._step / pd.Timedelta(minutes=1)
                exports["sndlib_network.txt"] = sndlib_network(self.topology, matrix, times[0], minutes)
            else:
                raise InputError(
                    f"There is no export format {name!r}. Choose from {', '.join(get_args(ExportFormat))}."
                )
        period = f"the {format_duration(len(times) * self._step.total_seconds())} from {times[0]:%Y-%m-%d %H:%M} UTC"
        notes = (Finding("note", "export", "", f"The export holds {period}."), *_lost_in_export(self.topology))
        return replace(self, exports=exports, findings=(*self.findings, *notes))

    def outputs(self) -> Outputs:
        tables = {"demands": self.demands, "demands_low": self.low, "demands_high": self.high, "flows": self.flows}
        return {**tables, **self.exports}

    def summary(self) -> dict[str, object]:
        return {
            "demands_method": self.method,
            "flows": len(self.flows),
            "well_determined_flows": int(self.flows.well_determined.sum()),
            "misfit": self.misfit,
            "busy_hour": self.demands.index[self.busy_hour.start].strftime("%Y-%m-%dT%H:%M:%SZ"),
        }

    def describe(self) -> list[str]:
        sure, total = self.flows.mean_bps[self.flows.well_determined], self.flows.mean_bps.sum()
        lines = [
            f"Estimated {counted(len(self.flows), 'flow')}, which match the counters to {self.misfit:.1%}. "
            f"Well determined: {len(sure):,}, with {sure.sum() / (total or 1):.0%} of the traffic.",
            f"The busy hour began {self.demands.index[self.busy_hour.start]:%Y-%m-%d %H:%M} UTC, "
            f"with {format_rate(self.at().sum())} in all. The largest flows on average:",
        ]
        for flow in self.flows.nlargest(FLOWS_SHOWN, "mean_bps").itertuples():
            ends = f"{format_rate(flow.low_bps)} to {format_rate(flow.high_bps)}"
            lines.append(f"  {flow.Index}  {format_rate(flow.mean_bps)} ({ends})")
        return lines

    @property
    def _step(self) -> pd.Timedelta:
        return self.demands.index[1] - self.demands.index[0]

    def _rows(self, time: str | datetime | None) -> slice:
        if time is None:
            return self.busy_hour
        moment, index = export_time(time), self.demands.index
        row = (moment - index[0]) // self._step
        if not 0 <= row < len(index):
            raise InputError(
                f"There are no loads at {moment:%Y-%m-%d %H:%M} UTC. "
                f"Choose a time from {index[0]:%Y-%m-%d %H:%M} to {index[-1]:%Y-%m-%d %H:%M} UTC."
            )
        return slice(row, row + 1)


def export_time(time: str | datetime) -> pd.Timestamp:
    moment = pd.to_datetime(time, utc=True, format="ISO8601", errors="coerce")
    if pd.isna(moment):
        raise InputError(f"{time!r} is not a time. Write it like 2025-03-03T14:00:00Z.")
    return moment


def estimate_demands(
    loads: Loads,
    topology: Topology,
    *,
    method: Method = "covariance",
    measured_flows: pd.DataFrame | None = None,
    windows: Windows = USUAL_WINDOWS,
) -> Demands:
    """`measured_flows` is a table like the loads with a column `A->B` per flow. It may have gaps, and its own times."""
    observations = observe(loads, topology)
    faults = find_faults(observations)
    with Sweep(observations, windows) as sweep:
        return demands_from_observations(observations, faults, sweep, method=method, measured_flows=measured_flows)


def demands_from_observations(
    observations: Observations,
    faults: Faults,
    sweep: Sweep,
    filled: FilledLoads | None = None,
    *,
    method: Method = "covariance",
    measured_flows: pd.DataFrame | None = None,
) -> Demands:
    """`filled` saves filling the gaps again. It must not have kept the misread samples."""
    if method not in get_args(Method):
        raise InputError(f"There is no demands method {method!r}. Choose from {', '.join(get_args(Method))}.")
    routing = observations.routing
    measured, measured_numbers = np.empty((len(observations.time), 0)), np.empty(0, np.int64)
    sources: tuple[Path, ...] = ()
    if measured_flows is not None:
        measured, measured_numbers, sources = align_flows(measured_flows, observations)
    polled = (~np.isnan(observations.values) & ~faults.misread).any(axis=0)
    if not routing.matrix[polled].nnz:
        raise InputError("No flow of the topology passes a counter that has readings. Check the IGP weights.")
    filled, columns = filled or fill_observations(observations, faults, sweep), np.flatnonzero(polled)
    routings = routings_in_force(faults, tuple(observations.counters[column] for column in columns))

    def task(rows: slice) -> partial:
        loads, high = (read_rows(table.to_numpy(), rows).take(columns, axis=1) for table in (filled.loads, filled.high))
        unit, known = float(loads.mean()), ~np.isnan(measured[rows]).all(axis=0)
        scale, per_day = unit or 1.0, observations.samples_per_day
        variance = ((high - loads) / (NORMAL_REACH * scale)) ** 2
        direct = measured[rows][:, known] / scale, measured_numbers[known]
        problem = Problem(loads / scale, variance, *routings.between(rows), routing.pairs, per_day, *direct)
        return partial(demands_window, problem, unit, method)

    results = sweep.run(map(task, sweep.rows()))
    left_over, carried = np.sum([each["misfit"] for each in results], axis=0)
    misfit, rounded = float(left_over / (carried or 1)), all(each["unit"] >= WHOLE_BITS_FROM for each in results)
    tables = [
        sweep.table(np.rint(block, out=block) if rounded else block for block in sweep.blended(results, name))
        for name in TABLES
    ]
    flows = _flow_table(routing, tables, measured, measured_numbers)
    demands, low, high = (observations.table(table, routing.flows) for table in tables)
    unseen = flows.index[(routings.matrices[0].sum(axis=0) == 0) & (flows.measured_share == 0)]
    return Demands(
        demands=demands,
        low=low,
        high=high,
        flows=flows,
        topology=routing.topology,
        method=method,
        misfit=misfit,
        findings=(*observations.findings, *_findings(unseen, misfit if method != "gravity" else 0)),
        sources=(*observations.sources, *sources),
    )


def demands_window(problem: Problem, unit: float, method: Method) -> Arrays:
    """The problem's loads are in multiples of `unit`, and the results in bit/s."""
    estimate, carried = estimate_flows(problem, method), unit * problem.loads.sum()
    tables = {name: getattr(estimate, name) for name in TABLES}
    for table in tables.values():
        table *= unit
    return tables | {"misfit": np.array([estimate.misfit * carried, carried]), "unit": np.array(unit)}


def _flow_table(routing: Routing, tables: list[np.ndarray], measured: Floats, measured_numbers: Ints) -> pd.DataFrame:
    source, target = np.array(routing.topology.nodes)[routing.pairs.T]
    mean, low, high = (
        sum(block.sum(axis=0, dtype=float) for block in row_blocks(table)) / len(table) for table in tables
    )
    measured_share = np.zeros(len(source))
    measured_share[measured_numbers] = (~np.isnan(measured)).mean(axis=0)
    columns = {
        "source": source,
        "target": target,
        "mean_bps": mean,
        "low_bps": low,
        "high_bps": high,
        "peak_bps": reduce(np.maximum, (block.max(axis=0) for block in row_blocks(tables[0]))).astype(float),
        "well_determined": high - low <= 2 * WELL_DETERMINED * mean,
        "measured_share": measured_share,
    }
    return pd.DataFrame(columns, pd.Index(routing.flows, name="flow"))


def _findings(unseen: pd.Index, misfit: float) -> Iterator[Finding]:
    if len(unseen):
        message = f"No counter sees {counted(len(unseen), 'flow')}, such as {unseen[0]}. Such a flow's size is a guess."
        yield Finding("warning", "unseen_flows", "", message)
    if misfit > POOR_FIT:
        message = (
            f"No demands explain the counters: {misfit:.0%} of the load is left over. Check the topology and the units."
        )
        yield Finding("warning", "poor_fit", "", message)


def _lost_in_export(topology: Topology) -> Iterator[Finding]:
    if unknown := sum(all(math.isnan(link.capacity_bps) for link in links) for links, _ in circuits(topology)):
        message = (
            f"The export gives {format_rate(UNKNOWN_CAPACITY)} as the capacity of {counted(unknown, 'circuit')}. "
            "Add capacity_bps to the topology to plan with real ones."
        )
        yield Finding("warning", "export", "", message)
    if topology.routes:
        yield Finding("warning", "export", "", "The export leaves out the explicit routes.")
