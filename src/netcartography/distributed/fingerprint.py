"""Digests that change whenever a result could: of a task with all its arguments, and of the code that runs it."""

import hashlib
from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from functools import cache, partial
from pathlib import Path, PurePath

import numpy as np
import pandas as pd
from scipy import sparse


@cache
def code_fingerprint() -> str:
    """A version number would miss an install from git. Line ends differ between checkouts, and are left out."""
    files = sorted(Path(__file__).parent.parent.rglob("*.py"), key=PurePath.as_posix)
    return hashlib.sha256(b"".join(file.read_bytes().replace(b"\r", b"") for file in files)).hexdigest()


def task_fingerprint(task: partial) -> str:
    digest = hashlib.sha256(code_fingerprint().encode())
    for part in _parts((task.func.__module__, task.func.__qualname__, task.args, task.keywords)):
        digest.update(part.encode(errors="backslashreplace") + b"\0" if isinstance(part, str) else part.data)
    return digest.hexdigest()[:32]


def _parts(value: object) -> Iterator[str | np.ndarray]:
    """A pickle will not do: it also holds what objects have cached, and the order of sets."""
    if isinstance(value, np.ndarray):
        yield from (f"{value.dtype.str}{value.shape}", np.ascontiguousarray(value))
    elif isinstance(value, sparse.csc_array):
        yield from _parts((value.shape, value.indptr, value.indices, value.data))
    elif isinstance(value, pd.DatetimeIndex):
        yield from _parts((str(value.dtype), value.asi8))
    elif is_dataclass(value):
        yield from _parts([getattr(value, field.name) for field in fields(value)])
    elif isinstance(value, dict):
        yield from _parts(list(value.items()))
    elif isinstance(value, frozenset):
        yield from _parts(sorted(value))
    elif isinstance(value, tuple | list):
        yield f"[{len(value)}"
        for item in value:
            yield from _parts(item)
    elif isinstance(value, str | int | float | slice | PurePath | np.generic | None):
        yield repr(value)
    else:
        raise TypeError(f"A {type(value).__name__} has no fingerprint.")
