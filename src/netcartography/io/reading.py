"""What every layout of a table shares: finding a column, and turning its cells into times and series."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa

from netcartography.errors import InputError
from netcartography.findings import Finding
from netcartography.io import roles
from netcartography.io.local_times import to_utc
from netcartography.io.numbers import Numbers
from netcartography.io.options import LoadOptions
from netcartography.io.rate_units import BITS, Unit, split_unit, stated_unit
from netcartography.io.table import Fault, Table, column_key
from netcartography.io.times import parse_times, time_zone
from netcartography.network.names import Names
from netcartography.network.series import Port, Series, format_time, present
from netcartography.numerics.arrays import Bools, Ints
from netcartography.units import some_names


@dataclass(frozen=True)
class Rows:
    """A series' rows in order of time. Each of `repeats` has the same time as the kept row that `twins` numbers."""

    time: Ints
    kept: Ints
    repeats: Ints
    twins: Ints
    whole: bool = False  # every row of the table, as it stands

    @classmethod
    def in_order(cls, clock: Ints, rows: Ints) -> "Rows":
        time = clock[rows]
        if (time[1:] > time[:-1]).all():
            return cls(time, rows, rows[:0], rows[:0], len(rows) == len(clock))
        order = np.argsort(time, kind="stable")
        time, rows = time[order], rows[order]
        new = np.diff(time, prepend=time[0] - 1) > 0
        return cls(time[new], rows[new], rows[~new], (np.cumsum(new) - 1)[~new])

    def spread(self, stride: int, offset: int) -> "Rows":
        return replace(self, kept=self.kept * stride + offset, repeats=self.repeats * stride + offset, whole=False)

    def pick(self, column: np.ndarray, label: str, fault: Fault) -> np.ndarray:
        """A repeated row is harmless if it agrees, or fills an empty cell."""
        values = column if self.whole else column[self.kept]
        if not len(self.repeats):
            return values
        filled = present(column[self.repeats])
        rows, twins = self.repeats[filled], self.twins[filled]
        values[twins] = np.where(present(values[twins]), values[twins], column[rows])
        if (differs := values[twins] != column[rows]).any():
            row, twin = rows[differs][0], twins[differs][0]
            cause = f"{label!r} has two values at {format_time(self.time[twin])}: {values[twin]} and {column[row]}."
            raise fault(int(row), f"{cause} Keep one row, or give --timezone if the clocks went back.")
        return values


@dataclass(frozen=True)
class Values:
    """A parsed column. `percent` holds for all its cells, or is given by cell. `stated`: someone gave a unit."""

    numbers: np.ndarray
    percent: Bools | bool
    stated: bool
    fault: Fault


@dataclass
class Reading:
    """One source as it is being read. `stated` stays true while every series has had a unit that someone gave."""

    options: LoadOptions
    names: Names | None = None
    findings: list[Finding] = field(default_factory=list)
    stated: bool = True

    def note(self, kind: str, message: str) -> None:
        self.findings.append(Finding("note", kind, "", message))

    def find(self, table: Table, role: str, aliases: Iterable[str], taken: Sequence[int | None] = ()) -> int | None:
        """The column that the option for this role names, or else one with a usual name."""
        free = ["" if number in taken else bare for number, bare in enumerate(table.bare_header)]
        if (name := getattr(self.options, f"{role}_column", None)) is None:
            return replace(table, header=free).find(aliases)
        for header in (table.header, free):
            if (found := replace(table, header=header).find([column_key(name)])) is not None:
                return found
        raise InputError(f"there is no column {name!r}. Give --{role}-column one of {some_names(table.header, 8)}.")

    def times(self, cells: pa.Array, groups: Sequence[Ints], fault: Fault) -> list[Rows]:
        """`groups` holds each series' rows."""
        stamps = parse_times(cells, fault, self.options.date_order)
        zone = time_zone(self.options.timezone) if self.options.timezone else None
        if zone is None and stamps.local.any():
            self.note("timezone_assumed", "The times have no offset, and were taken as UTC. If local, give --timezone.")
        clock = to_utc(stamps, zone, groups, fault)
        ordered = [Rows.in_order(clock, rows) for rows in groups]
        # Series that share one array of times are laid on the grid together.
        first = ordered[0].time
        return [replace(rows, time=first) if np.array_equal(rows.time, first) else rows for rows in ordered]

    def label(self, text: str) -> tuple[str, Unit | None]:
        return (text, None) if self.names and text in self.names.topology.counters else split_unit(text)

    def values(self, numbers: Numbers, cells: pa.Array, fault: Fault, unit: Unit | None) -> Values:
        """A cell's own unit goes before `unit`, which is the header's, and that before the option."""
        if self.options.counters:
            if unit:
                raise fault(0, "the header gives a unit of rate, but --counters says octets. Leave one out.")
            return Values(numbers.counts(cells, fault), False, True, fault)
        unit = unit or (stated_unit(self.options.unit) if self.options.unit else None)
        rates, in_cells = numbers.rates(cells, fault, unit or BITS)
        return Values(rates, (in_cells or unit or BITS).percent, bool(in_cells or unit), fault)

    def series(self, values: Values, rows: Rows, name: str | Port, origin: str, quantity: str) -> Series:
        """`quantity` is what the file calls the values."""
        label, port = (name.label, name) if isinstance(name, Port) else (name, None)
        numbers, percent = rows.pick(values.numbers, label, values.fault), values.percent
        if not values.stated and roles.counts_octets(quantity):
            raise InputError(
                f"{quantity!r} counts octets. Give --counters if they are cumulative, "
                "or else their unit, as in --unit bytes/s or --unit bit/s."
            )
        self.stated = self.stated and (values.stated or not present(numbers).any())
        if not isinstance(percent, bool):
            cells = percent[rows.kept]
            if (percent := bool(cells.any())) and not cells[numbers > 0].all():
                raise InputError(f"{label!r} is in percent for only part of the time. Give it one unit.")
        return Series(label, rows.time, numbers, port, percent, origin)
