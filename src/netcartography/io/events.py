"""Event logs, `cascade,node,time`, and susceptibilities, `cascade,node,value`."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import astuple, dataclass
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from netcartography.errors import InputError
from netcartography.io import roles
from netcartography.io.date_spellings import DateOrder, spelled_times
from netcartography.io.delimited import parse_csv
from netcartography.io.in_memory import Tabular, file_or_frame
from netcartography.io.local_times import Stamps, to_utc
from netcartography.io.numbers import Decimal, Numbers, try_cast
from netcartography.io.options import LoadOptions
from netcartography.io.reading import Reading
from netcartography.io.table import Fault, Table, column_key, frame_table, is_parquet, is_text, read_parquet
from netcartography.io.text import naming, read_utf8
from netcartography.io.times import parse_times, time_zone
from netcartography.network import limits
from netcartography.numerics.arrays import Floats
from netcartography.units import some_names

MOST_EVENTS = 5_000_000
ALIASES = {
    "cascade": ("cascade", "cascadeid", "contagion", "incident", "incidentid", "meme", "story", "policy", "topic"),
    "node": ("node", "nodeid", "router", "device", "hostname", "host", "user", "userid", "site", "state", "country"),
    "time": (*roles.TIME, "year"),
    "value": ("value", "susceptibility"),
}
_SPELLED_DATE = r"\d[-/:T]\d|^\d\d?\.\d\d?\.\d\d|^\d{4}\.\d\d?\.\d|[A-Za-z]{3}.*\d\d"
_COMPACT_DATE = r"^(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d$|^20\d\d(0[1-9]|1[0-2])[0-3]\d(\d{4}|\d{6})$"


@dataclass(frozen=True, kw_only=True)
class _Options(LoadOptions):
    cascade_column: str | None = None
    node_column: str | None = None


def read_events(
    source: Tabular,
    *,
    cascade_column: str | None = None,
    node_column: str | None = None,
    time_column: str | None = None,
    timezone: str | None = None,
    date_order: DateOrder | None = None,
    decimal: Decimal | None = None,
) -> pd.DataFrame:
    """The columns `cascade` (if the log has one), `node` and `time`, from CSV, Parquet, a DataFrame or such rows.

    Names stay text. Times stay numbers, or are dates in UTC. `attrs` hold the `findings` and the `sources`.
    """
    columns = {"cascade_column": cascade_column, "node_column": node_column, "time_column": time_column}
    options = _Options(timezone=timezone, date_order=date_order, decimal=decimal, **columns)  # type: ignore[arg-type]
    reading, source = Reading(options), file_or_frame(source, "events", ("cascade", "node", "time"))
    with _opened(source, [name for name in columns.values() if name]) as table:
        limits.refuse_above(MOST_EVENTS, len(table), "events", "Take a shorter part of the log.")
        found = _columns(table, reading, ("time", "node", "cascade"), optional="cascade")
        events = pd.DataFrame({role: _names(table, found[role]) for role in ("cascade", "node") if role in found})
        events["time"] = _times(table, found["time"], reading)
    return _with_origin(events, source, reading)


def read_susceptibility(source: Tabular, *, decimal: Decimal | None = None) -> pd.DataFrame:
    """The columns `cascade`, `node` and `value`, with each cell once. An empty value counts as 1."""
    reading = Reading(_Options(decimal=decimal))
    source = file_or_frame(source, "susceptibility", ("cascade", "node", "value"))
    with _opened(source) as table:
        found = _columns(table, reading, ("cascade", "node", "value"))
        cells = pd.DataFrame({role: _names(table, found[role]) for role in ("cascade", "node")})
        cells["value"] = values = _numbers(table, found["value"], decimal)
        table.refuse(found["value"], (values < 0) | np.isinf(values), "is no susceptibility. Give zero or more.")
        cells = cells.dropna().drop_duplicates()
        again = np.isin(np.arange(len(table)), cells.index[cells.duplicated(["cascade", "node"])])
        table.refuse(found["value"], again, "differs from an earlier value for that cascade and node. Keep one.")
    return _with_origin(cells.reset_index(drop=True), source, reading)


@contextmanager
def _opened(source: str | PathLike[str] | pd.DataFrame, stated: Sequence[str] = ()) -> Iterator[Table]:
    known = {*map(column_key, stated), *(alias for aliases in ALIASES.values() for alias in aliases)}
    if isinstance(source, pd.DataFrame):
        yield frame_table(source)
        return
    with naming(path := Path(source)):
        if is_parquet(path):
            yield read_parquet(path)
        else:
            yield parse_csv(read_utf8(path), lambda cells: not known.isdisjoint(map(column_key, cells)))


def _with_origin(frame: pd.DataFrame, source: str | PathLike[str] | pd.DataFrame, reading: Reading) -> pd.DataFrame:
    """Findings are stored as tuples, since pandas saves `attrs` with a Parquet file as JSON."""
    origin: Mapping = source.attrs if isinstance(source, pd.DataFrame) else {"sources": [str(Path(source).absolute())]}
    findings = dict.fromkeys([*map(tuple, origin.get("findings", ())), *map(astuple, reading.findings)])
    frame.attrs = {"findings": tuple(findings), "sources": tuple(origin.get("sources", ()))}
    return frame


def _columns(table: Table, reading: Reading, wanted: Sequence[str], optional: str = "") -> dict[str, int]:
    """A column has a usual name, or else is the only one left whose name holds such a word, as `adopt_year` does."""
    found: dict[str, int] = {}
    for role in wanted:
        if (column := reading.find(table, role, ALIASES[role], list(found.values()))) is not None:
            if column in found.values():
                raise InputError(f"column {table.header[column]!r} cannot be the {role} too. Name another.")
            found[role] = column
    for role in (role for role in wanted if role not in found):
        words = tuple(alias for alias in ALIASES[role] if len(alias) > 3)
        keys = {number: column_key(name) for number, name in enumerate(table.header) if number not in found.values()}
        like = [number for number, key in keys.items() if key.startswith(words) or key.endswith(words)]
        if len(like) == 1:
            found[role] = like[0]
            reading.note("column_assumed", f"Column {table.header[like[0]]!r} was taken as the {role}.")
        elif role != optional:
            mend = "Name it in a header row" + ("." if "value" in wanted else f", or give --{role}-column.")
            raise InputError(f"there is no column {role!r}, only {some_names(map(repr, table.header), 6)}. {mend}")
    return found


def _names(table: Table, column: int) -> pd.Categorical:
    codes, names = table.categories(column)
    if "" in names:
        raise table.fault(
            int((codes == names.index("")).argmax()), column, "the name is missing. Give it, or remove the row."
        )
    return pd.Categorical.from_codes(codes, names)


def _numbers(table: Table, column: int, decimal: Decimal | None) -> Floats:
    cells = table.columns[column]
    return Numbers([cells], table.delimiter, decimal).floats(cells, table.faults_in(column))


def _times(table: Table, column: int, reading: Reading) -> Floats | pd.DatetimeIndex:
    cells = table.columns[column]
    if pa.types.is_duration(cells.type):
        times = cells.to_pandas().dt.total_seconds().to_numpy()
    elif pa.types.is_temporal(cells.type):
        return _dates(table, column, cells, reading)
    elif _are_dates(texts := pc.utf8_trim_whitespace(cells.cast(pa.string()))):
        return _dates(table, column, _in_iso_form(texts), reading)
    else:
        times = _numbers(table, column, reading.options.decimal)
    if (unknown := ~(np.abs(times) < 1e30)).any():
        cause = "the time is missing, or has no end. Give it, or remove the row if the node was not reached."
        raise table.fault(int(unknown.argmax()), column, cause)
    return times


def _are_dates(texts: pa.Array) -> bool:
    first = texts.drop_null()[:100]
    spelled = pc.match_substring_regex(first, _SPELLED_DATE).to_pylist()
    return 2 * sum(spelled) > len(first) or bool(pc.all(pc.match_substring_regex(texts, _COMPACT_DATE)).as_py())


def _in_iso_form(texts: pa.Array) -> pa.Array:
    """For 19991231, and for a month such as 1999-12, which stands for its first day."""
    days = pc.replace_substring_regex(texts, r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3")
    return pc.replace_substring_regex(days, r"^(\d{4}-\d\d)$", r"\1-01")


def _stamps(cells: pa.Array, fault: Fault, order: DateOrder | None) -> Stamps:
    """Unlike traffic, adoptions may date from before 1970, which `parse_times` refuses."""
    if not cells.null_count:
        for zone in ("UTC", None) if is_text(cells) else (getattr(cells.type, "tz", None),):
            if (plain := try_cast(cells, pa.timestamp("us", zone))) is not None:
                return Stamps(plain.cast(pa.int64()).to_numpy(), np.full(len(plain), zone is None))
        if is_text(cells) and not pc.any(pc.match_substring_regex(cells, r"^\d{8}")).as_py():
            return spelled_times(cells, fault, order)
    return parse_times(cells, fault, order)


def _dates(table: Table, column: int, cells: pa.Array, reading: Reading) -> pd.DatetimeIndex:
    fault, options = table.faults_in(column), reading.options
    stamps = _stamps(cells, fault, options.date_order)
    zone = time_zone(options.timezone) if options.timezone else None
    # Events share their times, and a tie must not pass for the hour that comes twice when summer time ends.
    new = np.concatenate([[True], (np.diff(stamps.time) != 0) | np.diff(stamps.local)])
    rows = np.flatnonzero(new)
    distinct = Stamps(stamps.time[new], stamps.local[new])
    utc = to_utc(distinct, zone, [np.arange(len(rows))] if zone else [], lambda row, cause: fault(rows[row], cause))
    return pd.DatetimeIndex(utc[np.cumsum(new) - 1].view("datetime64[us]"), tz="UTC")
