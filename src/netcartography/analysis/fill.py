"""Complete link loads, with a range for each estimate."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal, get_args

import numpy as np
import pandas as pd
from scipy import sparse

from netcartography import methods
from netcartography.analysis.faults import Faults, find_faults
from netcartography.analysis.observations import Observations, observe
from netcartography.analysis.reroutes import routings_in_force
from netcartography.analysis.result import Result
from netcartography.errors import InputError
from netcartography.findings import Finding
from netcartography.io.output import Outputs
from netcartography.methods.filling.held_out import Completion, complete_with_ranges
from netcartography.methods.filling.rerouting import complete_under_routings
from netcartography.methods.filling.smoother import complete_with_smoother
from netcartography.methods.interpolation import complete_with_interpolation
from netcartography.network.topology import Topology
from netcartography.numerics.arrays import Bools, Floats, Ints
from netcartography.units import counted

FillMethod = Literal["smoother", "interpolation", "dictionary", "wavelets", "entropy"]
NAMES_SHOWN = 5


@dataclass(frozen=True, kw_only=True, eq=False)
class FilledLoads(Result):
    """`low` and `high` bound a 90% range, and equal `loads` where it was `measured`.

    `held_out_error` is Σ|error| / Σ load on `held_out_samples` readings that were hidden in gaps like the real ones,
    and NaN if there were no gaps to imitate.
    """

    loads: pd.DataFrame
    low: pd.DataFrame
    high: pd.DataFrame
    measured: pd.DataFrame
    method: FillMethod = "smoother"
    held_out_samples: int = 0
    held_out_error: float = math.nan

    @property
    def filled_samples(self) -> int:
        return int((~self.measured & self.loads.notna()).to_numpy().sum())

    def outputs(self) -> Outputs:
        measured = self.measured.astype(np.int8)
        return {"loads": self.loads, "loads_low": self.low, "loads_high": self.high, "measured": measured}

    def summary(self) -> dict[str, object]:
        return {
            "fill_method": self.method,
            "filled_samples": self.filled_samples,
            "empty_samples": int(self.loads.isna().to_numpy().sum()),
            "held_out_samples": self.held_out_samples,
            "held_out_error": None if math.isnan(self.held_out_error) else self.held_out_error,
        }

    def describe(self) -> list[str]:
        if not self.filled_samples:
            return ["No sample was filled." if self.loads.isna().to_numpy().any() else "No sample was missing."]
        share, counters = self.filled_samples / self.loads.size, counted(self.loads.shape[1], "counter")
        line = f"Filled {counted(self.filled_samples, 'sample')} ({share:.1%}) of {counters}."
        if not math.isnan(self.held_out_error):
            line += f" On {counted(self.held_out_samples, 'held-out reading')} the error was {self.held_out_error:.1%}."
        return [line]


def fill(loads: pd.DataFrame, topology: Topology | None = None, *, method: FillMethod = "smoother") -> FilledLoads:
    """Estimate every lost poll, and every counter that was never polled but that the routing determines."""
    observations = observe(loads, topology, allow_percent=True)
    return fill_observations(observations, find_faults(observations), method=method)


def fill_observations(observations: Observations, faults: Faults, *, method: FillMethod = "smoother") -> FilledLoads:
    """The observations' counters come first in the result. Misread samples keep their values, but teach nothing."""
    if method not in get_args(FillMethod):
        raise InputError(f"There is no fill method {method!r}. Choose from {', '.join(get_args(FillMethod))}.")
    topology = observations.topology if faults.spans else None
    absent = _absent_counters(topology, observations.counters) if topology else ()
    counters, padding = observations.counters + absent, ((0, 0), (0, len(absent)))
    values = np.pad(observations.values, padding, constant_values=np.nan)
    measured = ~np.isnan(values)
    misread = np.pad(faults.misread, padding) & measured
    trusted = np.where(misread & (measured & ~misread).any(axis=0), np.nan, values)

    if topology:
        pairs = observations.routing.pairs
        completion = complete_under_routings(
            trusted,
            *routings_in_force(faults, counters),
            pairs,
            partial(_complete, method, observations.samples_per_day, pairs),
        )
    else:
        completion = _complete(method, observations.samples_per_day, None, trusted, None, None)

    tables = [np.where(measured, values, part) for part in (completion.loads, completion.low, completion.high)]
    # Edge counters are optional, so one that is absent and undetermined is not missed.
    optional = set(absent) & set(topology.labels[len(topology.links) :]) if topology else set()
    kept = np.array([name not in optional for name in counters]) | ~np.isnan(tables[0]).any(axis=0)
    names = tuple(name for name, keep in zip(counters, kept, strict=True) if keep)
    loads, low, high, seen, wrong = (observations.table(part[:, kept], names) for part in (*tables, measured, misread))
    return FilledLoads(
        loads=loads,
        low=low,
        high=high,
        measured=seen,
        method=method,
        held_out_samples=completion.held_out,
        held_out_error=completion.held_out_error,
        findings=(*observations.findings, *_findings(loads, seen, wrong, routed=topology is not None)),
        sources=observations.sources,
    )


def _complete(
    method: FillMethod,
    per_day: float,
    pairs: Ints | None,
    data: Floats,
    routing: sparse.csc_array | None,
    gaps: Bools | None,
) -> Completion:
    if method == "smoother":
        return complete_with_smoother(data, routing, samples_per_day=per_day, gaps=gaps)
    without_ranges = {
        "interpolation": complete_with_interpolation,
        "dictionary": lambda part: methods.complete_with_dictionary(part, routing),
        "wavelets": lambda part: methods.complete_with_wavelets(part, routing),
        "entropy": lambda part: methods.complete_with_entropy(part, routing, pairs),
    }
    return complete_with_ranges(data, without_ranges[method], gaps)


def _absent_counters(topology: Topology, counters: Sequence[str]) -> tuple[str, ...]:
    watched = {element for counter in counters for element in topology.counters[counter]}
    return tuple(label for element, label in enumerate(topology.labels) if element not in watched)


def _findings(loads: pd.DataFrame, measured: pd.DataFrame, misread: pd.DataFrame, *, routed: bool) -> Iterator[Finding]:
    if len(empty := loads.columns[loads.isna().any()]):
        cause = "the other counters do not determine" if routed else "no routing in bit/s ties to the others"
        message = f"Left empty: {counted(len(empty), 'counter')} with no reading, which {cause}: {_listed(empty)}."
        yield Finding("warning", "undetermined", empty[0] if len(empty) == 1 else "", message)
    if len(implied := loads.columns[~measured.any() & loads.notna().all()]):
        message = (
            f"Worked out from the routing: {counted(len(implied), 'counter')} with no reading: {_listed(implied)}."
        )
        yield Finding("note", "implied", implied[0] if len(implied) == 1 else "", message)
    for counter in misread.columns[misread.any()]:
        times = misread.index[misread[counter]]
        message = (
            f"{counter} has {counted(len(times), 'sample')} that the other counters contradict, the first at "
            f"{times[0]:%Y-%m-%d %H:%M} UTC. Such samples are kept as read, and no estimate rests on them."
        )
        yield Finding("warning", "misread", counter, message)


def _listed(names: pd.Index) -> str:
    return ", ".join(names[:NAMES_SHOWN]) + f" and {len(names) - NAMES_SHOWN} more" * (len(names) > NAMES_SHOWN)
