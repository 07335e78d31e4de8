"""Saved trackers and models: named arrays in one .npz file, with a kind and a format version."""

import zipfile
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import ArrayLike

from netcartography.errors import InputError

StateFile = str | PathLike[str] | BinaryIO


def save_state(path: StateFile, kind: str, version: int, arrays: Mapping[str, ArrayLike]) -> None:
    """An earlier file at `path` is replaced only once the new one is whole."""
    if not isinstance(path, str | PathLike):
        contents: dict[str, Any] = {**arrays, "_kind": kind, "_version": version}
        np.savez(path, allow_pickle=False, **contents)
        return
    staging = Path(path).with_name(f".{Path(path).name}.writing")
    try:
        with staging.open("wb") as file:
            save_state(file, kind, version, arrays)
        staging.replace(path)
    finally:
        staging.unlink(missing_ok=True)


def load_state(path: StateFile, kind: str, version: int) -> dict[str, np.ndarray]:
    try:
        with np.lib.npyio.NpzFile(path) as saved:  # type: ignore[arg-type]
            arrays = dict(saved)
        saved_kind, saved_version = str(arrays.pop("_kind")), int(arrays.pop("_version"))
    except (zipfile.BadZipFile, KeyError, ValueError) as error:
        raise InputError(f"{path} is not a saved {kind}, or is damaged.") from error
    if saved_kind != kind:
        raise InputError(f"{path} holds a saved {saved_kind}, not a {kind}.")
    if saved_version != version:
        raise InputError(
            f"{path} has format {saved_version}, and this release reads {version}. Upgrade netcartography."
        )
    return arrays


def with_prefixes(**parts: Mapping[str, Any]) -> dict[str, np.ndarray]:
    """The states of several parts as one."""
    return {f"{prefix}.{name}": np.asarray(value) for prefix, part in parts.items() for name, value in part.items()}


def part_of(state: Mapping[str, np.ndarray], prefix: str) -> dict[str, np.ndarray]:
    return {name.removeprefix(f"{prefix}."): value for name, value in state.items() if name.startswith(f"{prefix}.")}
