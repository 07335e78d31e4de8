"""A table of cells that can say where each came from, and how one is made from Parquet or a DataFrame."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from netcartography.errors import InputError
from netcartography.io.rate_units import split_unit
from netcartography.io.spreadsheet import unprotect
from netcartography.network import limits
from netcartography.numerics.arrays import Bools, Ints

REPEATED_TEXT = pa.dictionary(pa.int32(), pa.string())  # for the times and names of a long table, each kept once

Fault = Callable[[int, str], InputError]  # the error for a row of one column, and its cause


def column_key(name: str) -> str:
    """A column's name without its letter case and punctuation."""
    return re.sub(r"[\W_]+", "", name.casefold())


def plain_name(cell: str) -> str:
    """An accent may be stored with its letter or after it, and the name is the same."""
    return unicodedata.normalize("NFC", cell.strip())


def is_text(cells: pa.Array) -> bool:
    return pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type)


def spelled_out(cells: pa.Array) -> pa.Array:
    return cells.cast(cells.type.value_type) if pa.types.is_dictionary(cells.type) else cells


def without_nan(cells: pa.Array) -> pa.Array:
    return pc.if_else(pc.is_nan(cells), None, cells) if pa.types.is_floating(cells.type) else cells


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

    def refuse(self, column: int | None, wrong: Bools, cause: str) -> None:
        """Raise for the first wrong cell, whose text `cause` follows."""
        if column is not None and wrong.any():
            row = int(wrong.argmax())
            raise self.fault(row, column, f"{str(self.columns[column][row].as_py()).strip()} {cause}")

    def faults_in(self, column: int) -> Fault:
        return lambda row, cause: self.fault(row, column, cause)

    def categories(self, column: int) -> tuple[Ints, list[str]]:
        """Each row's number in the list of the column's distinct texts, in order of appearance."""
        encoded = pc.dictionary_encode(without_nan(self.columns[column]), null_encoding="encode")
        names = [plain_name(name or "") for name in encoded.dictionary.cast(pa.string()).to_pylist()]
        merged, distinct = pd.factorize(np.array(list(map(unprotect, names)) if self.delimiter else names, object))
        codes = encoded.indices.to_numpy()
        return (merged[codes] if len(distinct) < len(names) else codes.astype(np.int64)), list(distinct)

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


def read_parquet(path: Path) -> Table:
    from pyarrow.parquet import ParquetFile

    try:
        with path.open("rb") as stream:
            file = ParquetFile(stream, pre_buffer=False)
            limits.check_values(file.metadata.num_rows * file.metadata.num_columns)
            names, types = file.schema_arrow.names, file.schema_arrow.types
            # Read all at once, the columns would take four times their size.
            columns = joined(map(file.reader.read_column, range(len(names))), types, file.metadata.num_rows)
    except pa.ArrowException as error:
        raise InputError(f"the file is not valid Parquet ({error}). Export it again.") from None
    return _typed(["" if name.startswith("__index_level_") else name for name in names], columns)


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
    return Table(names, [in_one_piece(spelled_out(cells)) for cells in columns], lambda row: f"row {row + 1}")


def release_memory() -> None:
    """Arrow keeps what it has freed for its own later use, where numpy cannot get at it."""
    pa.default_memory_pool().release_unused()


def joined(columns: Iterable[pa.ChunkedArray], types: Sequence[pa.DataType], rows: int) -> list[pa.Array]:
    """Each column in one piece. The floats have NaN under their empty cells, so that numpy can use them as they are.

    They share one block of memory, which goes back to the system when it is freed, as many small ones would not.
    """
    free_rows = iter(np.empty((types.count(pa.float64()), rows)))

    def in_block(cells: pa.ChunkedArray) -> pa.Array:
        pieces = [np.empty(0), *(chunk.to_numpy(zero_copy_only=False) for chunk in cells.chunks)]
        return pa.array(np.concatenate(pieces, out=next(free_rows)), from_pandas=True)

    return [in_block(cells) if cells.type == pa.float64() else in_one_piece(cells) for cells in columns]


def in_one_piece(cells: pa.Array | pa.ChunkedArray) -> pa.Array:
    if not isinstance(cells, pa.ChunkedArray):
        return cells
    return cells.chunk(0) if cells.num_chunks == 1 else cells.combine_chunks()
