"""Links' capacities, which come in bit/s, kb/s or Mb/s, and often do not say which."""

from collections.abc import Sequence

import numpy as np

from netcartography.findings import Finding
from netcartography.io.numbers import Numbers
from netcartography.io.rate_units import BITS, Unit, split_unit
from netcartography.io.table import Table, column_key
from netcartography.numerics.arrays import Floats

KNOWN_UNITS = {"capacitybps": BITS, "linkspeedraw": BITS, "ifhighspeed": Unit(1e6), "ifspeed": BITS}
NAMES = ("capacity", "bandwidth", "speed")
IFSPEED_CEILING = 2**32 - 1  # what ifSpeed reads on any port above 4.29 Gb/s


def capacity_column(header: Sequence[str]) -> tuple[int, Unit | None] | None:
    """The column of capacities, and the unit that its name gives."""
    keys = list(map(column_key, header))
    for key, unit in KNOWN_UNITS.items():
        if key in keys:
            return keys.index(key), unit
    for name in NAMES:
        for number, key in enumerate(keys):
            # Nobody gives a capacity in bytes by writing CAPACITY_MBPS.
            text = header[number].lower() if header[number].isupper() else header[number]
            if key.startswith(name) and column_key((split := split_unit(text))[0]) == name:
                return number, split[1]
    return None


def read_capacities(table: Table, numbers: Numbers) -> tuple[Floats, list[Finding]]:
    """In bit/s, and NaN where unknown."""
    if (found := capacity_column(table.header)) is None:
        return np.full(len(table), np.nan), []
    column, unit = found
    values, in_cells = numbers.rates(table.columns[column], table.faults_in(column), unit or BITS)
    wrong = (values < 0) | np.isinf(values) | (in_cells.percent if in_cells else False)
    table.refuse(column, wrong, "is no capacity. Give a positive rate, or leave the cell empty.")
    known = (values > 0) & (values != IFSPEED_CEILING)
    bare = known & (unit is None) & ~(in_cells.stated if in_cells else np.False_)
    name = table.header[column]
    message = f"{name!r} has no unit, so it is not used. Name it {name}_bps, {name}_kbps or {name}_mbps."
    return np.where(known & ~bare, values, np.nan), [Finding("warning", "capacity_unit", "", message)] * bool(
        bare.any()
    )
