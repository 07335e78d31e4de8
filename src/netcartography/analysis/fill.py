"""Complete link loads, with a range for each estimate."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import compress
from typing import Literal, get_args

import numpy as np
import pandas as pd
from scipy import sparse

from netcartography import methods
from netcartography.analysis.faults import Faults, find_faults
from netcartography.analysis.observations import Loads, Observations, observe
from netcartography.analysis.reroutes import Routings, routings_in_force
from netcartography.analysis.result import Result
from netcartography.analysis.usual_day import with_usual_day
from netcartography.analysis.windows import Sweep
from netcartography.distributed.options import USUAL_WINDOWS, Windows
from netcartography.distributed.shelf import Arrays
from netcartography.errors import InputError
from netcartography.findings import Finding
from netcartography.io.output import Outputs
from netcartography.methods.filling.held_out import Completion, complete_with_ranges
from netcartography.methods.filling.rerouting import complete_under_routings
from netcartography.methods.filling.smoother import complete_with_smoother
from netcartography.methods.interpolation import complete_with_interpolation
from netcartography.network.topology import Topology
from netcartography.numerics.arrays import Bools, Floats, Ints
from netcartography.numerics.paged import row_blocks
from netcartography.units import counted

FillMethod = Literal["smoother", "interpolation", "dictionary", "wavelets", "entropy"]
QUANTILES = {"loads": 0.5, "low": 0.05, "high": 0.95}
NAMES_SHOWN = 5


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class FilledLoads(Result):
    """`low` and `high` bound a 90% range, and equal `loads` where it was `measured`.

    `held_out_error` is Σ|error| / Σ load on `held_out_samples` readings that were hidden in gaps like the real ones,
    and NaN if there were no gaps to imitate.
    """

    tables = "loads", "low", "high", "measured"
    loads: pd.DataFrame
    low: pd.DataFrame
    high: pd.DataFrame
    measured: pd.DataFrame
    method: FillMethod = "smoother"
    held_out_samples: int = 0
    held_out_error: float = math.nan

    @cached_property
    def empty(self) -> Ints:
        """How many samples of each counter were left empty."""
        return _empty_samples(self.loads.to_numpy())

    @property
    def filled_samples(self) -> int:
        return int(self.loads.size - np.count_nonzero(self.measured) - self.empty.sum())

    def outputs(self) -> Outputs:
        measured = self.measured.astype(np.int8)
        return {"loads": self.loads, "loads_low": self.low, "loads_high": self.high, "measured": measured}

    def summary(self) -> dict[str, object]:
        return {
            "fill_method": self.method,
            "filled_samples": self.filled_samples,
            "empty_samples": int(self.empty.sum()),
            "held_out_samples": self.held_out_samples,
            "held_out_error": None if math.isnan(self.held_out_error) else self.held_out_error,
        }

    def describe(self) -> list[str]:
        if not self.filled_samples:
            return ["No sample was filled." if self.empty.any() else "No sample was missing."]
        share, counters = self.filled_samples / self.loads.size, counted(self.loads.shape[1], "counter")
        line = f"Filled {counted(self.filled_samples, 'sample')} ({share:.1%}) of {counters}."
        if not math.isnan(self.held_out_error):
            line += f" On {counted(self.held_out_samples, 'held-out reading')} the error was {self.held_out_error:.1%}."
        return [line]


def fill(
    loads: Loads,
    topology: Topology | None = None,
    *,
    method: FillMethod = "smoother",
    windows: Windows = USUAL_WINDOWS,
) -> FilledLoads:
    """Estimate every lost poll, and every counter that was never polled but that the routing determines."""
    observations = observe(loads, topology, allow_percent=True)
    with Sweep(observations, windows) as sweep:
        return fill_observations(observations, find_faults(observations), sweep, method=method, keep_misreads=True)


def fill_observations(
    observations: Observations,
    faults: Faults,
    sweep: Sweep,
    *,
    method: FillMethod = "smoother",
    keep_misreads: bool = False,
) -> FilledLoads:
    """The observations' counters come first in the result. Misread samples teach nothing, even where they are kept."""
    if method not in get_args(FillMethod):
        raise InputError(f"There is no fill method {method!r}. Choose from {', '.join(get_args(FillMethod))}.")
    topology = observations.topology if faults.spans else None
    absent = _absent_counters(topology, observations.counters) if topology else ()
    counters, padding = observations.counters + absent, ((0, 0), (0, len(absent)))
    routings = routings_in_force(faults, counters) if topology else None
    measured, misread = np.pad(~np.isnan(observations.values), padding), np.pad(faults.misread, padding)
    if not keep_misreads:
        measured &= ~misread
    misread &= measured

    windows = sweep.rows()
    horizon = sweep.reach // 4 if len(windows) > 1 else len(measured)

    def task(rows: slice) -> partial:
        values = np.where(measured[rows], np.pad(observations.values[rows], padding), np.nan)
        routed = (routings.between(rows), observations.routing.pairs) if routings else None
        return partial(fill_window, values, misread[rows], routed, method, observations.samples_per_day, horizon)

    results = sweep.run(map(task, windows))
    # Edge counters are optional, so one that is absent and undetermined is not missed.
    optional = set(absent) & set(topology.labels[len(topology.links) :]) if topology else set()
    kept = np.array([name not in optional for name in counters]) | (sum(each["empty"] for each in results) == 0)
    names = tuple(name for name, keep in zip(counters, kept, strict=True) if keep)
    tables = {name: sweep.table(block[:, kept] for block in sweep.blended(results, name)) for name in QUANTILES}
    polled = (measured & ~misread).any(axis=0)[kept]
    silent = (_empty_samples(tables["loads"]) > 0) & polled & (len(windows) > 1)
    if silent.any():
        like = observations.time.hour.to_numpy(), routings.routed_by if routings else np.zeros(len(measured), int)
        tables = {name: sweep.table(with_usual_day(tables[name], QUANTILES[name], *like, polled)) for name in tables}
    loads, low, high = (observations.table(table, names) for table in tables.values())
    held_out, errors = np.array([each["held_out"] for each in results]).T
    filled = FilledLoads(
        loads=loads,
        low=low,
        high=high,
        measured=observations.table(measured[:, kept], names),
        method=method,
        held_out_samples=int(held_out.sum()),
        held_out_error=float(np.nansum(held_out * errors) / held_out.sum()) if held_out.any() else math.nan,
        sources=observations.sources,
    )
    wrong = observations.table(misread[:, kept], names)
    own = _findings(filled, wrong, list(compress(names, silent)), routed=topology is not None)
    return replace(filled, findings=(*observations.findings, *own))


