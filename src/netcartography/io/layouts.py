"""Telling a table's layout, and reading the two that have a line of values for each counter: wide and transposed."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from netcartography.errors import InputError
from netcartography.io import roles
from netcartography.io.long_layout import long_series
from netcartography.io.numbers import Numbers, is_prose
from netcartography.io.options import LoadOptions
from netcartography.io.rate_units import Unit, parse_unit
from netcartography.io.reading import Reading, Values
from netcartography.io.table import REPEATED_TEXT, Table, column_key, is_text, spelled_out
from netcartography.io.times import looks_like_date, looks_like_time
from netcartography.network import limits
from netcartography.network.names import host_name
from netcartography.network.series import Port, Series
from netcartography.units import some_names


def is_loads_header(cells: list[str], options: LoadOptions) -> bool:
    if _time_runs_across(cells):
        return True
    names = (column_key(options.time_column),) if options.time_column else roles.TIME
    return any(column_key(cell) in names for cell in cells) and not any(map(looks_like_date, cells))


def column_types(header: list[str], options: LoadOptions) -> dict[int, pa.DataType]:
    """Only the columns that must be values are numbers. Any that may hold a name is text, so that 007 is not 7."""
    if options.decimal == "comma":
        return {}
    stated = (options.time_column, options.counter_column, options.device_column, options.port_column)
    naming = {"", *roles.NAMING, *(column_key(name) for name in stated if name)}
    value = pa.uint64() if options.counters else pa.float64()
    if _time_runs_across(header):
        return {number: value for number, name in enumerate(header) if looks_like_time(name)}
    values = {number: value for number, name in enumerate(header) if number and column_key(name) not in naming}
    return values and dict.fromkeys(range(len(header)), REPEATED_TEXT) | values


def _time_runs_across(header: list[str]) -> bool:
    """Whether labels come first, and times after them."""
    timed = [looks_like_time(cell) for cell in header[:12] if cell]
    return sum(timed) > 1 and timed == sorted(timed) and not looks_like_time(header[0])


def table_series(table: Table, reading: Reading) -> list[Series]:
    if not len(table):
        raise InputError("the table has no rows. Export it again.")
    if _time_runs_across(table.header):
        return _transposed(table, reading)
    table, time = _with_time(_with_units(table), reading)
    series = long_series(table, time, reading)
    if series is not None:
        return series
    return _wide(replace(table, columns=list(map(spelled_out, table.columns))), time, reading)


def _with_units(table: Table) -> Table:
    """Move a row of units, just below the header, into the header."""
    if len(table) < 2 or not all(map(is_text, table.columns)):
        return table
    cells = [(column[0].as_py() or "").strip(" ()[]") for column in table.columns]
    units = [cell if parse_unit(cell) else "" for cell in cells]
    if not any(units) or any(re.search(r"\d", cell) for cell in cells):
        return table
    header = [f"{name} ({unit})" if unit else name for name, unit in zip(table.header, units, strict=True)]
    return replace(table, header=header).rows(np.arange(len(table)) > 0)


def _with_time(table: Table, reading: Reading) -> tuple[Table, int]:
    """The column of times, after joining a date and a time of day that stand apart."""
    time = reading.find(table, "time", roles.TIME)
    if time is None:
        unnamed = (number for number, name in enumerate(table.header) if number == 0 or not name)
        time = next((number for number in unnamed if looks_like_time(str(table.columns[number][0].as_py()))), None)
    if time is None or looks_like_time(table.header[time]):
        raise InputError(
            f"no column is named time; they are {some_names(map(repr, table.header), 5)}. "
            "Add a header row with that column, or give --time-column."
        )
    date = table.find(["date"])
    if date is None or date == time or not re.match(r"\s*\d\d?:\d\d", str(table.columns[time][0].as_py())):
        return table, time
    columns = list(table.columns)
    columns[time] = pc.binary_join_element_wise(*(columns[number].cast(pa.string()) for number in (date, time)), " ")
    return replace(table, columns=columns), time


def _port_in_legend(label: str, options: LoadOptions) -> Port | None:
    """Grafana's legend for a Prometheus series is `metric{label="value", ...}`."""
    if not (found := re.fullmatch(r"(\w+)\{(.*)\}", label)) or not (side := roles.direction_of(found[1], options)):
        return None
    labels = {column_key(key): value for key, value in re.findall(r'(\w+)="([^"]*)"', found[2])}
    device, port = (
        next((labels[key] for key in ([column_key(stated)] if stated else usual) if key in labels), "")
        for stated, usual in ((options.device_column, roles.DEVICE), (options.port_column, roles.PORT))
    )
    return Port(host_name(device), port, side) if port else None


