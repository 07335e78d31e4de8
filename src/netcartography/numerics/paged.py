"""Tables that are too large to keep in memory: they lie in a nameless file, and are read a block of rows at a time."""

import mmap
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

BLOCK_VALUES = 1_000_000


class _Pages(mmap.mmap):
    """A shared mapping, so dropping its pages from memory loses nothing."""


def paged(blocks: Iterable[np.ndarray], folder: Path) -> np.ndarray:
    """These blocks of rows as one ordinary array. Its disk space is freed when the array is."""
    with tempfile.TemporaryFile(dir=folder) as file:
        for block in blocks:
            file.write(np.ascontiguousarray(block).data)
        file.flush()
        return np.frombuffer(_Pages(file.fileno(), 0), block.dtype).reshape(-1, block.shape[1])


def read_rows(values: np.ndarray, rows: slice) -> np.ndarray:
    """These rows of any array. A paged one takes no more memory afterwards than before."""
    owner: object = values
    while isinstance(owner, np.ndarray | memoryview):
        owner = owner.obj if isinstance(owner, memoryview) else owner.base
    if not isinstance(owner, _Pages) or not hasattr(mmap, "MADV_DONTNEED"):
        return values[rows]
    block = values[rows].copy()
    owner.madvise(mmap.MADV_DONTNEED)
    return block


def block_rows(shape: tuple[int, ...], size: int = BLOCK_VALUES, multiple: int = 1) -> list[slice]:
    """Slices of about `size` values that cover a table. All but the last hold a `multiple` of rows."""
    length = multiple * max(size // max(shape[1] * multiple, 1), 1)
    return [slice(first, first + length) for first in range(0, shape[0], length)]


def row_blocks(values: np.ndarray) -> Iterator[np.ndarray]:
    return (read_rows(values, rows) for rows in block_rows(values.shape))
