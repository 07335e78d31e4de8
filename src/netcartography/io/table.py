"""A table of cells, from CSV, Parquet or a DataFrame, that can say where each cell came from."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from clevercsv import Sniffer

from netcartography.errors import InputError
from netcartography.io.rate_units import split_unit
from netcartography.io.spreadsheet import unprotect
from netcartography.io.text import read_text
from netcartography.network import limits
from netcartography.numerics.arrays import Bools, Ints
from netcartography.units import some_names

HEAD = 40  # rows in which the header is looked for
Fault = Callable[[int, str], InputError]  # the error for a row of one column, and its cause
IsHeader = Callable[[list[str]], bool]
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")


def column_key(name: str) -> str:
    """A column's name without its letter case and punctuation."""
    return re.sub(r"[\W_]+", "", name.casefold())


def is_text(cells: pa.Array) -> bool:
    return pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type)


@dataclass(frozen=True, eq=False)
class Table:
    """`delimiter` is empty unless the cells come from CSV. `row_name` gives `line 7` or `row 7` for a row's number."""

    header: list[str]
    columns: list[pa.Array]
    row_name: Callable[[int], str]
    delimiter: str = ""

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    @cached_property
    def bare_header(self) -> list[str]:
        """The names without their units."""
        return [split_unit(name)[0] for name in self.header]

    def find(self, aliases: Iterable[str]) -> int | None:
        """The column with the first of these keys that any has."""
        keys = [column_key(name) for name in self.header]
        for alias in aliases:
            if keys.count(alias) > 1:
                raise InputError(f"two columns are named {self.header[keys.index(alias)]!r}. Keep one of them.")
            if alias in keys:
                return keys.index(alias)
        return None

    def fault(self, row: int, column: int, cause: str) -> InputError:
        name = repr(self.header[column]) if self.header[column] else column + 1
        return InputError(f"{self.row_name(int(row))}, column {name}: {cause}")

    def faults_in(self, column: int) -> Fault:
        return lambda row, cause: self.fault(row, column, cause)

    def categories(self, column: int) -> tuple[Ints, list[str]]:
        """Each row's number in the list of the column's distinct texts, in order of appearance."""
        encoded = pc.dictionary_encode(self.columns[column], null_encoding="encode")
        names = [(name or "").strip() for name in encoded.dictionary.cast(pa.string()).to_pylist()]
        merged, distinct = pd.factorize(np.array(list(map(unprotect, names)) if self.delimiter else names, object))
        return merged[encoded.indices.to_numpy()], list(distinct)

    def texts(self, column: int | None) -> list[str]:
        if column is None:
            return [""] * len(self)
        codes, names = self.categories(column)
        return [names[code] for code in codes]

    def rows(self, kept: Bools) -> "Table":
        if kept.all():
            return self
        numbers = np.flatnonzero(kept)
        columns = [cells.filter(kept) for cells in self.columns]
        return replace(self, columns=columns, row_name=lambda row: self.row_name(int(numbers[row])))


def is_parquet(path: Path) -> bool:
    return path.suffix.lower() in (".parquet", ".pq")


def read_list(path: Path, *required: Sequence[str]) -> Table:
    """A table that may be typed by hand, whose header has one name from each of `required`."""

    def is_header(cells: list[str]) -> bool:
        return all(not set(aliases).isdisjoint(map(column_key, cells)) for aliases in required)

    table = read_parquet(path) if is_parquet(path) else parse_csv(read_text(path), is_header, short_rows=True)
    for aliases in required:
        if table.find(aliases) is None:
            found = some_names(map(repr, table.header), 6)
            raise InputError(f"there is no column {aliases[0]!r}, only {found}. Add a header row that names it.")
    return table


def read_parquet(path: Path) -> Table:
    from pyarrow.parquet import ParquetFile

    try:
        with path.open("rb") as stream:
            file = ParquetFile(stream)
            limits.check_values(file.metadata.num_rows * file.metadata.num_columns)
            table = file.read()
    except pa.ArrowException as error:
        raise InputError(f"the file is not valid Parquet ({error}). Export it again.") from None
    names = ["" if name.startswith("__index_level_") else name for name in table.column_names]
    return _typed(names, table.columns)


def frame_table(frame: pd.DataFrame) -> Table:
    """A DataFrame's columns, after its index unless that only counts the rows."""
    limits.check_values(frame.size)
    levels = [frame.index.get_level_values(level) for level in range(frame.index.nlevels)]
    levels = [level for level in levels if level.name is not None or not pd.api.types.is_integer_dtype(level)]
    names = ["time" if isinstance(level, pd.DatetimeIndex) else str(level.name or "") for level in levels]
    columns = [*levels, *(cells for _, cells in frame.items())]
    columns = [cells.astype(str) if cells.dtype == object else cells for cells in columns]
    return _typed(names + list(map(str, frame.columns)), [pa.array(cells, from_pandas=True) for cells in columns])


def _typed(names: list[str], columns: Sequence[pa.Array | pa.ChunkedArray]) -> Table:
    plain = [cells.cast(cells.type.value_type) if pa.types.is_dictionary(cells.type) else cells for cells in columns]
    return Table(names, list(map(_whole, plain)), lambda row: f"row {row + 1}")