def fill_window(
    values: Floats,
    misread: Bools,
    routed: tuple[Routings, Ints] | None,
    method: FillMethod,
    per_day: float,
    horizon: int,
) -> Arrays:
    """`routed` holds the routings, and the two ends of each flow.

    A window that cannot see across an outage knows less than the whole history does. So it says nothing of the samples
    more than `horizon` before its first reading or after its last.
    """
    measured = ~np.isnan(values)
    trusted = np.where(misread & (measured & ~misread).any(axis=0), np.nan, values)
    if not measured.any():
        completion = Completion(values, values, values, 0, math.nan)
    elif routed:
        routings, pairs = routed
        completion = complete_under_routings(trusted, *routings, pairs, partial(_complete, method, per_day, pairs))
    else:
        completion = _complete(method, per_day, None, trusted, None, None)
    read, rows = np.flatnonzero(measured.any(axis=1)), np.arange(len(values))[:, None]
    beyond = (rows < read.min(initial=len(rows)) - horizon) | (rows > read.max(initial=0) + horizon)
    tables = {table: np.where(measured | beyond, values, getattr(completion, table)) for table in QUANTILES}
    held_out = np.array([completion.held_out, completion.held_out_error])
    return tables | {"empty": (np.isnan(tables["loads"]) & ~beyond).sum(axis=0), "held_out": held_out}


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


def _empty_samples(table: Floats) -> Ints:
    return np.sum([np.isnan(block).sum(axis=0) for block in row_blocks(table)], axis=0)


def _absent_counters(topology: Topology, counters: Sequence[str]) -> tuple[str, ...]:
    watched = {element for counter in counters for element in topology.counters[counter]}
    return tuple(label for element, label in enumerate(topology.labels) if element not in watched)


def _findings(filled: FilledLoads, misread: pd.DataFrame, silent: Sequence[str], *, routed: bool) -> Iterator[Finding]:
    counters = filled.loads.columns
    if len(empty := counters[filled.empty > 0]):
        cause = "the other counters do not determine" if routed else "no routing in bit/s ties to the others"
        message = f"Left empty: {counted(len(empty), 'counter')} with no reading, which {cause}: {_listed(empty)}."
        yield Finding("warning", "undetermined", empty[0] if len(empty) == 1 else "", message)
    if len(implied := counters[~filled.measured.any() & (filled.empty == 0)]):
        message = (
            f"Worked out from the routing: {counted(len(implied), 'counter')} with no reading: {_listed(implied)}."
        )
        yield Finding("note", "implied", implied[0] if len(implied) == 1 else "", message)
    if silent:
        message = (
            f"Filled with what is usual for the hour: {counted(len(silent), 'counter')} during a long silence: "
            f"{_listed(silent)}."
        )
        yield Finding("warning", "usual_day", silent[0] if len(silent) == 1 else "", message)
    for counter in misread.columns[misread.any()]:
        times = misread.index[misread[counter]]
        message = (
            f"{counter} has {counted(len(times), 'sample')} that the other counters contradict, the first at "
            f"{times[0]:%Y-%m-%d %H:%M} UTC. Such samples are kept as read, and no estimate rests on them."
        )
        yield Finding("warning", "misread", counter, message)


def _listed(names: Sequence[str]) -> str:
    return ", ".join(names[:NAMES_SHOWN]) + f" and {len(names) - NAMES_SHOWN} more" * (len(names) > NAMES_SHOWN)
