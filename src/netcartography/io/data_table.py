"""Any table of measurements: its columns of numbers, and the other columns as labels."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, get_args

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from netcartography.errors import InputError
from netcartography.findings import Finding
from netcartography.io.delimited import parse_csv
from netcartography.io.in_memory import Tabular, file_or_frame
from netcartography.io.numbers import MISSING, Decimal, Numbers, first_true, try_cast
from netcartography.io.table import Table, frame_table, is_parquet, is_text, read_parquet
from netcartography.io.text import naming, read_utf8
from netcartography.numerics.arrays import Floats
from netcartography.units import some_names

Header = Literal["names", "none"]
GAPS = pa.array([*MISSING, "?", ".", "<na>", "–", "—"])
SAMPLED = 2000  # cells that tell what a column holds
_GROUP = r"[,. '’_\x{a0}\x{202f}]"
_DIGITS = rf"(?:\d{{1,3}}(?:{_GROUP}\d{{3}})+|\d+)(?:[.,]\d*)?|[.,]\d+"
_QUANTITY = (
    rf"^(?P<sign>[+-]?)(?P<currency>[$€£¥]?)[\s\x{{a0}}]*(?P<number>[+-]?(?:{_DIGITS})(?:[eE][+-]?\d+)?)"
    r"[\s\x{a0}\x{202f}]*(?P<unit>[%‰°$€£¥]?[\pL/²³]*)$"
)
_IDENTIFIER = re.compile(r"(?i:|(.*[\W_])?(id|index|row|rownames?)|unnamed: \d+|#|no\.|nr\.?)|.*[a-z]I[Dd]")


@dataclass(frozen=True, eq=False)
class DataTable:
    """`frame` has every column in the order given. `measured` names those of numbers; the others are labels."""

    frame: pd.DataFrame
    measured: list[str]
    findings: tuple[Finding, ...] = ()
    sources: tuple[Path, ...] = ()

    @property
    def labels(self) -> pd.DataFrame:
        return self.frame.drop(columns=self.measured)

    def numbers(self) -> Floats:
        return self.frame[self.measured].to_numpy(float)


def read_data_table(
    source: Tabular,
    *,
    labels: Sequence[str] = (),
    header: Header | None = None,
    decimal: Decimal | None = None,
) -> DataTable:
    """Read CSV, Parquet, a DataFrame or an array. `labels` names columns to carry along even though they hold numbers.

    `header` says whether a CSV file's first row has names, where its look would mislead.
    """
    if header not in (None, *get_args(Header)):
        raise InputError(f"header is {header!r}. Give 'names' or 'none'.")
    labels, source = list(map(str, [labels] if isinstance(labels, str) else labels)), file_or_frame(source, "table")
    if isinstance(source, pd.DataFrame):
        read = _sorted_out(frame_table(source), labels, decimal)
        if len(read.frame.columns) == len(source.columns):
            read.frame.index = source.index  # it became no label, and results must still line up with the source
        return read
    path = Path(source)
    with naming(path):
        table, findings = (read_parquet(path), []) if is_parquet(path) else _read_csv(read_utf8(path), header)
        read = _sorted_out(table, labels, decimal)
    return replace(read, findings=(*findings, *read.findings), sources=(path,))


def distinct(names: Iterable[str], taken: Iterable[str] = ()) -> list[str]:
    """The names, with a number after each that is taken or came before."""
    used, result = set(taken), []
    for name in names:
        candidate, number = name, 1
        while candidate in used:
            number += 1
            candidate = f"{name} ({number})"
        used.add(candidate)
        result.append(candidate)
    return result


def _read_csv(data: bytes, header: Header | None) -> tuple[Table, list[Finding]]:
    table = parse_csv(data, lambda _: False)
    over_numbers = [
        name for name, cells in zip(table.header, table.columns, strict=True) if _numeric_share(cells) > 0.5
    ]
    tidy, parts = _quantities(pa.array(over_numbers, pa.string()))
    numeric = parts.null_count == tidy.null_count and pc.all(pc.equal(pc.struct_field(parts, "unit"), "")).as_py()
    if header == "names" or (header is None and not numeric):
        return table, []
    if header is None and _evenly_spaced(over_numbers):
        message = (
            "The first row holds evenly spaced numbers, and was taken for names. If it is data, give --header none."
        )
        return table, [Finding("note", "numeric_header", "", message)]
    names = table.delimiter.join(f"column {number + 1}" for number in range(len(table.header)))
    message = "The first row holds numbers, and was taken for data. If they are names, give --header names."
    findings = [] if header else [Finding("note", "no_header", "", message)]
    return parse_csv(f"{names}\n".encode() + data, lambda _: False, first_line=0), findings


def _evenly_spaced(names: list[str]) -> bool:
    """As positions, years and wavelengths are."""
    numbers = try_cast(pa.array([name.replace(",", ".") for name in names]), pa.float64())
    if numbers is None or len(numbers) < 3:
        return names in (["0"], ["0", "1"])
    steps = np.diff(numbers.to_numpy())
    return bool(steps[0] != 0 and np.allclose(steps, steps[0], rtol=0.05 * (len(steps) > 5), atol=1e-9 * abs(steps[0])))


def _sorted_out(table: Table, labels: Sequence[str], decimal: Decimal | None) -> DataTable:
    names = distinct(name or f"column {number + 1}" for number, name in enumerate(table.header))
    if unknown := [name for name in labels if name not in names]:
        raise InputError(f"there is no column {unknown[0]!r}, only {some_names(map(repr, names), 6)}. Mend --label.")
    shares = [
        0.0 if name in labels else _numeric_share(cells) for name, cells in zip(names, table.columns, strict=True)
    ]
    numbers = Numbers(
        [c for c, share in zip(table.columns, shares, strict=True) if share > 0.5], table.delimiter, decimal
    )
    columns: dict[str, object] = {}
    measured, findings = [], []
    for number, (name, cells, share) in enumerate(zip(names, table.columns, shares, strict=True)):
        cause = "is mostly text" if 0 < share <= 0.5 else None
        if share > 0.5 and (cause := _why_no_measurement(table.header[number], cells)) is None:
            columns[name] = _floats(table, number, numbers)
            measured.append(name)
            continue
        columns[name] = (
            pd.array(table.texts(number), "str") if is_text(cells) else cells.to_pandas(types_mapper=pd.ArrowDtype)
        )
        if cause:
            findings.append(Finding("note", "label", name, f"Column {name!r} {cause}, so it is carried as a label."))
    if not measured:
        raise InputError(
            f"no column holds measurements, among {some_names(map(repr, names), 6)}. Give columns of numbers."
        )
    return DataTable(pd.DataFrame(columns, copy=False), measured, tuple(findings))


def _quantities(cells: pa.Array) -> tuple[pa.Array, pa.Array]:
    """The cells with gaps as nulls, and the sign, currency, number and unit of those that are a quantity."""
    tidy = pc.replace_substring(pc.utf8_trim_whitespace(cells.cast(pa.string())), "−", "-")
    tidy = pc.if_else(pc.is_in(pc.utf8_lower(tidy), GAPS), None, tidy)
    return tidy, pc.extract_regex(tidy, _QUANTITY)


def _numeric_share(cells: pa.Array) -> float:
    """Of the cells that are not gaps."""
    if not is_text(cells):
        kinds = pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal
        return float(any(kind(cells.type) for kind in kinds) and not pc.all(cells.is_null(nan_is_null=True)).as_py())
    for some in (cells.take(np.arange(0, len(cells), len(cells) // SAMPLED + 1)), cells):
        plain = try_cast(some, pa.float64())
        if plain is not None and pc.any(pc.is_finite(plain)).as_py():
            return 1.0
        tidy, parts = _quantities(some)
        if filled := len(tidy) - tidy.null_count:
            return (len(parts) - parts.null_count) / filled
    return 0.0


def _why_no_measurement(name: str, cells: pa.Array) -> str | None:
    if is_text(cells):
        some = cells[:SAMPLED]
        digits = pc.all(pc.match_substring_regex(some, r"^\s*\d+\s*$")).as_py()
        if digits and pc.any(pc.match_substring_regex(some, r"^\s*0\d")).as_py():
            return "holds codes with leading zeros"
    whole = try_cast(cells[:SAMPLED], pa.int64()) if not pa.types.is_floating(cells.type) else None
    if whole is None or whole.null_count:
        return None
    if _IDENTIFIER.fullmatch(name):
        return "holds identifiers"
    if np.abs(whole.to_numpy().astype(float)).max() >= 2**53:
        return "holds whole numbers too long to keep as measurements"
    return "counts the rows" if len(whole) > 10 and (np.diff(whole.to_numpy()) == 1).all() else None


def _floats(table: Table, column: int, numbers: Numbers) -> Floats:
    """A unit or a currency may stand in the cells, if it is the same in all."""
    cells = table.columns[column]
    mend = f"Mend it, leave it empty, or give --label {table.header[column]!r} if the column is no measurement."
    if is_text(cells) and try_cast(cells, pa.float64()) is None:
        tidy, parts = _quantities(cells)
        if (row := first_true(pc.and_(tidy.is_valid(), parts.is_null()))) >= 0:
            raise table.fault(row, column, f"{tidy[row].as_py()!r} is not a number. {mend}")
        sign, currency, number, unit = (pc.struct_field(parts, part) for part in range(4))
        units = pc.binary_join_element_wise(currency, unit, "")
        counts = pc.value_counts(units.drop_null())
        usual = counts.field("values")[int(np.argmax(counts.field("counts")))]
        if (row := first_true(pc.not_equal(units, usual))) >= 0:
            raise table.fault(row, column, f"{tidy[row].as_py()!r} is not in the unit of the other cells. {mend}")
        cells = pc.binary_join_element_wise(sign, number, "")
    values = numbers.floats(cells, table.faults_in(column))
    if np.isinf(values).any():
        raise table.fault(int(np.isinf(values).argmax()), column, f"the value is infinite. {mend}")
    return values