def _whole(cells: pa.Array | pa.ChunkedArray) -> pa.Array:
    if not isinstance(cells, pa.ChunkedArray):
        return cells
    return cells.chunk(0) if cells.num_chunks == 1 else cells.combine_chunks()


def _records(text: str, delimiter: str, first_line: int) -> Iterator[tuple[int, int, list[str]]]:
    """Each row that is not blank, with its line and the place in the text at which it ends."""
    end = 0

    def lines() -> Iterator[str]:
        nonlocal end
        for line in _LINE.finditer(text):
            end = line.end()
            yield line[0]

    reader = csv.reader(lines(), delimiter=delimiter, skipinitialspace=True)
    line, start = first_line, 0
    try:
        for cells in reader:
            if first_line + reader.line_num > line + 1 and text.count('"', start, end) % 2:
                raise csv.Error
            start = end
            if any(map(str.strip, cells)) and not (len(cells) == 1 and cells[0].startswith(("#", "```"))):
                yield line, end, cells
            line = first_line + reader.line_num
    except csv.Error:
        raise InputError(f"line {line}: a quote is opened and never closed. Mend the line.") from None


def _width(cells: list[str]) -> int:
    return next((len(cells) - back for back, cell in enumerate(reversed(cells)) if cell.strip()), 0)


def parse_csv(text: str, is_header: IsHeader, *, short_rows: bool = False, first_line: int = 1) -> Table:
    """The header is the widest early row that `is_header` knows; rows above it are titles.

    With `short_rows` a row may leave out its last cells. Otherwise that is taken for a file that was cut off.
    """
    sample = "\n".join(line[0].rstrip("\r\n")[:300] for line in islice(_LINE.finditer(text), HEAD))
    dialect = Sniffer().sniff(sample, delimiters=[",", ";", "\t", "|"])
    delimiter = (dialect and dialect.delimiter) or ","
    head: list[tuple[int, int, list[str]]] = []
    for record in islice(_records(text, delimiter, first_line), HEAD):
        head.append(record)
        if record[1] > 1_000_000 and len(head) > 5:
            break
    if not head:
        raise InputError("the file holds no table. Export it again.")
    known = [record for record in head if is_header([cell.strip() for cell in record[2][:50]])]
    header_line, body_start, names = max(known or head, key=lambda record: _width(record[2]))
    header = [unprotect(name.strip()) for name in names]

    def body() -> Iterator[tuple[int, int, list[str]]]:
        return (record for record in _records(text, delimiter, first_line) if record[0] > header_line)

    spaced_quotes = f'{delimiter} "' in sample
    columns = None if short_rows or spaced_quotes else _parse_regular(text, body_start, delimiter, len(header))
    if columns is None:
        columns = _parse_irregular(body(), len(header), _width(names) * (not short_rows))
    table = Table(header, columns, lambda row: f"line {next(islice(body(), row, None))[0]}", delimiter)
    # Files that were joined end to end repeat their header.
    repeats = np.ones(len(table), bool)
    for name, cells in zip(names, columns, strict=True):
        if repeats.any():
            repeats &= pc.equal(cells.fill_null(""), name).to_numpy(zero_copy_only=False)
    table = table.rows(~repeats)
    if not len(table):
        raise InputError(f"there are no rows below the header on line {header_line}. Export the file again.")
    used = [number for number, cells in enumerate(columns) if header[number] or not _blank(cells).all()]
    return replace(table, header=[header[n] for n in used], columns=[table.columns[n] for n in used])


def _blank(cells: pa.Array) -> Bools:
    return pc.or_kleene(cells.is_null(), pc.utf8_is_space(cells)).to_numpy(zero_copy_only=False)


def _parse_regular(text: str, start: int, delimiter: str, width: int) -> list[pa.Array] | None:
    """The fast way, for rows that are blank or as wide as the header. None if there is any other."""
    names = list(map(str, range(width)))
    try:
        parsed = pyarrow.csv.read_csv(
            pa.py_buffer(text.encode())[len(text[:start].encode()) :],
            pyarrow.csv.ReadOptions(
                use_threads=False, column_names=names, block_size=min(max(2**22, width * 2**14), 2**27)
            ),
            pyarrow.csv.ParseOptions(
                delimiter=delimiter,
                invalid_row_handler=lambda row: "error" if row.text.strip(f"{delimiter} \t") else "skip",
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:
        return None
    columns = list(map(_whole, parsed.columns))
    blank = np.ones(parsed.num_rows, bool)
    for cells in columns:
        if blank.any():
            blank &= _blank(cells)
    return [cells.filter(~blank) for cells in columns] if blank.any() else columns


def _parse_irregular(records: Iterable[tuple[int, int, list[str]]], width: int, least: int) -> list[pa.Array]:
    batches = []
    while batch := list(islice(records, 1_000_000 // width + 1)):
        for line, _, cells in batch:
            if len(cells) < least or _width(cells) > width:
                mend = "Quote any cell that holds the separator" if len(cells) > width else "Mend or remove the line"
                raise InputError(f"line {line} has {len(cells)} cells, but the header has {width}. {mend}.")
        rows = ([*cells, *[""] * (width - len(cells))][:width] for _, _, cells in batch)
        batches.append([pa.array([cell or None for cell in cells], pa.string()) for cells in zip(*rows, strict=True)])
    return [_whole(pa.chunked_array([batch[n] for batch in batches], pa.string())) for n in range(width)]
