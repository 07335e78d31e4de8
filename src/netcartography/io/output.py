"""Writing results: whole or not at all, and never over an input."""

import shutil
import tempfile
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Literal

import pandas as pd

from netcartography.errors import InputError
from netcartography.io.folder import check_file
from netcartography.io.table_files import write_csv, write_parquet

Format = Literal["csv", "parquet"]
Outputs = Mapping[str, pd.DataFrame | str]


def write_outputs(
    folder: str | PathLike[str],
    outputs: Outputs,
    *,
    format: Format = "csv",
    inputs: Iterable[Path] = (),
    workshop: Path | None = None,
) -> list[Path]:
    """Write each table as NAME.csv or NAME.parquet, and each text as NAME. A name may lie in a subfolder.

    The files are prepared in `workshop`, which is on the same disk, or else in the folder itself.
    """
    if format not in ("csv", "parquet"):
        raise InputError(f"{format!r} is not a format. Give csv or parquet.")
    folder = Path(folder)
    files = {
        folder / (name if isinstance(content, str) else f"{name}.{format}"): content
        for name, content in outputs.items()
    }
    sources = list(map(Path, inputs))
    for file in files:
        check_file(file, sources)
    created = [parent for parent in (folder, *folder.parents) if not parent.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    staging = Path(tempfile.mkdtemp(prefix=".writing-", dir=workshop or folder))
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
    with path.open("wb") as stream:
        (write_parquet if format == "parquet" else write_csv)(content, stream)
