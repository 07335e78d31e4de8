"""Incidents planted on measured flows, and the score of a list of incidents against them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

import netcartography as nc
from benchmarks.data import Backbone
from netcartography.network.ambiguity import signatures
from netcartography.network.routing import Routing
from netcartography.simulation.carriage import carry, offered_loads
from netcartography.simulation.events import draw_failures, plant_flow_changes
from netcartography.simulation.planted import planted_table
from netcartography.simulation.polling import draw_lost_polls, draw_misreads

PER_DAY, NOISE = 10, 0.005
FIRST_DAY = pd.Timedelta("1D")  # not scored, as the online methods are still learning
PLAIN = 4.0  # standard errors


@dataclass(frozen=True)
class Trial:
    routing: Routing
    loads: pd.DataFrame
    before: pd.DataFrame
    flows: pd.DataFrame
    planted: pd.DataFrame

    @property
    def days(self) -> float:
        return (self.loads.index[-1] - self.loads.index[0] - FIRST_DAY) / pd.Timedelta("1D")

    def scored(self, incidents: pd.DataFrame) -> pd.DataFrame:
        """The incidents by falling score, with `planted` (a row there, or -1) and `true` (planted, or a real move)."""
        found = incidents[incidents["end"] >= self.loads.index[0] + FIRST_DAY]
        found = found.sort_values("score", ascending=False, ignore_index=True).assign(planted=-1)
        pairs = nc.match_incidents(found, self.planted)
        found.loc[pairs["found"], "planted"] = pairs["planted"].to_numpy()
        return found.assign(
            true=[row.planted >= 0 or row.kind != "flow" or self._moved(row) for row in found.itertuples()]
        )

    def _moved(self, incident) -> bool:
        """The flow left its median of the six hours before by half of the claimed peak, for a quarter of the time."""
        flow = self.flows[f"{incident.source}->{incident.target}"]
        usual = flow[incident.start - pd.Timedelta("6h") : incident.start].iloc[:-1].median()
        change = (flow[incident.start : incident.end] - usual) / incident.peak_bps
        return bool(change.max() >= 0.5 and (change >= 0.25).mean() >= 0.25)

    def hidden(self) -> tuple[float, float]:
        """The shares of planted flow incidents that have a twin, and that are too faint to see at all.

        Faint means under four standard errors for an ideal test, which is told the flow, the incident's shape and
        every flow's true variance over the surrounding two hours.
        """
        matrix, kinds = self.routing.matrix.toarray(), signatures(self.routing.matrix)
        planted, twins, faint = self.planted[self.planted["kind"] == "flow"], 0, 0
        for row in planted.itertuples():
            flow = self.routing.flows.index(f"{row.source}->{row.target}")
            near = slice(row.start - pd.Timedelta("1h"), row.end + pd.Timedelta("1h"))
            variances = (self.before[near].diff() ** 2).mean().to_numpy()
            noise = 2 * (NOISE * matrix @ self.before[near].mean().to_numpy()) ** 2 + 1
            information = matrix[:, flow] @ np.linalg.solve(
                matrix * variances @ matrix.T + np.diag(noise), matrix[:, flow]
            )
            steps = (self.flows[near].iloc[:, flow] - self.before[near].iloc[:, flow]).diff()
            twins += (kinds == kinds[flow]).sum() > 1
            faint += information * (steps**2).sum() < PLAIN**2
        return twins / len(planted), faint / len(planted)


def plant(
    backbone: Backbone, seed: int, edge_counters: bool = True, faults: bool = False, lost: float = 0, skew: float = 0
) -> Trial:
    """With `faults`, a link fails every third day and a counter misreads once a day.

    `lost` is the share of polls that are lost. Each router is polled late by up to `skew` of a step, and its counts
    are then interpolated, as the readers do.
    """
    random, time, routing = np.random.default_rng(seed), backbone.flows.index, nc.build_routing(backbone.topology)
    step_s, days = (time[1] - time[0]).total_seconds(), (time[-1] - time[0]) / pd.Timedelta("1D")
    flows = backbone.flows.to_numpy().T.copy()
    usual = offered_loads(flows, routing)
    failures = draw_failures(routing, flows.mean(axis=1), len(time), step_s, faults * round(days / 3), random)
    changes = plant_flow_changes(flows, routing, usual, step_s, round(PER_DAY * days), random)
    counters = routing.counters if edge_counters else routing.counters[: len(backbone.topology.links)]
    loads = carry(flows, routing, failures)[: len(counters)]
    misreads = draw_misreads(loads, step_s, faults * round(days), random)
    readings = loads * (1 + NOISE * random.normal(size=loads.shape))
    gaps = draw_lost_polls(backbone.topology, loads.shape, step_s, lost, random)
    routers = np.arange(len(backbone.topology.nodes))
    late = random.uniform(0, skew, len(routers))[np.r_[backbone.topology.ends[:, 0], routers, routers]][: len(counters)]
    readings[:, 1:-1] += (late * (1 - late))[:, None] * np.diff(readings, 2)
    for misread in misreads:
        readings[misread.counter, misread.span] *= misread.factor
        gaps[misread.counter, misread.span] = False
    planted = planted_table(routing, time, changes, flows, failures, usual, misreads, loads)
    return Trial(
        nc.build_routing(backbone.topology, counters),
        pd.DataFrame(np.where(gaps, np.nan, readings).T, time, list(counters)),
        backbone.flows,
        pd.DataFrame(flows.T, time, backbone.flows.columns),
        planted[planted["start"] >= time[0] + FIRST_DAY].reset_index(drop=True),
    )
