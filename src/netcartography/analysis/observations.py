"""A table of loads, checked and laid on a regular grid of times: what every traffic job starts from."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from netcartography.errors import InputError
from netcartography.findings import Finding
from netcartography.io.loads import check_topology, read_loads
from netcartography.io.text import naming
from netcartography.network.dropped import Dropped
from netcartography.network.routing import Routing, build_routing
from netcartography.network.topology import Topology
from netcartography.numerics.arrays import Floats
from netcartography.units import counted


@dataclass(frozen=True, eq=False)
class Observations:
    """`values` has a row per time and a column per counter, and NaN for a lost poll. `time` is UTC, evenly spaced.

    `unit` is `bit/s` or `percent`. `dropped` are the samples that the readers could not use.
    """

    time: pd.DatetimeIndex
    counters: tuple[str, ...]
    values: Floats
    topology: Topology | None
    findings: tuple[Finding, ...] = ()
    sources: tuple[Path, ...] = ()
    unit: str = "bit/s"
    dropped: tuple[Dropped, ...] = ()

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

    def between(self, rows: slice) -> "Observations":
        """The readings alone, in these rows. Routing afresh is slow on a large network, so the part shares it."""
        part = Observations(self.time[rows], self.counters, self.values[rows], self.topology, unit=self.unit)
        vars(part)["routing"] = self.routing
        return part

    def table(self, values: np.ndarray, columns: tuple[str, ...] | None = None) -> pd.DataFrame:
        """Label an array with these times, and by default these counters."""
        return pd.DataFrame(values, self.time, list(self.counters if columns is None else columns), copy=False)


Loads: TypeAlias = pd.DataFrame | Observations


def observe(
    loads: Loads, topology: Topology | None, *, least_samples: int = 2, allow_percent: bool = False
) -> Observations:
    """Check a table of rates as strictly as a file. `least_samples` counts the rows that hold a measurement.

    Observations of this topology pass as they are, so that a caller who observes first can let go of its own table.
    """
    checked = loads if isinstance(loads, Observations) and loads.topology is topology else _from_table(loads, topology)
    with _naming([source for source in checked.sources if not topology or source not in topology.sources]):
        if checked.unit == "percent" and not allow_percent:
            raise InputError(
                "the values are percent of capacity, and this job needs bit/s. Give capacity_bps in the topology."
            )
        if (measured := int((~np.isnan(checked.values)).any(axis=1).sum())) < least_samples:
            causes = [finding.message for finding in checked.findings if finding.severity == "error" and not measured]
            raise InputError(
                f"there is too little history: {counted(measured, 'sample')}, and this job needs {least_samples}. "
                + (causes[0] if causes else "Give a longer period.")
            )
    return checked


def _naming(sources: Sequence[Path]) -> AbstractContextManager[None]:
    return naming(sources[0] if len(sources) == 1 else "The loads")


def _from_table(loads: object, topology: Topology | None) -> Observations:
    if not isinstance(loads, pd.DataFrame):
        raise InputError(f"The loads are a {type(loads).__name__}, not a DataFrame. Read them with read_loads.")
    check_topology(topology)
    sources = tuple(map(Path, loads.attrs.get("sources", ())))
    with _naming(sources):
        # A unit in `attrs` was settled by a reader, or by the caller.
        checked = read_loads(loads, topology, unit=loads.attrs.get("unit"))
    stored = [*loads.attrs.get("findings", ()), *checked.attrs["findings"]]
    findings = [item if isinstance(item, Finding) else Finding(*item) for item in stored]
    same_clock = (
        isinstance(loads.index, pd.DatetimeIndex) and (checked.index.as_unit(loads.index.unit) == checked.index).all()
    )
    return Observations(
        checked.index.as_unit(loads.index.unit) if same_clock else checked.index,
        tuple(checked.columns),
        np.array(checked.to_numpy(), order="C"),
        topology,
        tuple(dict.fromkeys([*((*topology.findings, *topology.islands()) if topology else ()), *findings])),
        (*(topology.sources if topology else ()), *sources),
        checked.attrs["unit"],
        tuple(Dropped(*run) for run in (*loads.attrs.get("dropped", ()), *checked.attrs["dropped"])),
    )
