"""Reading link loads, wherever they are kept."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import astuple, replace
from functools import partial
from os import PathLike, fspath
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from netcartography.errors import InputError
from netcartography.findings import Severity
from netcartography.io.delimited import parse_csv
from netcartography.io.influx import annotated_tables, is_annotated, unpack_tags
from netcartography.io.layouts import column_types, is_loads_header, table_series
from netcartography.io.options import LoadOptions
from netcartography.io.reading import Reading
from netcartography.io.source import Source, period
from netcartography.io.table import Table, frame_table, is_parquet, read_parquet, release_memory
from netcartography.io.text import as_utf8, first_piece, naming, pieces
from netcartography.io.times import parse_duration
from netcartography.network import limits
from netcartography.network.assembly import assemble
from netcartography.network.names import Names
from netcartography.network.series import Series
from netcartography.network.topology import Topology
from netcartography.numerics.arrays import Floats


class StoredFinding(NamedTuple):
    """A `Finding` in a form that JSON takes, since pandas saves `attrs` with a Parquet file."""

    severity: Severity
    kind: str
    subject: str
    message: str


class _Records(tuple):
    """Never changes, so it is spared the deep copy that pandas makes of `attrs` at every operation."""

    def __deepcopy__(self, memo: object) -> "_Records":
        return self


def read_loads(
    source: str | PathLike[str] | pd.DataFrame, topology: Topology | None = None, **options: Any
) -> pd.DataFrame:
    """Rates in bit/s on a regular grid of UTC times, with a column per counter and NaN for a lost poll.

    `source` is a table in a file or in memory, an RRD file or a folder of them, or the URL of a Prometheus server.
    `options` are those of the command line; see `LoadOptions`. The result's `attrs` hold the `findings`, the
    samples that were `dropped`, the `sources` that were read, and the `unit`, which is `bit/s` or `percent`.
    """
    chosen = LoadOptions(**options)
    check_topology(topology)
    if chosen.counters and chosen.unit:
        raise InputError(
            "--counters says that the values are cumulative octets, and --unit that they are rates. Give one."
        )
    names = Names(topology) if topology else None
    if isinstance(source, pd.DataFrame):
        return _frame(_from_tables([frame_table(source)], chosen, names), topology, chosen, source)
    if "://" in fspath(source):
        from netcartography.io.prometheus import fetch_prometheus
        from netcartography.io.prometheus_client import Client

        with Client(fspath(source), chosen) as client, naming(client.address):
            return _frame(fetch_prometheus(client, chosen, names), topology, chosen)
    path = Path(source)
    # Not repeated in the message, since an address may hold a password.
    if re.match(r"([^/:]*:.*@[\w.-]+|[\w.-]+:\d+)(:\d+)?([/?]|$)", fspath(source)) and not os.path.lexists(path):
        raise InputError("--loads names no file. If it is a Prometheus server, start it with http:// or https://.")
    with naming(path):
        if path.is_dir() or path.suffix.lower() == ".rrd":
            from netcartography.io.rrd import read_rrd

            return _frame(read_rrd(path, chosen, names), topology, chosen)
        loads = _frame(replace(_from_tables(_tables(path, chosen), chosen, names), files=(path,)), topology, chosen)
    release_memory()
    return loads


def check_topology(topology: Topology | None) -> None:
    if isinstance(topology, Topology):
        limits.check_topology(len(topology.nodes), len(topology.links))
    elif topology is not None:
        raise InputError(f"The topology is a {type(topology).__name__}, not a Topology. Read it with read_topology.")


def _tables(path: Path, options: LoadOptions) -> list[Table]:
    if is_parquet(path):
        return [read_parquet(path)]
    if is_annotated(first_piece(data := as_utf8(path))):
        return annotated_tables(b"".join(pieces(data)))
    is_header, types = partial(is_loads_header, options=options), partial(column_types, options=options)
    return [unpack_tags(parse_csv(data, is_header, column_types=types))]


def _from_tables(tables: Iterable[Table], options: LoadOptions, names: Names | None) -> Source:
    reading = Reading(options, names)
    series = [item for table in tables for item in table_series(table, reading)]
    if not series:
        raise InputError("there are no samples of traffic. Check the export, or give --in-column and --out-column.")
    return Source(_crop(series, options), reading.findings, reading.stated, options.stamped == "end")


def _crop(series: Sequence[Series], options: LoadOptions) -> Sequence[Series]:
    if not options.since and not options.until:
        return series
    since, until = period(options, now=max(int(item.time[-1]) for item in series) + 1)
    # A count at the very end closes the last interval, but a rate there opens another.
    spans = {id(item.time): slice(*np.searchsorted(item.time, [since, until + item.cumulative])) for item in series}
    clocks = {id(item.time): item.time[spans[id(item.time)]] for item in series}
    return [replace(item, time=clocks[id(item.time)], values=item.values[spans[id(item.time)]]) for item in series]


def _frame(
    source: Source, topology: Topology | None, options: LoadOptions, given: pd.DataFrame | None = None
) -> pd.DataFrame:
    whole = assemble(
        source.series,
        topology,
        step=parse_duration(str(options.step), "--step") if options.step else source.step,
        stamped_at_end=source.stamped_at_end,
        known_rates=source.known_rates,
        skip_unknown=options.skip_unknown,
    )
    time = pd.DatetimeIndex(whole.grid.edges[:-1].view("datetime64[us]"), tz="UTC", name="time")
    if given is not None and _are_columns_of(given, list(whole.loads.values())):
        loads = given.set_axis(time).set_axis(list(whole.loads), axis="columns")
    else:
        loads = pd.DataFrame(np.array(list(whole.loads.values())).T, time, list(whole.loads), copy=False)
    findings = dict.fromkeys([*source.findings, *whole.findings])
    loads.attrs = {
        "findings": _Records(StoredFinding(*astuple(finding)) for finding in findings),
        "dropped": _Records(whole.dropped),
        "sources": tuple(str(file.absolute()) for file in source.files),
        "unit": "percent" if whole.percent else "bit/s",
    }
    return loads


def _are_columns_of(frame: pd.DataFrame, columns: Sequence[Floats]) -> bool:
    """Whether nothing needed mending, so that the result can share the table's memory until one of them is changed."""
    return frame.shape == (len(columns[0]), len(columns)) and all(
        cells.dtype == rates.dtype and cells.to_numpy().ctypes.data == rates.ctypes.data
        for (_, cells), rates in zip(frame.items(), columns, strict=True)
    )
