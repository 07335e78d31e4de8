"""Tables as CSV and as Parquet. A wide table of numbers is written a block of rows at a time."""

import csv
import io
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from typing import BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from netcartography.io.spreadsheet import protect
from netcartography.numerics.paged import block_rows, read_rows

ROW_GROUP_VALUES = 8_000_000
MOST_THREADS = 4


def write_parquet(table: pd.DataFrame, stream: BinaryIO) -> None:
    import pyarrow.parquet as parquet

    names = _names(table)
    if not _is_matrix(table):
        columns = _columns(table)
        texts = [name for name, cells in zip(names, columns, strict=True) if not pa.types.is_floating(cells.type)]
        parquet.write_table(pa.table(columns, names), stream, use_dictionary=texts)
        return
    values, time = table.to_numpy(), pa.array(table.index)
    schema = pa.schema(zip(names, [time.type, *[pa.from_numpy_dtype(values.dtype)] * values.shape[1]], strict=True))
    with parquet.ParquetWriter(stream, schema, use_dictionary=values.dtype.kind != "f") as writer:
        for rows in block_rows(values.shape, ROW_GROUP_VALUES):
            cells = pa.array(read_rows(values, rows).ravel("F"), from_pandas=True)
            length = len(time[rows])
            columns = [cells.slice(first, length) for first in range(0, len(cells), length)]
            writer.write_table(pa.Table.from_arrays([time[rows], *columns], schema=schema))


def write_csv(table: pd.DataFrame, stream: BinaryIO) -> None:
    names, header = _names(table), io.StringIO()
    # A spreadsheet that splits on semicolons would otherwise start a new cell inside a name.
    quoted = any(mark in name for name in names for mark in ";\t\r")
    csv.writer(header, lineterminator="\n", quoting=csv.QUOTE_ALL if quoted else csv.QUOTE_MINIMAL).writerow(
        map(protect, names)
    )
    stream.write(header.getvalue().encode())
    if _is_matrix(table):
        _write_matrix(table.to_numpy(), _for_csv(pa.array(table.index)), stream)
        return
    columns = list(map(_for_csv, _columns(table)))
    texts = [cells for cells in columns if pa.types.is_string(cells.type)]
    plain = not any(pc.any(pc.match_substring_regex(cells, '[,;"\t\r\n]')).as_py() for cells in texts)
    options = pyarrow.csv.WriteOptions(
        include_header=False, batch_size=max(64, 2**19 // len(names)), quoting_style="none" if plain else "needed"
    )
    pyarrow.csv.write_csv(pa.table(columns, names), stream, options)


def _is_matrix(table: pd.DataFrame) -> bool:
    """Numbers of one type, with a row for each time."""
    types = set(table.dtypes)
    timed = isinstance(table.index, pd.DatetimeIndex) and table.index.name is not None
    return timed and len(types) == 1 and all(isinstance(each, np.dtype) and each.kind in "fiu" for each in types)


def _names(table: pd.DataFrame) -> list[str]:
    return list(map(str, table.columns if table.index.name is None else [table.index.name, *table.columns]))


def _columns(table: pd.DataFrame) -> list[pa.Array]:
    index = [] if table.index.name is None else [table.index]
    return [pa.array(cells, from_pandas=True) for cells in (*index, *(cells for _, cells in table.items()))]


def _write_matrix(values: np.ndarray, times: pa.Array, stream: BinaryIO) -> None:
    """Arrow's own writer pays for every column of every batch, so a block is spelt as one long column."""

    def spell(rows: slice) -> pa.Buffer:
        block = read_rows(values, rows)
        cells = _for_csv(pa.array(block.ravel(), from_pandas=True)).cast(pa.string()).fill_null("")
        joined = pc.binary_join(pa.ListArray.from_arrays(np.arange(0, block.size + 1, block.shape[1]), cells), ",")
        lines = pc.binary_join_element_wise(times[rows], ",", joined, "\n", "")
        return lines.buffers()[2][: pc.sum(pc.binary_length(lines)).as_py()]

    threads = min(pa.cpu_count(), MOST_THREADS)
    spelling: deque[Future[pa.Buffer]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for rows in block_rows(values.shape, 250_000):
            spelling.append(pool.submit(spell, rows))
            if len(spelling) >= threads:
                stream.write(spelling.popleft().result())
        stream.writelines(each.result() for each in spelling)


def _for_csv(cells: pa.Array) -> pa.Array:
    """Floats get the fewest digits that read back the same, so nothing measured is changed."""
    if pa.types.is_floating(cells.type):
        try:
            return cells.cast(pa.int64())
        except pa.ArrowInvalid:
            return cells
    if pa.types.is_boolean(cells.type):
        return cells.cast(pa.int8())
    if pa.types.is_integer(cells.type):
        return cells
    if pa.types.is_null(cells.type):
        return cells.cast(pa.string())
    # Times and names repeat down a long table, so each is spelt once.
    encoded = pa.chunked_array([cells] if isinstance(cells, pa.Array) else cells).combine_chunks().dictionary_encode()
    return _as_text(encoded.dictionary).take(encoded.indices)


def _as_text(cells: pa.Array) -> pa.Array:
    if pa.types.is_timestamp(cells.type):
        for unit in ("s", "ms", "us"):
            if not pc.any(
                pc.not_equal(rounded := cells.cast(pa.timestamp(unit, cells.type.tz), safe=False), cells)
            ).as_py():
                break
        return pc.strftime(rounded.cast(pa.timestamp(unit)), "%Y-%m-%dT%H:%M:%SZ")
    return pa.array([None if text is None else protect(str(text)) for text in cells.to_pylist()], pa.string())
