"""Simulating a network's traffic and its counters, with the truth kept."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from netcartography.analysis.result import Result
from netcartography.errors import InputError
from netcartography.io.output import Outputs
from netcartography.network.routing import build_routing
from netcartography.network.topology import Topology
from netcartography.simulation.background import background_flows
from netcartography.simulation.capacity import capacities
from netcartography.simulation.carriage import carry, offered_loads
from netcartography.simulation.events import draw_failures, plant_flow_changes
from netcartography.simulation.planted import planted_table
from netcartography.simulation.polling import draw_lost_polls, draw_misreads
from netcartography.units import counted, format_duration

MOST_FLOW_VALUES = 1_000_000_000  # 4 GB


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Simulation(Result):
    """`loads` is what the poller saw. `true_loads`, `flows` and `planted` are what happened."""

    tables = "loads", "flows", "planted"
    loads: pd.DataFrame
    true_loads: pd.DataFrame
    flows: pd.DataFrame
    planted: pd.DataFrame

    def outputs(self) -> Outputs:
        return {"loads": self.loads, "true_loads": self.true_loads, "true_flows": self.flows, "planted": self.planted}

    def summary(self) -> dict[str, object]:
        return {
            "samples": len(self.loads),
            "counters": self.loads.shape[1],
            "flows": self.flows.shape[1],
            "lost_polls": int(self.loads.isna().to_numpy().sum()),
            "planted_by_kind": self.planted["kind"].value_counts().to_dict(),
        }

    def describe(self) -> list[str]:
        time, kinds = self.loads.index, self.planted["kind"].tolist()
        span = format_duration(len(time) * (time[1] - time[0]).total_seconds())
        return [
            f"Simulated {span} of {counted(self.flows.shape[1], 'flow')}, seen by "
            f"{counted(self.loads.shape[1], 'counter')} that lost {self.loads.isna().to_numpy().mean():.1%} of polls.",
            f"Planted {counted(kinds.count('flow'), 'flow incident')}, "
            f"{counted(kinds.count('link_down'), 'link failure')} and "
            f"{counted(kinds.count('bad_counter'), 'misread counter')}.",
        ]


def simulate(
    topology: Topology,
    *,
    days: float = 7,
    seed: int = 0,
    step: str | pd.Timedelta = "5min",
    start: str | pd.Timestamp = "2025-03-03",
    edge_counters: bool = True,
    incidents_per_day: float = 3,
    failures_per_day: float = 0.3,
    misreads_per_day: float = 0.5,
    lost_polls: float = 0.01,
    noise: float = 0.005,
) -> Simulation:
    """Believable traffic on any topology.

    A rate per day times `days`, rounded, is the number planted. `lost_polls` is a share of all polls, and `noise`
    the relative standard deviation of a reading. For one seed, the background traffic is the same at any of these.
    """
    if not topology.links:
        raise InputError("The topology has no links, so there is no traffic to simulate. Add some.")
    _require(seed >= 0, f"The seed is {seed}. Give a whole number from 0 up.")
    _require(0 <= lost_polls < 1, f"The share of lost polls is {lost_polls:g}. Give one from 0 to below 1, as in 0.01.")
    _require(0 <= noise <= 1, f"The noise is {noise:g}. Give a share of the reading from 0 to 1, as in 0.005.")
    time = _times(start, step, days, max(len(topology.nodes) ** 2, len(topology.labels)))
    step_s = (time[1] - time[0]).total_seconds()
    incident_count, failure_count, misread_count = (
        _count(name, rate, days, len(time))
        for name, rate in (
            ("incidents", incidents_per_day),
            ("failures", failures_per_day),
            ("misreads", misreads_per_day),
        )
    )
    for_traffic, for_failures, for_changes, for_noise, for_misreads, for_gaps = np.random.default_rng(seed).spawn(6)

    routing = build_routing(topology)
    flows = background_flows(routing, time, step_s, for_traffic)
    usual = offered_loads(flows, routing)
    failures = draw_failures(routing, flows.mean(axis=1, dtype=float), len(time), step_s, failure_count, for_failures)
    changes = plant_flow_changes(flows, routing, usual, step_s, incident_count, for_changes)
    counters = list(routing.counters if edge_counters else routing.counters[: len(topology.links)])
    loads = carry(flows, routing, failures)[: len(counters)]

    readings = loads * for_noise.lognormal(-(noise**2) / 2, noise, loads.shape)
    np.minimum(readings, capacities(routing)[: len(counters), None], out=readings)
    misreads = draw_misreads(loads, step_s, misread_count, for_misreads)
    lost = draw_lost_polls(topology, (len(counters), len(time)), step_s, lost_polls, for_gaps)
    for misread in misreads:
        readings[misread.counter, misread.span] *= misread.factor
        lost[misread.counter, misread.span] = False
    readings[lost] = np.nan

    return Simulation(
        loads=pd.DataFrame(readings.T, time, counters, copy=False),
        true_loads=pd.DataFrame(loads.T, time, counters, copy=False),
        flows=pd.DataFrame(flows.T, time, list(routing.flows), copy=False),
        planted=planted_table(routing, time, changes, flows, failures, usual, misreads, loads),
        findings=topology.findings,
        sources=topology.sources,
    )


def _require(condition: bool, message: str) -> None:
    if not condition:
        raise InputError(message)


def _count(name: str, per_day: float, days: float, samples: int) -> int:
    most = samples / days
    _require(
        0 <= per_day <= most, f"The rate of {name} is {per_day:g} a day. Give one from 0 to {most:g}, one a sample."
    )
    return math.floor(per_day * days + 0.5)


def _times(start: str | pd.Timestamp, step: str | pd.Timedelta, days: float, width: int) -> pd.DatetimeIndex:
    try:
        first, interval = pd.to_datetime(start, utc=True), pd.Timedelta(step)
    except ValueError as error:
        raise InputError(f"Cannot read the start {start!r} or the step {step!r}. Write 2025-03-03 and 5min.") from error
    _require(first is not pd.NaT, "The start is empty. Give a date, as in 2025-03-03.")
    _require(interval >= pd.Timedelta(seconds=1), f"The step {step!r} is under a second. Give it a unit, as in 5min.")
    samples = days * 86_400 / interval.total_seconds()
    _require(samples >= 2, f"{days:g} days at a step of {step} is under two samples. Give more days or a shorter step.")
    _require(
        samples * width <= MOST_FLOW_VALUES,
        f"{days:g} days at a step of {step} is {samples * width:.3g} values on this network, over the limit of "
        f"{MOST_FLOW_VALUES:.0e}. Give fewer days or a longer step.",
    )
    return pd.date_range(first, periods=round(samples), freq=interval, name="time")
