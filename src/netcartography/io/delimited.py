"""CSV as people save it: any usual separator, with titles above the header and blank rows below it."""

import csv
import io
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice, takewhile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from netcartography.errors import InputError
from netcartography.io.spreadsheet import unprotect
from netcartography.io.table import (
    REPEATED_TEXT,
    Table,
    column_key,
    in_one_piece,
    is_parquet,
    is_text,
    joined,
    read_parquet,
    release_memory,
    spelled_out,
)
from netcartography.io.text import NOT_TEXT, Utf8, first_piece, open_utf8, pieces, read_utf8
from netcartography.network import limits
from netcartography.numerics.arrays import Bools
from netcartography.units import some_names

HEAD = 40  # rows in which the header is looked for
HEAD_BYTES = 2**18  # fewer rows are enough where they are very wide


class _Record(NamedTuple):
    line: int
    end: int
    cells: list[str]

    @property
    def width(self) -> int:
        """Up to the last cell that is not blank."""
        return next((len(self.cells) - back for back, cell in enumerate(reversed(self.cells)) if cell.strip()), 0)


def read_list(path: Path, *required: Sequence[str]) -> Table:
    """A table that may be typed by hand, whose header has one name from each of `required`."""

    def is_header(cells: list[str]) -> bool:
        return all(not set(aliases).isdisjoint(map(column_key, cells)) for aliases in required)

    table = read_parquet(path) if is_parquet(path) else parse_csv(read_utf8(path), is_header, short_rows=True)
    for aliases in required:
        if table.find(aliases) is None:
            found = some_names(map(repr, table.header), 6)
            raise InputError(f"there is no column {aliases[0]!r}, only {found}. Add a header row that names it.")
    return table


def _delimiter(data: Utf8) -> str:
    """A table of one column has none, and any will do."""
    import clevercsv  # slow to import, and of no use to a job that reads no CSV

    sample = "\n".join(line[:200] for line in first_piece(data).decode(errors="ignore").splitlines()[:HEAD])
    try:
        dialect = clevercsv.Sniffer().sniff(sample, delimiters=[",", ";", "\t", "|"])
    except clevercsv.Error:
        raise InputError(NOT_TEXT) from None
    return (dialect and dialect.delimiter) or ","


