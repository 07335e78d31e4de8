"""The series in a table of loads, whether it is wide, long, or has time along its columns."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from netcartography.errors import InputError
from netcartography.findings import Finding
from netcartography.io import roles
from netcartography.io.numbers import Numbers, is_prose
from netcartography.io.options import LoadOptions
from netcartography.io.rate_units import BITS, Unit, split_unit, stated_unit
from netcartography.io.table import Fault, Table, column_key, is_text
from netcartography.io.times import looks_like_date, looks_like_time, parse_times, time_zone, to_utc
from netcartography.network import limits
from netcartography.network.names import Names, host_name
from netcartography.network.series import Port, Series, format_time
from netcartography.network.topology import arrow
from netcartography.numerics.arrays import Bools, Ints
from netcartography.units import some_names


def is_loads_header(cells: list[str], options: LoadOptions) -> bool:
    if _along_columns(cells):
        return True
    names = (column_key(options.time_column),) if options.time_column else roles.TIME
    return any(column_key(cell) in names for cell in cells) and not any(map(looks_like_date, cells))


def _along_columns(header: list[str]) -> bool:
    """Whether labels come first, and times after them."""
    timed = [looks_like_time(cell) for cell in header[:12] if cell or len(header) > 12]
    return sum(timed) > 1 and timed == sorted(timed) and not looks_like_time(header[0])


@dataclass(frozen=True)
class _Column:
    """Parsed values. `percent` and `stated` are by cell; `stated` cells name their unit, or their column does."""

    values: np.ndarray
    percent: Bools
    stated: Bools


@dataclass
class Layouts:
    """Reads tables into series. `stated` stays true while every series has had a unit that someone gave."""

    options: LoadOptions
    names: Names | None = None
    findings: list[Finding] = field(default_factory=list)
    stated: bool = True

    def series(self, table: Table) -> list[Series]:
        if not len(table):
            raise InputError("the table has no rows. Export it again.")
        if _along_columns(table.header):
            return self._transposed(table)
        table, time = self._with_time(table)
        return self._long(table, time) or self._wide(table, time)

    def _find(self, table: Table, role: str, aliases: Iterable[str], taken: Iterable[int | None] = ()) -> int | None:
        bare = replace(table, header=["" if n in taken else split_unit(name)[0] for n, name in enumerate(table.header)])
        if (name := getattr(self.options, f"{role}_column", None)) is None:
            return bare.find(aliases)
        for spelled in (table, bare):
            if (found := spelled.find([column_key(name)])) is not None:
                return found
        raise InputError(f"there is no column {name!r}. Give --{role}-column one of {some_names(table.header, 8)}.")

    def _with_time(self, table: Table) -> tuple[Table, int]:
        """The column of times, after joining a date and a time of day that stand apart."""
        if not self.options.time_column and "time" not in map(column_key, table.header):
            labelled = [re.fullmatch(r"(?i)(?:date.?)?time(?:stamp)? ?[(\[].*[)\]]", name) for name in table.header]
            table = replace(
                table, header=["time" if f else name for f, name in zip(labelled, table.header, strict=True)]
            )
        time, date = self._find(table, "time", roles.TIME), table.find(["date"])
        if time is None:
            for column in (0, len(table.header) - 1):
                if looks_like_time(str(table.columns[column][0].as_py())) and not looks_like_time(table.header[column]):
                    if column == 0 or not table.header[column]:
                        return table, column
            raise InputError(
                f"no column holds the time; they are {some_names(map(repr, table.header), 5)}. "
                "Add a header row with a column `time`, or give --time-column."
            )
        if date not in (None, time) and re.match(r"\s*\d\d?:\d\d", str(table.columns[time][0].as_py())):
            columns = list(table.columns)
            columns[time] = pc.binary_join_element_wise(*(columns[n].cast(pa.string()) for n in (date, time)), " ")
            return replace(table, columns=columns), time
        return table, time

    def _times(self, cells: pa.Array, groups: Sequence[Ints], fault: Fault) -> Ints:
        stamps = parse_times(cells, fault, self.options.date_order)
        zone = time_zone(self.options.timezone) if self.options.timezone else None
        if zone is None and stamps.local.any():
            message = "The times have no offset, and were taken as UTC. If they are local, give --timezone."
            self.findings.append(Finding("note", "timezone_assumed", "", message))
        return to_utc(stamps, zone, groups, fault)

    def _column(self, numbers: Numbers, cells: pa.Array, fault: Fault, unit: Unit | None) -> _Column:
        unit = unit or (stated_unit(self.options.unit) if self.options.unit else None)
        cell_units = None
        if not self.options.counters:
            values, cell_units = numbers.rates(cells, fault, unit or BITS)
        elif unit:
            raise fault(0, "the header gives a unit of rate, but --counters says cumulative octets. Leave one out.")
        else:
            values = numbers.counts(cells, fault)
        if cell_units:
            return _Column(values, cell_units.percent, cell_units.stated | bool(unit))
        return _Column(values, *(np.broadcast_to(flag, len(values)) for flag in ((unit or BITS).percent, bool(unit))))

    def _one(self, blank: Series, column: _Column, rows: "_Rows", fault: Fault, quantity: str) -> Series:
        """Fill `blank` with some rows of a column. `quantity` is what the file calls the values."""
        series = replace(blank, values=rows.pick(column.values, blank.label, fault))
        if series.cumulative or not (present := series.present).any():
            return series
        percent, stated = column.percent[rows.kept][present], column.stated[rows.kept][present].any()
        if percent.any() and not percent[series.values[present] > 0].all():
            raise InputError(f"{blank.label!r} is in percent for only part of the time. Give it one unit.")
        if not stated and roles.counts_octets(quantity):
            raise InputError(
                f"{quantity!r} counts octets. Give --counters if they are cumulative, "
                "or else their unit, as in --unit bytes/s or --unit bit/s."
            )
        self.stated &= bool(stated)
        return replace(series, percent=True) if percent.any() else series

    def _label(self, text: str) -> tuple[str, Unit | None]:
        return (text, None) if self.names and text in self.names.topology.counters else split_unit(text)

    def _port_in_legend(self, label: str) -> Port | None:
        """Grafana's legend for a Prometheus series is `metric{label="value", ...}`."""
        if (found := re.fullmatch(r"(\w+)\{(.*)\}", label)) and (side := roles.direction_of(found[1], self.options)):
            labels = {column_key(key): value for key, value in re.findall(r'(\w+)="([^"]*)"', found[2])}
            device, port = (
                next((labels[key] for key in ([column_key(stated)] if stated else usual) if key in labels), "")
                for stated, usual in (
                    (self.options.device_column, roles.DEVICE),
                    (self.options.port_column, roles.PORT),
                )
            )
            return Port(host_name(device), port, side) if port else None
        return None

    def _wide(self, table: Table, time: int) -> list[Series]:
        limits.check_counters(len(table.header) - 1)
        counters, prose = [], []
        for number, name in enumerate(table.header):
            if number != time:
                known = self.names and self.names.counter(self._label(name)[0])
                (prose if not known and is_prose(table.columns[number]) else counters).append(number)
        counters = [n for n in counters if table.header[n] or not _counts_rows(table.columns[n])]
        all_rows = np.arange(len(table))
        fault = table.faults_in(time)
        if prose and table.columns[time][:500].value_counts().field("counts").to_numpy().mean() > 1.5:
            raise InputError(
                f"times repeat, and column {table.header[prose[0]]!r} holds names, so the table is long. Say which of "
                f"{some_names(table.header, 8)} is which, with --counter-column and --value-column, "
                "or --device-column, --port-column, --in-column and --out-column."
            )
        if not counters:
            raise InputError("no column beside the time holds numbers. Give a column for each counter.")
        if skipped := [table.header[n] for n in prose if column_key(table.header[n]) != "date"]:
            message = f"Left out {some_names(map(repr, skipped))}, which holds text and is no counter."
            self.findings.append(Finding("note", "text_columns", "", message))
        rows = _Rows.in_order(self._times(table.columns[time], [all_rows], fault), all_rows)
        numbers = Numbers([table.columns[n] for n in counters], table.delimiter, self.options.decimal)
        series = []
        for number in counters:
            if not table.header[number]:
                raise InputError(f"column {number + 1} has values but no name. Name its counter, or remove it.")
            label, unit = self._label(table.header[number])
            fault = table.faults_in(number)
            port = self._port_in_legend(label)
            origin = label if port else f"column {number + 1}"
            blank = Series(port.label if port else label, rows.time, rows.time, port, origin=origin)
            column = self._column(numbers, table.columns[number], fault, unit)
            known = self.names and label in self.names.topology.counters
            series.append(self._one(blank, column, rows, fault, "" if known else label))
        return series

    def _transposed(self, table: Table) -> list[Series]:
        limits.check_counters(len(table))
        first, height = next(n for n, name in enumerate(table.header) if looks_like_time(name)), len(table)
        steps = np.arange(len(table.header) - first)

        def in_header(row: int, cause: str) -> InputError:
            return InputError(f"the header, column {first + row + 1}: {cause}")

        def fault(cell: int, cause: str) -> InputError:
            return table.fault(cell % height, first + cell // height, cause)

        order = _Rows.in_order(self._times(pa.array(table.header[first:]), [steps], in_header), steps)
        cells = table.columns[first:]
        kinds = {column.type for column in cells}
        stacked = pa.concat_arrays([column.cast(pa.string()) for column in cells] if len(kinds) > 1 else cells)
        numbers = Numbers([stacked], table.delimiter, self.options.decimal)
        by_unit: dict[Unit | None, _Column] = {}
        series = []
        for row, words in enumerate(zip(*map(table.texts, range(first)), strict=True)):
            label, unit = self._label(" ".join(filter(None, words)))
            if not label:
                raise table.fault(row, 0, "the row has no label. Name its counter, or remove it.")
            if unit not in by_unit:
                by_unit[unit] = self._column(numbers, stacked, fault, unit)
            side = roles.direction_of(words[2], self.options) if first == 3 else None
            port = Port(host_name(words[0]), words[1], side) if side else None
            blank = Series(port.label if port else label, order.time, order.time, port, origin=f"row {row + 1}")
            series.append(self._one(blank, by_unit[unit], order.spread(height, row), fault, label))
        return series

    def _long(self, table: Table, time: int) -> list[Series] | None:
        """None if the table is not long."""
        value = self._find(table, "value", roles.VALUE, [time])
        sides = {}
        for side in ("in", "out"):
            usual = [
                column_key(bare)
                for name in table.header
                if roles.direction_of(bare := split_unit(name)[0], self.options) == side
            ]
            if (found := self._find(table, side, sorted(usual, key=lambda key: "hc" not in key), [time])) is not None:
                sides[found] = side
        if value is None and not sides:
            return None
        keys = self._keys(table, [time, value, *sides])
        if not keys:
            return None
        groups = _groups(table, keys)
        limits.check_counters(len(groups))
        clock = self._times(table.columns[time], [rows for _, rows in groups], table.faults_in(time))
        quantities = sides or {value: ""}
        cells = {number: table.columns[number] for number in quantities if number is not None}
        if (units := table.find(["unit", "units"])) is not None and not self.options.counters:
            unit_cells = table.columns[units].cast(pa.string()).fill_null("")
            cells = {n: pc.binary_join_element_wise(c.cast(pa.string()), unit_cells, " ") for n, c in cells.items()}
        ordered = [(key, _Rows.in_order(clock, rows)) for key, rows in groups]
        numbers = Numbers(list(cells.values()), table.delimiter, self.options.decimal)
        series, other_fields = [], {}
        for number in cells:
            fault, (quantity, unit) = table.faults_in(number), split_unit(table.header[number])
            by_unit: dict[Unit | None, _Column] = {}
            for key, rows in ordered:
                side = quantities[number] or key.get("direction", "")
                if (named := self._name(key, side)) is None:
                    other_fields[side] = None
                    continue
                label, label_unit = self._label(named[0])
                if (its_unit := label_unit or unit) not in by_unit:
                    by_unit[its_unit] = self._column(numbers, cells[number], fault, its_unit)
                origin = ", ".join(f"{name} {text}" for name, text in key.items() if text)
                blank = Series(label, rows.time, rows.time, named[1], origin=origin)
                series.append(
                    self._one(blank, by_unit[its_unit], rows, fault, side if roles.counts_octets(side) else quantity)
                )
        if not series:
            raise InputError(f"none of {some_names(other_fields)} is traffic. Give --in-column and --out-column.")
        if other_fields:
            message = f"Left out {some_names(other_fields)}, which is not the traffic in or out of a port."
            self.findings.append(Finding("note", "other_fields", "", message))
        return series

    def _keys(self, table: Table, taken: list[int | None]) -> dict[str, int]:
        """The columns that say whose value a row holds, by role."""
        keys: dict[str, int] = {}

        def take(role: str, aliases: Iterable[str]) -> bool:
            if (found := self._find(table, role, aliases, [*taken, *keys.values()])) is not None:
                keys[role] = found
            return found is not None

        headers = list(map(column_key, table.header))
        if "counter" in headers or self.options.counter_column:
            take("counter", roles.COUNTER)
        elif "source" in headers and "target" in headers:
            take("source", ["source"])
            take("target", ["target"])
        elif take("port", roles.PORT[:-1] if not set(headers) & set(roles.DEVICE) else roles.PORT) or not take(
            "counter", roles.COUNTER
        ):
            take("device", roles.DEVICE)
        if keys:
            take("direction", roles.DIRECTION if "port" in keys else roles.DIRECTION[:2])
            for alias in roles.IDENTITY if "port" in keys else ():
                take(alias, [alias])
        return keys

    def _name(self, key: dict[str, str], side: str) -> tuple[str, Port | None] | None:
        """A series' label and port. None for a port's errors, packets and the like."""
        direction = side if side in ("in", "out") else roles.direction_of(side, self.options)
        if "port" in key:
            port = Port(host_name(key.get("device", "")), key["port"], "in" if direction == "in" else "out")
            return (port.label, port) if direction else None
        label = arrow(key["source"], key["target"]) if "target" in key else key.get("counter") or key["device"]
        return (f"{label}:{direction or side}" if side else label), None


def _counts_rows(cells: pa.Array) -> bool:
    """Whether this is the index that pandas writes."""
    return not is_text(cells) or cells[:3].to_pylist() == ["0", "1", "2"][: len(cells)]


def _groups(table: Table, keys: dict[str, int]) -> list[tuple[dict[str, str], Ints]]:
    """The rows of each series, in the file's order, with the texts that name it."""
    categories = {role: table.categories(column) for role, column in keys.items()}
    group = np.zeros(len(table), np.int64)
    for position, (role, (codes, texts)) in enumerate(categories.items()):
        if "" in texts and role in ("counter", "source", "target", "device", "port"):
            raise table.fault(int((codes == texts.index("")).argmax()), keys[role], "the name is missing. Give it.")
        group = pd.factorize(group * len(texts) + codes)[0] if position else codes
    limits.check_counters(group.max() + 1)
    order = np.argsort(group.astype(np.uint16), kind="stable")
    return [
        ({role: texts[codes[rows[0]]] for role, (codes, texts) in categories.items()}, rows)
        for rows in np.split(order, np.cumsum(np.bincount(group))[:-1])
    ]


@dataclass(frozen=True)
class _Rows:
    """A series' rows in order of time. A row in `repeats` has the time of the kept row at the same place in `twins`."""

    time: Ints
    kept: Ints
    repeats: Ints
    twins: Ints

    @classmethod
    def in_order(cls, clock: Ints, rows: Ints) -> "_Rows":
        time = clock[rows]
        if (time[1:] > time[:-1]).all():
            return cls(time, rows, rows[:0], rows[:0])
        order = np.argsort(time, kind="stable")
        time, rows = time[order], rows[order]
        new = np.diff(time, prepend=time[0] - 1) > 0
        return cls(time[new], rows[new], rows[~new], (np.cumsum(new) - 1)[~new])

    def spread(self, stride: int, offset: int) -> "_Rows":
        return replace(self, kept=self.kept * stride + offset, repeats=self.repeats * stride + offset)

    def pick(self, column: np.ndarray, label: str, fault: Fault) -> np.ndarray:
        """A repeated row is harmless if it agrees, or fills an empty cell."""
        values = column[self.kept]
        if len(self.repeats):
            again = Series(label, self.twins, column[self.repeats])
            rows, again = self.repeats[again.present], again.only(again.present)
            empty = ~Series(label, again.time, values[again.time]).present
            values[again.time[empty]] = again.values[empty]
            if (differs := values[again.time] != again.values).any():
                when, first = format_time(self.time[again.time[differs][0]]), values[again.time[differs][0]]
                cause = f"{label!r} has two values at {when}: {first:g} and {again.values[differs][0]:g}."
                raise fault(int(rows[differs][0]), f"{cause} Keep one row, or give --timezone if the clocks went back.")
        return values
