"""Complete link loads, with a range for each estimate."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from netcartography.analysis.faults import Faults, find_faults
from netcartography.analysis.observations import Observations, observe
from netcartography.analysis.result import Result
from netcartography.io.output import Outputs
from netcartography.methods.interpolation import complete_with_interpolation
from netcartography.network.topology import Topology
from netcartography.units import counted


@dataclass(frozen=True, kw_only=True, eq=False)
class FilledLoads(Result):
    """`low` and `high` bound a 90% range, and equal `loads` where it was `measured`."""

    loads: pd.DataFrame
    low: pd.DataFrame
    high: pd.DataFrame
    measured: pd.DataFrame

    def outputs(self) -> Outputs:
        measured = self.measured.astype(np.int8)
        return {"loads": self.loads, "loads_low": self.low, "loads_high": self.high, "measured": measured}

    def summary(self) -> dict[str, object]:
        return {"filled_samples": int((~self.measured & self.loads.notna()).sum(axis=None))}

    def describe(self) -> list[str]:
        return [f"Filled {counted(int((~self.measured & self.loads.notna()).sum(axis=None)), 'sample')}."]


def fill(loads: pd.DataFrame, topology: Topology | None = None) -> FilledLoads:
    observations = observe(loads, topology, allow_percent=True)
    return fill_observations(observations, find_faults(observations))


def fill_observations(observations: Observations, faults: Faults) -> FilledLoads:
    measured = ~np.isnan(observations.values)
    estimate = complete_with_interpolation(np.where(faults.misread, np.nan, observations.values))
    margin = np.where(measured, 0, np.quantile(np.abs(np.diff(estimate, axis=0)), 0.9, axis=0))
    loads = np.where(measured, observations.values, estimate)
    return FilledLoads(
        loads=observations.table(loads),
        low=observations.table(np.maximum(loads - margin, 0)),
        high=observations.table(loads + margin),
        measured=observations.table(measured),
        findings=observations.findings,
        sources=observations.sources,
    )
