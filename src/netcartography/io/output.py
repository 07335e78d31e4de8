"""Writing results: whole or not at all, and never over an input."""

import shutil
import tempfile
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Literal

import pandas as pd

from netcartography.errors import InputError

Format = Literal["csv", "parquet"]
Outputs = Mapping[str, pd.DataFrame | str]


def write_outputs(
    folder: str | PathLike[str], outputs: Outputs, *, format: Format = "csv", inputs: Iterable[Path] = ()
) -> list[Path]:
    """Write each table as NAME.csv or NAME.parquet, and each text as NAME. A name may lie in a subfolder."""
    folder = Path(folder)
    files = {name if isinstance(content, str) else f"{name}.{format}": content for name, content in outputs.items()}
    for source in inputs:
        for name in files:
            if (folder / name).exists() and source.exists() and (folder / name).samefile(source):
                raise InputError(f"{folder / name} is an input, and would be overwritten. Choose another --out folder.")
    folder.mkdir(parents=True, exist_ok=True)
    staging = Path(tempfile.mkdtemp(prefix=".writing-", dir=folder))
    try:
        for number, content in enumerate(files.values()):
            _write(content, staging / str(number), format)
        for number, name in enumerate(files):
            (folder / name).parent.mkdir(exist_ok=True)
            (staging / str(number)).replace(folder / name)
    finally:
        shutil.rmtree(staging)
    return [folder / name for name in files]


def _write(content: pd.DataFrame | str, path: Path, format: Format) -> None:
    if isinstance(content, str):
        path.write_text(content, encoding="utf-8")
        return
    table = content.reset_index(drop=content.index.name is None)
    if format == "parquet":
        table.to_parquet(path, index=False)
    else:
        table.to_csv(path, index=False, date_format="%Y-%m-%dT%H:%M:%SZ")
