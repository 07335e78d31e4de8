"""Writing results: whole or not at all, and never over an input."""

import csv
import io
import shutil
import tempfile
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from netcartography.errors import InputError
from netcartography.io.folder import check_folder
from netcartography.io.spreadsheet import protect

Format = Literal["csv", "parquet"]
Outputs = Mapping[str, pd.DataFrame | str]


def write_outputs(
    folder: str | PathLike[str], outputs: Outputs, *, format: Format = "csv", inputs: Iterable[Path] = ()
) -> list[Path]:
    """Write each table as NAME.csv or NAME.parquet, and each text as NAME. A name may lie in a subfolder."""
    if format not in ("csv", "parquet"):
        raise InputError(f"{format!r} is not a format. Give csv or parquet.")
    folder = Path(folder)
    files = {
        folder / (name if isinstance(content, str) else f"{name}.{format}"): content
        for name, content in outputs.items()
    }
    sources = [source for source in map(Path, inputs) if source.exists()]
    for file in files:
        check_folder(file.parent)
        if file.is_dir():
            raise InputError(f"{file} is a folder, so the result cannot be written there. Choose another --out folder.")
        if file.exists() and any(map(file.samefile, sources)):
            raise InputError(f"{file} is an input, and would be overwritten. Choose another --out folder.")
    created = [parent for parent in (folder, *folder.parents) if not parent.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    staging = Path(tempfile.mkdtemp(prefix=".writing-", dir=folder))
    try:
        for number, content in enumerate(files.values()):
            _write(content, staging / str(number), format)
        for number, file in enumerate(files):
            file.parent.mkdir(parents=True, exist_ok=True)
            (staging / str(number)).replace(file)
    finally:
        shutil.rmtree(staging)
        for parent in created:
            if not any(parent.iterdir()):
                parent.rmdir()
    return list(files)


def _write(content: pd.DataFrame | str, path: Path, format: Format) -> None:
    if isinstance(content, str):
        path.write_text(content, encoding="utf-8")
        return
    named = [] if content.index.name is None else [(content.index.name, content.index)]
    named += content.items()
    names, columns = [str(name) for name, _ in named], [pa.array(cells, from_pandas=True) for _, cells in named]
    with path.open("wb") as stream:
        if format == "parquet":
            import pyarrow.parquet as parquet

            texts = [name for name, cells in zip(names, columns, strict=True) if not pa.types.is_floating(cells.type)]
            parquet.write_table(pa.table(columns, names), stream, use_dictionary=texts)
        else:
            _write_csv(names, list(map(_for_csv, columns)), stream)


def _for_csv(cells: pa.Array) -> pa.Array:
    """Floats get the fewest digits that read back the same, so nothing measured is changed."""
    if pa.types.is_floating(cells.type):
        values = np.nan_to_num(cells.to_numpy(zero_copy_only=False), posinf=0.5, neginf=0.5)
        whole = (values == np.rint(values)).all() and np.abs(values).max(initial=0) < 2**53
        return cells.cast(pa.int64()) if whole else cells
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


def _write_csv(names: list[str], columns: list[pa.Array], stream: io.BufferedWriter) -> None:
    header = io.StringIO()
    # A spreadsheet that splits on semicolons would otherwise start a new cell inside a name.
    quoted = any(mark in name for name in names for mark in ";\t\r")
    csv.writer(header, lineterminator="\n", quoting=csv.QUOTE_ALL if quoted else csv.QUOTE_MINIMAL).writerow(
        map(protect, names)
    )
    stream.write(header.getvalue().encode())
    texts = [cells for cells in columns if pa.types.is_string(cells.type)]
    plain = not any(pc.any(pc.match_substring_regex(cells, '[,;"\t\r\n]')).as_py() for cells in texts)
    options = pyarrow.csv.WriteOptions(
        include_header=False, batch_size=max(64, 2**19 // len(names)), quoting_style="none" if plain else "needed"
    )
    pyarrow.csv.write_csv(pa.table(columns, names), stream, options)
