"""The traffic matrix over time, with a range for each estimate."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from netcartography.analysis.faults import Faults, find_faults
from netcartography.analysis.fill import FilledLoads, fill_observations
from netcartography.analysis.observations import Observations, observe
from netcartography.analysis.result import Result
from netcartography.io.output import Outputs
from netcartography.network.topology import Topology
from netcartography.units import counted


@dataclass(frozen=True, kw_only=True, eq=False)
class Demands(Result):
    """`low` and `high` bound a 90% range. `flows` has a row per flow, in the order of the columns."""

    demands: pd.DataFrame
    low: pd.DataFrame
    high: pd.DataFrame
    flows: pd.DataFrame

    def outputs(self) -> Outputs:
        return {"demands": self.demands, "demands_low": self.low, "demands_high": self.high, "flows": self.flows}

    def summary(self) -> dict[str, object]:
        return {"flows": len(self.flows), "well_determined_flows": int(self.flows.well_determined.sum())}

    def describe(self) -> list[str]:
        return [f"Estimated {counted(len(self.flows), 'flow')}."]


def estimate_demands(loads: pd.DataFrame, topology: Topology) -> Demands:
    observations = observe(loads, topology)
    return demands_from_observations(observations, find_faults(observations))


def demands_from_observations(observations: Observations, faults: Faults, filled: FilledLoads | None = None) -> Demands:
    filled = filled or fill_observations(observations, faults)
    loads = filled.loads[list(observations.counters)].to_numpy()
    known = ~np.isnan(loads).any(axis=0)
    routing = observations.routing
    demands, spread = np.zeros((2, len(loads), len(routing.flows)))
    for rows, rerouted in faults.spans:
        matrix, seen = rerouted.matrix.toarray()[known], loads[rows][:, known]
        prior = np.ones(matrix.shape[1])
        for _ in range(50):
            prior *= (seen.mean(axis=0) / np.maximum(matrix @ prior, 1e-9)) @ matrix / np.maximum(matrix.sum(0), 1e-9)
        gain = np.linalg.pinv((matrix * prior) @ matrix.T, hermitian=True) @ (matrix * prior)
        demands[rows] = np.maximum(prior + (seen - matrix @ prior) @ gain, 0)
        spread[rows] = 1.645 * prior * np.sqrt(np.maximum(1 - (gain * matrix).sum(axis=0), 0))
    low, high = np.maximum(demands - spread, 0), demands + spread
    source, target = np.array(routing.topology.nodes)[routing.pairs.T]
    flows = pd.DataFrame(
        {
            "source": source,
            "target": target,
            "mean_bps": demands.mean(axis=0),
            "well_determined": (high - low).mean(axis=0) < 0.5 * demands.mean(axis=0),
        },
        pd.Index(routing.flows, name="flow"),
    )
    return Demands(
        demands=observations.table(demands, routing.flows),
        low=observations.table(low, routing.flows),
        high=observations.table(high, routing.flows),
        flows=flows,
        findings=observations.findings,
        sources=observations.sources,
    )
