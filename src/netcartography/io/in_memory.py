"""Tables that a caller holds in some other form than a DataFrame."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from netcartography.errors import InputError

Tabular: TypeAlias = str | PathLike[str] | pd.DataFrame | pd.Series | np.ndarray | Mapping[str, Any] | Sequence[Any]


def file_or_frame(source: Tabular, name: str, columns: Sequence[str] = ()) -> str | PathLike[str] | pd.DataFrame:
    """A mapping holds columns. An array or a list holds rows, which have these `columns` unless they name their own."""
    if isinstance(source, str | PathLike):
        return source
    mend = "Give a file's path, a DataFrame, or rows of " + (f"({', '.join(columns)})." if columns else "numbers.")
    try:
        frame = source if isinstance(source, pd.DataFrame) else pd.DataFrame(source).infer_objects()
    except (TypeError, ValueError):
        raise InputError(f"{name} is of type {type(source).__name__}, and holds no table. {mend}") from None
    if frame.empty:
        raise InputError(f"{name} has no rows. {mend}")
    if frame is source or not columns or not isinstance(frame.columns, pd.RangeIndex):
        return frame
    if frame.shape[1] != len(columns):
        raise InputError(f"{name} has rows of length {frame.shape[1]}. {mend}")
    frame = frame.set_axis(list(columns), axis=1)
    # In an array of floats, node 3 is 3.0.
    whole = [name for name, cells in frame.items() if cells.dtype.kind == "f" and (cells % 1 == 0).all()]
    return frame.astype({name: int for name in whole if name not in ("time", columns[-1])})
