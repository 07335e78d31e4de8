"""Cells as numbers: decimal commas, thousands marks, units, and counts too large for a float."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from netcartography.errors import InputError
from netcartography.io.rate_units import BITS, Unit, multiplier, parse_unit
from netcartography.io.table import Fault, is_text
from netcartography.network.series import BAD_READING, NO_READING
from netcartography.numerics.arrays import Bools, Floats

Decimal = Literal["point", "comma"]
MISSING = [
    "",
    "-",
    "--",
    "nan",
    "-nan",
    "na",
    "n/a",
    "#n/a",
    "null",
    "none",
    "u",
    "unkn",
    "undefined",
    "no data",
    "\\n",
]
_GROUPING = "[ '’_\u00a0\u202f]"
_NUMBER = rf"[+-]?(?:(?i:inf(?:inity)?)|[.,]?\d(?:[\d.,]|{_GROUPING}\d)*(?:[eE][+-]?\d+)?)"
_CELL = rf"^(?P<number>{_NUMBER})[\s\x{{a0}}]*(?P<unit>.*)$"


def _shows_decimal(mark: str, other: str) -> str:
    """Matches a number in which `mark` can only be the decimal mark, or `other` only a thousands mark."""
    alone = rf"(\d{{4}}|^[+-]?0?|{_GROUPING}\d{{3}})[{mark}]\d|[{mark}](\d{{1,2}}|\d{{4,}})($|\D)|[{mark}]\d+[eE]"
    return rf"^[^{mark}]*[{other}]\d{{3}}[{mark}{other}]\d|{alone}"


def first_true(flags: pa.Array) -> int:
    return pc.index(flags, True).as_py()


def _flags(flags: pa.Array) -> Bools:
    return flags.fill_null(False).to_numpy(zero_copy_only=False)


def _float_values(cells: pa.Array) -> Floats:
    """NaN for an empty cell. Arrow copies every array that has one, even if NaN lies under it already."""
    stored = pa.Array.from_buffers(cells.type, len(cells), [None, cells.buffers()[1]], offset=cells.offset).to_numpy()
    if cells.null_count and not np.isnan(stored[_flags(cells.is_null())]).all():
        return cells.to_numpy(zero_copy_only=False)
    return stored


def try_cast(cells: pa.Array, kind: pa.DataType) -> pa.Array | None:
    if cells.type == kind:
        return cells
    try:
        # A cast that fails is slow to say so, hence the trial on a few cells.
        cells[:8].cast(kind, safe=False)
        return cells.cast(kind, safe=kind != pa.float64())
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return None


def _tidy(cells: pa.Array) -> pa.Array:
    trimmed = pc.replace_substring(pc.utf8_trim_whitespace(cells.cast(pa.string())), "−", "-")
    return pc.if_else(pc.is_in(pc.utf8_lower(trimmed), pa.array(MISSING)), None, trimmed)


def is_prose(cells: pa.Array) -> bool:
    """Whether a column holds something, and nothing that reads as a number."""
    if not is_text(cells):
        return pa.types.is_temporal(cells.type)
    if len(cells) and try_cast(cells[:8], pa.float64()) is not None and cells[:8].null_count < len(cells[:8]):
        return False
    tidy = _tidy(cells)
    numeric = pc.match_substring_regex(tidy, r"^[+-]?[.,]?\d[\d.,]*($|[^\d.,:/-])")
    return tidy.null_count < len(tidy) and not pc.any(numeric).as_py()


@dataclass(frozen=True, eq=False)
class Numbers:
    """Reads the number columns of one table, which share a decimal mark. `decimal` states it."""

    columns: Sequence[pa.Array]
    delimiter: str
    decimal: Decimal | None = None

    @cached_property
    def _shown(self) -> Decimal | None:
        if self.decimal:
            return self.decimal
        for cells in filter(is_text, self.columns):
            for some in (cells[:100], cells):
                some = pc.utf8_trim_whitespace(some)
                if pc.any(pc.match_substring_regex(some, _shows_decimal(".", ","))).as_py():
                    return "point"
                if pc.any(pc.match_substring_regex(some, _shows_decimal(",", "."))).as_py():
                    return "comma"
        return None

    def _plain(self, cells: pa.Array) -> bool:
        """Whether a point in these cells is sure to be the decimal mark."""
        if not is_text(cells) or (self.delimiter in ("", ",") and self.decimal != "comma"):
            return True
        return not pc.any(pc.match_substring(cells, ".")).as_py() or self._shown == "point"

    def _split(self, cells: pa.Array, fault: Fault) -> tuple[pa.Array, pa.Array]:
        """Each cell's number as a program writes it, and the text after it."""
        if pa.types.is_nested(cells.type):
            raise fault(0, "the column holds lists or records, not numbers. Give a column for each, or remove it.")
        tidy = _tidy(cells)
        parts = pc.extract_regex(tidy, _CELL)
        number, unit = pc.struct_field(parts, "number"), pc.struct_field(parts, "unit")
        point = not pc.any(pc.match_substring(number, ",")).as_py() and self._plain(number)
        if not point and self._shown is None:
            row = first_true(pc.match_substring_regex(number, "[.,]"))
            cause = f"{tidy[row].as_py()!r} could have a decimal mark or a thousands mark."
            raise fault(row, f"{cause} Give --decimal point or --decimal comma.")
        mark, group = (".", ",") if point or self._shown == "point" else (",", ".")
        whole = rf"(\d*|\d{{1,3}}(([{group}]|{_GROUPING})\d{{3}})+)"
        sound = pc.match_substring_regex(number, rf"^[+-]?([iI].*|{whole}([{mark}]\d*)?([eE][+-]?\d+)?)$")
        if (row := first_true(pc.and_(tidy.is_valid(), pc.invert(sound.fill_null(False))))) >= 0:
            raise fault(row, f"{tidy[row].as_py()!r} is not a number. Mend it, or leave the cell empty.")
        if pc.any(pc.match_substring_regex(number, f"[{group}+]|{_GROUPING}")).as_py():
            number = pc.replace_substring_regex(number, f"[{group}+]|{_GROUPING}", "")
        return pc.replace_substring(number, mark, "."), unit

    def floats(self, cells: pa.Array, fault: Fault) -> Floats:
        """Numbers that have no unit."""
        values, units = self.rates(cells, fault)
        if units is not None:
            row = int(units.stated.argmax())
            raise fault(row, f"{cells[row].as_py()!r} is not a plain number. Remove the unit.")
        return values

    def rates(self, cells: pa.Array, fault: Fault, unit: Unit = BITS) -> tuple[Floats, "CellUnits | None"]:
        """In bit/s or percent. `unit` is for the cells that name none; the second result tells of those that do."""
        if self._plain(cells) and not pa.types.is_boolean(cells.type) and (cast := try_cast(cells, pa.float64())):
            values = _float_values(cast)
            return (values if unit.factor == 1 else values * unit.factor), None
        number, suffix = self._split(cells, fault)
        encoded = pc.dictionary_encode(suffix.fill_null(""))
        names, codes = encoded.dictionary.to_pylist(), encoded.indices.to_numpy()
        units = []
        for code, name in enumerate(names):
            try:
                units.append(_cell_unit(name, names, unit))
            except InputError as error:
                row = int((codes == code).argmax())
                raise fault(row, f"{cells[row].as_py()!r} is not a number in a known unit. {error}") from None
        factor, percent = (np.array(part)[codes] for part in zip(*units, strict=True))
        stated = np.array([bool(name) for name in names])[codes]
        values = number.cast(pa.float64()).to_numpy(zero_copy_only=False) * factor
        return values, CellUnits(stated, percent) if stated.any() else None

    def counts(self, cells: pa.Array, fault: Fault) -> np.ndarray:
        """Cumulative octets, exact to the last digit."""
        if (cast := try_cast(cells, pa.uint64())) is not None and not pa.types.is_floating(cells.type):
            return (cast.fill_null(pa.scalar(NO_READING)) if cast.null_count else cast).to_numpy()
        if not is_text(cells):
            return counts_from_floats(self.floats(cells, fault))
        number, suffix = self._split(cells, fault)
        if (row := first_true(pc.not_equal(suffix, ""))) >= 0:
            cause = f"{cells[row].as_py()!r} is not a plain count of octets."
            raise fault(row, f"{cause} Export the counters unformatted, or leave out --counters if they are rates.")
        rounded = pc.match_substring_regex(cells, r"\d[.,]\d{4,5}E\+\d\d")
        if _flags(rounded).sum() > 5:
            cause = f"{cells[first_true(rounded)].as_py()!r} was rounded by a spreadsheet, too far to give a rate."
            raise fault(first_true(rounded), f"{cause} Use the file as it was exported.")
        counts = counts_from_floats(number.cast(pa.float64()).to_numpy(zero_copy_only=False))
        exact = _flags(pc.match_substring_regex(number, r"^\d+(\.\d*)?$")) & (counts < BAD_READING)
        counts[exact] = pc.replace_substring_regex(number.filter(exact), r"\..*", "").cast(pa.uint64()).to_numpy()
        return counts


@dataclass(frozen=True)
class CellUnits:
    stated: Bools
    percent: Bools


def _cell_unit(name: str, neighbours: list[str], default: Unit) -> Unit:
    if name == "mb/s" and "b/s" in neighbours:
        return Unit(1e-3)  # Grafana scales the rate of an idle port down to millibits
    if name == "mb/s" and "Mb/s" in neighbours:
        raise InputError("Beside Mb/s, it could be millibits or megabits. Write Mb/s or b/s.")
    if not name:
        return default
    if scale := multiplier(name):
        return Unit(scale * default.factor, default.percent)
    if unit := parse_unit(name):
        return unit
    raise InputError("Write it as 950000000 or 950 Mb/s, or leave the cell empty.")


def counts_from_floats(values: Floats) -> np.ndarray:
    sound = (values >= 0) & (values < 2.0**64)
    counts = np.where(sound, values, 0).round().astype(np.uint64)
    return np.where(sound, counts, np.where(np.isnan(values), NO_READING, BAD_READING))
