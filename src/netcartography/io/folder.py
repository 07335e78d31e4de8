"""Whether results can be written in a folder. Light enough to ask before any work starts."""

import os
from collections.abc import Iterable
from pathlib import Path

from netcartography.errors import InputError


def check_folder(folder: Path, option: str = "--out") -> None:
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not nearest.is_dir():
        raise InputError(f"{nearest} is a file, so nothing can be written in {folder}. Choose another {option} folder.")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise InputError(f"{nearest} may not be written in. Choose another {option} folder.")


def check_file(file: Path, inputs: Iterable[Path]) -> None:
    check_folder(file.parent)
    if file.is_dir():
        raise InputError(f"{file} is a folder, so the result cannot be written there. Choose another --out folder.")
    if file.exists() and any(file.samefile(each) for each in inputs if each.exists()):
        raise InputError(f"{file} is an input, and would be overwritten. Choose another --out folder.")
