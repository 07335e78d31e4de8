"""A table of loads, checked and laid on a regular grid of times: what every traffic job starts from."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from netcartography.errors import InputError
from netcartography.findings import Finding
from netcartography.network.routing import Routing, build_routing
from netcartography.network.topology import Topology
from netcartography.numerics.arrays import Floats


@dataclass(frozen=True, eq=False)
class Observations:
    """`values` has a row per time and a column per counter, and NaN for a lost poll. `time` is UTC, evenly spaced."""

    time: pd.DatetimeIndex
    counters: tuple[str, ...]
    values: Floats
    topology: Topology | None
    findings: tuple[Finding, ...] = ()
    sources: tuple[Path, ...] = ()
    unit: str = "bit/s"

    @property
    def step_seconds(self) -> float:
        return (self.time[1] - self.time[0]).total_seconds()

    @property
    def samples_per_day(self) -> float:
        return 86_400 / self.step_seconds

    @cached_property
    def routing(self) -> Routing:
        if self.topology is None:
            raise InputError("This job needs a topology. Give one with --topology.")
        return build_routing(self.topology, self.counters)

    def table(self, values: np.ndarray, columns: tuple[str, ...] | None = None) -> pd.DataFrame:
        """Label an array with these times, and by default these counters."""
        return pd.DataFrame(values, self.time, list(self.counters if columns is None else columns), copy=False)


def observe(
    loads: pd.DataFrame, topology: Topology | None, *, least_samples: int = 2, allow_percent: bool = False
) -> Observations:
    """Check a wide table of rates, indexed by time."""
    if len(loads) < least_samples:
        raise InputError(f"The loads hold {len(loads)} samples, and this job needs {least_samples}. Give more history.")
    return Observations(
        loads.index.rename("time"),
        tuple(loads.columns),
        loads.to_numpy(float, copy=True),
        topology,
        (*(topology.findings if topology else ()), *loads.attrs.get("findings", ())),
        (*(topology.sources if topology else ()), *loads.attrs.get("sources", ())),
        loads.attrs.get("unit", "bit/s"),
    )
