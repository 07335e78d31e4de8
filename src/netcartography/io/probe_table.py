"""Probes from a table with a row for each, and what every source of probes hands over."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
import pyarrow as pa

from netcartography.errors import InputError
from netcartography.findings import Finding
from netcartography.io import roles
from netcartography.io.local_times import to_utc
from netcartography.io.numbers import Numbers
from netcartography.io.options import LoadOptions
from netcartography.io.probe_options import DelayOptions
from netcartography.io.probe_units import checked_unit, read_delays, split_delay_unit
from netcartography.io.table import Fault, Table, column_key
from netcartography.io.times import parse_times, time_zone
from netcartography.numerics.arrays import Bools, Floats, Ints
from netcartography.units import some_names

SOURCE = ("source", "src", "from", "sender", "origin", "sourcehost", "srchost")
TARGET = ("target", "dst", "to", "destination", "dest", "receiver", "targethost", "dsthost")
ROUND_TRIP = ("rtt", "roundtrip", "roundtriptime", "ping", "avgrtt", "rttavg")
DELAY = ("delay", "latency", "owd", "onewaydelay", *ROUND_TRIP)
LOST, SUCCESS = ("lost", "loss", "timeout", "failed"), ("success", "probesuccess", "ok")
_YES, _NO = ("true", "yes", "y", "t", "x", "lost"), ("false", "no", "n", "f", "")


@dataclass(frozen=True, eq=False)
class RawProbes:
    """Times are microseconds in UTC, and a lost probe's delay is NaN. `fault` places an error at a probe.

    `polled` says that each path is probed on a timer of its own, so that no two probes share a time.
    """

    time: Ints
    source: pd.Categorical
    target: pd.Categorical
    delay_ms: Floats
    fault: Fault
    round_trip: bool = True
    polled: bool = True
    findings: list[Finding] = field(default_factory=list)


def is_probes_header(cells: list[str], options: DelayOptions) -> bool:
    sources = (column_key(options.source_column),) if options.source_column else SOURCE
    return any(column_key(cell) in sources for cell in cells)


def table_probes(table: Table, options: DelayOptions, general: LoadOptions) -> RawProbes:
    if not len(table):
        raise InputError("the table has no rows. Export it again.")
    bare = replace(table, header=[split_delay_unit(name)[0] for name in table.header])
    if sum(column_key(name) == "delay" for name in bare.header) > 1 and not options.delay_column:
        raise InputError("the delays mix units: several columns hold them. Keep one, or give --delay-column.")
    time = _column(table, "time", general.time_column, roles.TIME)
    source = _column(table, "source", options.source_column, SOURCE)
    target = _column(table, "target", options.target_column, TARGET)
    delay = _column(table if options.delay_column else bare, "delay", options.delay_column, DELAY)
    ends, findings = [_names(table, column) for column in (source, target)], []

    stamps = parse_times(table.columns[time], table.faults_in(time), general.date_order)
    zone = time_zone(general.timezone) if general.timezone else None
    if zone is None and stamps.local.any():
        message = "The probes' times have no offset, and were taken as UTC. If local, give --timezone."
        findings.append(Finding("note", "timezone_assumed", "", message))
    rows = pd.Series(stamps.time).groupby(ends, observed=True).indices.values() if stamps.local.any() else ()
    clock = to_utc(stamps, zone, list(rows), table.faults_in(time))

    header, cells = table.header[delay], table.columns[delay]
    unit = checked_unit(split_delay_unit(header)[1], options.delay_unit, header)
    unit = _unit_column(table, unit, header)
    delays, stated = read_delays(
        cells, Numbers([cells], table.delimiter, general.decimal), unit, table.faults_in(delay)
    )
    if not stated:
        message = f"Column {header!r} names no unit, and was taken as ms. If it is not, give --delay-unit."
        findings.append(Finding("note", "unit_assumed", "", message))
    delays = np.where(_lost(table), np.nan, delays)
    round_trip = column_key(bare.header[delay]) in ROUND_TRIP

    def fault(row: int, cause: str) -> InputError:
        return InputError(f"{table.row_name(row)}: {cause}")

    return RawProbes(clock, ends[0], ends[1], delays, fault, round_trip, False, findings)


def _column(table: Table, role: str, stated: str | None, usual: tuple[str, ...]) -> int:
    if (found := table.find([column_key(stated)] if stated else usual)) is None:
        wanted, columns = stated or {"delay": "delay_ms"}.get(role, role), some_names(map(repr, table.header), 6)
        raise InputError(f"there is no column {wanted!r}, only {columns}. Name it so, or give --{role}-column.")
    return found


def _names(table: Table, column: int) -> pd.Categorical:
    codes, names = table.categories(column)
    if "" in names:
        raise table.fault(int(np.argmax(codes == names.index(""))), column, "the name is missing. Give it.")
    return pd.Categorical.from_codes(codes, names)


def _unit_column(table: Table, unit: str | None, header: str) -> str | None:
    if (column := table.find(["unit", "units"])) is None:
        return unit
    codes, names = table.categories(column)
    for code, name in enumerate(names):
        said = split_delay_unit(f"delay {name}")[1]
        if name and (said is None or said != (unit := unit or said)):
            cause = f"the delays mix units: this is {name!r}, but {header!r} is otherwise in {unit or 'ms'}."
            raise table.fault(int(np.argmax(codes == code)), column, f"{cause} Write them all in ms.")
    return unit


def _lost(table: Table) -> Bools:
    """From a column that flags the lost probes, or the answered ones. A partial loss is no flag."""
    for aliases, lost_if in ((LOST, True), (SUCCESS, False)):
        if (column := table.find(aliases)) is not None:
            codes, names = replace(table, columns=[table.columns[column].cast(pa.string())]).categories(0)
            numbers = pd.to_numeric(pd.Series(names).str.rstrip("% ").str.replace(",", "."), errors="coerce")
            words = pd.Series(names).str.lower()
            if (odd := numbers.isna() & ~words.isin(_YES + _NO)).any():
                cause = f"{names[odd.argmax()]!r} is neither yes nor no. Write 1 or 0."
                raise table.fault(int(np.argmax(codes == odd.argmax())), column, cause)
            whole = 100 if numbers.max() > 1 or words.str.endswith("%").any() else 1
            lost = words.isin(_YES) | (numbers >= whole) if lost_if else words.isin(_NO[:-1]) | (numbers == 0)
            return lost.to_numpy()[codes]
    return np.zeros(len(table), bool)