def _counter_columns(table: Table, time: int, reading: Reading) -> list[int]:
    """All but the time, remarks, and the row numbers that pandas writes."""
    counters, prose = [], []
    for number, (name, cells) in enumerate(zip(table.header, table.columns, strict=True)):
        if number == time or (not name and list(map(str, cells[:3].to_pylist())) == ["0", "1", "2"][: len(cells)]):
            continue
        if not (reading.names and reading.names.counter(reading.label(name)[0])) and is_prose(cells):
            prose.append(name)
        elif name:
            counters.append(number)
        else:
            raise InputError(f"column {number + 1} has values but no name. Name its counter, or remove it.")
    if prose and len(table) > 1.5 * len(table.columns[time].unique()):
        raise InputError(
            f"times repeat, and column {prose[0]!r} holds names, so the table is long. Say which of "
            f"{some_names(table.header, 8)} is which, with --counter-column and --value-column, "
            "or --device-column, --port-column, --in-column and --out-column."
        )
    if not counters:
        raise InputError("no column beside the time holds numbers. Give a column for each counter.")
    if remarks := [repr(name) for name in prose if column_key(name) != "date"]:
        reading.note("text_columns", f"Left out {some_names(remarks)}, which holds text and is no counter.")
    return counters


def _wide(table: Table, time: int, reading: Reading) -> list[Series]:
    limits.check_counters(len(table.header) - 1)
    counters = _counter_columns(table, time, reading)
    [rows] = reading.times(table.columns[time], [np.arange(len(table))], table.faults_in(time))
    numbers = Numbers([table.columns[number] for number in counters], table.delimiter, reading.options.decimal)
    series = []
    for number in counters:
        label, unit = reading.label(table.header[number])
        known = reading.names is not None and label in reading.names.topology.counters
        port = None if known else _port_in_legend(label, reading.options)
        values = reading.values(numbers, table.columns[number], table.faults_in(number), unit)
        origin = label if port else f"column {number + 1}"
        series.append(reading.series(values, rows, port or label, origin, "" if known else label))
    return series


def _transposed(table: Table, reading: Reading) -> list[Series]:
    limits.check_counters(height := len(table))
    first = next(number for number, name in enumerate(table.header) if looks_like_time(name))

    def in_header(step: int, cause: str) -> InputError:
        return InputError(f"the header, column {first + step + 1}: {cause}")

    def in_body(cell: int, cause: str) -> InputError:
        return table.fault(cell % height, first + cell // height, cause)

    cells = table.columns[first:]
    [steps] = reading.times(pa.array(table.header[first:]), [np.arange(len(cells))], in_header)
    alike = len({column.type for column in cells}) == 1
    stacked = pa.concat_arrays(cells if alike else [column.cast(pa.string()) for column in cells])
    numbers = Numbers([stacked], table.delimiter, reading.options.decimal)
    by_unit: dict[Unit | None, Values] = {}
    series = []
    for row, words in enumerate(zip(*map(table.texts, range(first)), strict=True)):
        label, unit = reading.label(" ".join(filter(None, words)))
        if not label:
            raise table.fault(row, 0, "the row has no label. Name its counter, or remove it.")
        if unit not in by_unit:
            by_unit[unit] = reading.values(numbers, stacked, in_body, unit)
        side = roles.direction_of(words[2], reading.options) if first == 3 else None
        name = Port(host_name(words[0]), words[1], side) if side else label
        series.append(reading.series(by_unit[unit], steps.spread(height, row), name, f"row {row + 1}", label))
    return series
