"""Finished tasks on disk, each in a file named after everything that went into it."""

import os
import zipfile
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from netcartography.distributed.fingerprint import task_fingerprint

Arrays = Mapping[str, np.ndarray]


@dataclass(frozen=True)
class Shelved(Arrays):
    """A task's arrays, read when they are asked for."""

    path: Path

    @classmethod
    def of(cls, task: partial, folder: Path) -> "Shelved":
        return cls(folder / f"{task.func.__name__}-{task_fingerprint(task)}.npz")

    def __getitem__(self, name: str) -> np.ndarray:
        with np.load(self.path) as file:
            return file[name]

    def __iter__(self) -> Iterator[str]:
        with np.load(self.path) as file:
            return iter(file.files)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def is_whole(self) -> bool:
        """A power cut can leave a file that has its name but not its contents."""
        try:
            with zipfile.ZipFile(self.path) as file:
                return file.testzip() is None
        except (OSError, EOFError, zipfile.BadZipFile):
            return False

    def save(self, arrays: Mapping[str, Any]) -> None:
        unfinished = self.path.with_suffix(f".{os.getpid()}.part")
        with unfinished.open("wb") as stream:
            np.savez(stream, allow_pickle=False, **arrays)
        unfinished.replace(self.path)


def clear_others(kept: Collection[Shelved]) -> None:
    """Remove what earlier runs of the same job left for other inputs."""
    paths = {each.path for each in kept}
    for folder, job in {(path.parent, path.name.partition("-")[0]) for path in paths}:
        for path in set(folder.glob(f"{job}-{'[0-9a-f]' * 32}.*")) - paths:
            path.unlink(missing_ok=True)
