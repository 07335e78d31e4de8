"""Long tables: a row for each time and counter, or for each time and port."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from netcartography.errors import InputError
from netcartography.io import roles
from netcartography.io.numbers import Numbers
from netcartography.io.options import LoadOptions
from netcartography.io.rate_units import Unit, split_unit
from netcartography.io.reading import Reading, Values
from netcartography.io.table import Table, column_key, spelled_out
from netcartography.network import limits
from netcartography.network.names import host_name
from netcartography.network.series import Port, Series
from netcartography.network.topology import arrow
from netcartography.numerics.arrays import Ints
from netcartography.units import some_names

NAMING = ("counter", "source", "target", "device", "port")


def long_series(table: Table, time: int, reading: Reading) -> list[Series] | None:
    """None if the table is not long."""
    sides = _value_columns(table, time, reading)
    if not sides or not (keys := _key_columns(table, [time, *sides], reading)):
        return None
    groups = _groups(table, keys)
    ordered = reading.times(table.columns[time], [rows for _, rows in groups], table.faults_in(time))
    cells = {number: spelled_out(table.columns[number]) for number in sides}
    if (units := table.find(["unit", "units"])) is not None and not reading.options.counters:
        suffix = table.columns[units].cast(pa.string()).fill_null("")
        cells = {n: pc.binary_join_element_wise(each.cast(pa.string()), suffix, " ") for n, each in cells.items()}
    numbers = Numbers(list(cells.values()), table.delimiter, reading.options.decimal)
    series: list[Series] = []
    others: dict[str, None] = {}
    for number, column_side in sides.items():
        quantity, column_unit = split_unit(table.header[number])
        by_unit: dict[Unit | None, Values] = {}
        for (key, _), rows in zip(groups, ordered, strict=True):
            side = column_side or key.get("direction", "")
            if (name := _name(key, side, reading.options)) is None:
                others[side or quantity] = None
                continue
            name, unit = (name, None) if isinstance(name, Port) else reading.label(name)
            if (unit := unit or column_unit) not in by_unit:
                by_unit[unit] = reading.values(numbers, cells[number], table.faults_in(number), unit)
            origin = ", ".join(f"{role} {text}" for role, text in key.items() if text)
            called = side if roles.counts_octets(side) else quantity
            series.append(reading.series(by_unit[unit], rows, name, origin, called))
    if others:
        message = f"{some_names(map(repr, others))}, which does not say that it is a port's traffic in or out."
        if not series and "table" not in keys:
            raise InputError(f"there is only {message} Give --in-column and --out-column.")
        reading.note("other_fields", f"Left out {message}")
    return series


def _value_columns(table: Table, time: int, reading: Reading) -> dict[int, str]:
    """Each column of values, with its direction if its name gives one."""
    options = reading.options
    # A field's name in a column of its own is matched later.
    by_field = table.find(["field"]) is not None
    sides: dict[int, str] = {}
    for side in () if by_field or options.value_column else ("in", "out"):
        usual = [column_key(name) for name in table.bare_header if roles.direction_of(name, options) == side]
        if (found := reading.find(table, side, sorted(usual, key=lambda key: "hc" not in key), [time])) is not None:
            sides[found] = side
    if not sides and (value := reading.find(table, "value", roles.VALUE, [time])) is not None:
        return {value: ""}
    return sides


def _key_columns(table: Table, taken: list[int], reading: Reading) -> dict[str, int]:
    """The columns that say whose value a row holds, by role."""
    keys: dict[str, int] = {}

    def take(role: str, aliases: Iterable[str]) -> bool:
        if (found := reading.find(table, role, aliases, [*taken, *keys.values()])) is not None:
            keys[role] = found
        return found is not None

    headers = set(map(column_key, table.header))
    if reading.options.counter_column or ("counter" in headers and headers.isdisjoint(roles.PORT[:-1])):
        take("counter", roles.COUNTER)
    elif {"source", "target"} <= headers and headers.isdisjoint(roles.PORT[:-1]):
        take("source", ["source"])
        take("target", ["target"])
    elif take("port", roles.PORT[:-1] if headers.isdisjoint(roles.DEVICE) else roles.PORT) or not take(
        "counter", roles.COUNTER
    ):
        take("device", roles.DEVICE)
    if keys:
        take("direction", (*roles.DIRECTION, "metric", "counter") if "port" in keys else roles.DIRECTION[:2])
    for alias in roles.IDENTITY if "port" in keys else ():
        take(alias, [alias])
    return keys


def _groups(table: Table, keys: dict[str, int]) -> list[tuple[dict[str, str], Ints]]:
    """The rows of each series, in the file's order, with the texts that name it."""
    categories = {role: table.categories(column) for role, column in keys.items()}
    group = np.zeros(0, np.int64)
    for role, (codes, texts) in categories.items():
        if "" in texts and role in NAMING:
            raise table.fault(
                int((codes == texts.index("")).argmax()), keys[role], "the name is missing. Give it, or remove the row."
            )
        group = pd.factorize(group * len(texts) + codes)[0] if len(group) else codes
    sizes = np.bincount(group)
    limits.check_counters(len(sizes))
    order = pc.array_sort_indices(group).to_numpy().view(np.int64)
    return [
        ({role: texts[codes[rows[0]]] for role, (codes, texts) in categories.items()}, rows)
        for rows in np.split(order, np.cumsum(sizes)[:-1])
    ]


def _name(key: dict[str, str], side: str, options: LoadOptions) -> str | Port | None:
    """None for a port's errors, packets and the like."""
    direction = roles.direction_of(side, LoadOptions() if side in ("in", "out") else options)
    if "port" in key:
        return direction and Port(host_name(key.get("device", "")), key["port"], direction)
    label = arrow(key["source"], key["target"]) if "target" in key else key.get("counter") or key["device"]
    return f"{label}:{direction or side}" if side else label