def _records(data: Utf8, delimiter: str, first_line: int) -> Iterator[_Record]:
    """The rows that are neither blank nor a comment."""
    line, end, quotes = first_line, 0, 0

    def lines() -> Iterator[str]:
        nonlocal end, quotes
        with io.TextIOWrapper(open_utf8(data), "utf_8", newline="") as stream:
            for text in stream:
                end, quotes = end + len(text.encode()), quotes + text.count('"')
                yield text

    reader = csv.reader(lines(), delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            if first_line + reader.line_num > line + 1 and quotes % 2:
                raise csv.Error
            if any(map(str.strip, cells)) and not (len(cells) == 1 and cells[0].startswith(("# ", "```"))):
                yield _Record(line, end, cells)
            line, quotes = first_line + reader.line_num, 0
    except csv.Error:
        raise InputError(f"line {line}: a quote is opened and never closed. Mend the line.") from None


def parse_csv(
    data: Utf8,
    is_header: Callable[[list[str]], bool],
    *,
    column_types: Callable[[list[str]], Mapping[int, pa.DataType]] = lambda header: {},
    short_rows: bool = False,
    first_line: int = 1,
) -> Table:
    """The header is the widest early row that `is_header` knows; rows above it are titles.

    Cells are text, except that those in `column_types` have their type if all the numbers are plainly written.
    With `short_rows` a row may leave out its last cells. Otherwise that is taken for a file that was cut off.
    """
    delimiter = _delimiter(data)
    early = islice(enumerate(_records(data, delimiter, first_line)), HEAD)
    head = [record for _, record in takewhile(lambda each: each[0] < 6 or each[1].end < HEAD_BYTES, early)]
    if not head:
        raise InputError("the file is empty. Export it again.")
    known = [
        record for record in head if is_header([cell.strip() for cell in record.cells[:50] + record.cells[50:][-50:]])
    ]
    top = max(known or head, key=lambda record: record.width)
    header = [unprotect(name.strip()) for name in top.cells]
    limits.check_columns(len(header))
    size = len(data) if isinstance(data, bytes) else data.stat().st_size
    if size > 2 * limits.VALUES:  # a value and its separator take two bytes at least
        lines = sum(piece.count(b"\n") for piece in pieces(data))
        limits.check_values(len(header) * (lines - (top.line - first_line + 1)))

    def body() -> Iterator[_Record]:
        return (record for record in _records(data, delimiter, first_line) if record.line > top.line)

    columns = None
    if not short_rows:
        # Only between commas is a point sure to be the decimal mark.
        if delimiter == "," and (types := column_types(header)):
            columns = _parse_regular(data, top.end, delimiter, len(header), types)
        columns = columns or _parse_regular(data, top.end, delimiter, len(header), {})
    columns = columns or _parse_irregular(body(), len(header), 0 if short_rows else top.width)
    table = Table(header, columns, lambda row: f"line {next(islice(body(), row, None)).line}", delimiter)
    # Files that were joined end to end repeat their header.
    table = table.rows(~_in_every_column(columns, lambda number, cells: _equals(cells, top.cells[number])))
    if not len(table):
        raise InputError(f"there are no rows below the header on line {top.line}. Export the file again.")
    used = [number for number, cells in enumerate(table.columns) if header[number] or not _blank(cells).all()]
    return replace(table, header=[header[n] for n in used], columns=[table.columns[n] for n in used])


def _equals(cells: pa.Array, text: str) -> Bools:
    if not is_text(cells):
        return np.zeros(len(cells), bool)
    return pc.equal(cells, text).fill_null(not text).to_numpy(zero_copy_only=False)


def _blank(cells: pa.Array) -> Bools:
    if not is_text(cells):
        return cells.is_null().to_numpy(zero_copy_only=False)
    return _equals(cells, "") | pc.ascii_is_space(cells).fill_null(True).to_numpy(zero_copy_only=False)


def _in_every_column(columns: Sequence[pa.Array], test: Callable[[int, pa.Array], Bools]) -> Bools:
    rows = np.ones(len(columns[0]), bool)
    # Numbers are quickest to test, and one column nearly always settles it.
    for number in sorted(range(len(columns)), key=lambda number: is_text(columns[number])):
        rows &= test(number, columns[number])
        if not rows.any():
            break
    return rows


def _parse_regular(
    data: Utf8, start: int, delimiter: str, width: int, types: Mapping[int, pa.DataType]
) -> list[pa.Array] | None:
    """The fast way, for rows that are blank or as wide as the header. None if there is any other."""
    names = list(map(str, range(width)))
    # Blocks that fit the cache parse fastest, but each should hold some hundreds of rows.
    block = min(max(2**20, width * 2**13), 2**27)
    try:
        with pa.BufferReader(data) if isinstance(data, bytes) else pa.OSFile(os.fsencode(data)) as stream:
            stream.seek(start)
            columns = pyarrow.csv.read_csv(
                stream,
                pyarrow.csv.ReadOptions(use_threads=False, column_names=names, block_size=block),
                pyarrow.csv.ParseOptions(
                    delimiter=delimiter,
                    invalid_row_handler=lambda row: "error" if row.text.strip(f"{delimiter} \t") else "skip",
                ),
                pyarrow.csv.ConvertOptions(
                    column_types={name: types.get(int(name), pa.string()) for name in names},
                    null_values=[""],
                    strings_can_be_null=True,
                    check_utf8=False,
                ),
            ).columns
    except pa.ArrowInvalid:
        return None
    release_memory()
    columns = list(map(_spelled_out_if_untidy, joined(columns, [cells.type for cells in columns], len(columns[0]))))
    release_memory()
    # Arrow does not see a quote that follows a space.
    if any(is_text(cells) and pc.any(pc.starts_with(cells, ' "')).as_py() for cells in columns):
        return None
    blank = _in_every_column(columns, lambda _, cells: _blank(cells))
    return [cells.filter(~blank) for cells in columns] if blank.any() else columns


def _spelled_out_if_untidy(cells: pa.Array) -> pa.Array:
    """Blank cells and stray quotes are looked for in plain text only."""
    if cells.type != REPEATED_TEXT:
        return cells
    untidy = cells.null_count or pc.any(pc.match_substring_regex(cells.dictionary, r'^\s*$|^ "')).as_py()
    return spelled_out(cells) if untidy else cells


def _parse_irregular(records: Iterator[_Record], width: int, least: int) -> list[pa.Array]:
    batches = []
    while batch := list(islice(records, 1_000_000 // width + 1)):
        for record in batch:
            if (count := len(record.cells)) < least or record.width > width:
                mend = "Quote any cell that holds the separator" if count > width else "Mend or remove the line"
                raise InputError(f"line {record.line} has {count} cells, but the header has {width}. {mend}.")
        rows = ((record.cells + [""] * (width - len(record.cells)))[:width] for record in batch)
        batches.append([pa.array([cell or None for cell in cells], pa.string()) for cells in zip(*rows, strict=True)])
    return [in_one_piece(pa.chunked_array([batch[n] for batch in batches], pa.string())) for n in range(width)]
