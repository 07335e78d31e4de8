"""Making long series small enough for a page, without losing their peaks."""

import base64
import math
from collections.abc import Sequence
from typing import Literal

import numpy as np

from netcartography.numerics.arrays import Floats, Ints
from netcartography.numerics.paged import block_rows, read_rows

Json = dict[str, object]
ROUND_MINUTES = (1, 2, 5, 10, 15, 20, 30, 60, 120, 180, 240, 360, 720, 1440)


def pool_width(samples: int, most_frames: int, step_s: float) -> int:
    """How many samples make one frame: the fewest that fit, stretched to a round duration where one is near."""
    least = math.ceil(samples / max(most_frames, 1))
    widths = (minutes * 60 / step_s for minutes in ROUND_MINUTES)
    return next((int(width) for width in widths if least <= width < 2 * least and width.is_integer()), least)


def peak_rows(values: Floats, width: int) -> Ints:
    """For each run of `width` rows, the row at which each column is highest. Shape (frames, columns)."""
    return np.array(
        [
            first + np.nan_to_num(values[first : first + width], nan=-np.inf).argmax(axis=0)
            for first in range(0, len(values), width)
        ]
    )


def at_peaks(tables: Sequence[np.ndarray], width: int) -> list[np.ndarray]:
    """Each table's cells at the `peak_rows` of the first. The tables are read a block at a time."""
    pooled = []
    for rows in block_rows(tables[0].shape, multiple=width):
        blocks = [read_rows(table, rows) for table in tables]
        peaks = peak_rows(blocks[0], width)
        pooled.append([np.take_along_axis(block, peaks, axis=0) for block in blocks])
    return [np.concatenate(parts) for parts in zip(*pooled, strict=True)]


def as_bytes(values: np.ndarray, dtype: Literal["u1", "u2", "f4"]) -> Json:
    return {"dtype": dtype, "bytes": base64.b64encode(values.astype("<" + dtype).tobytes()).decode()}


def pack_series(values: Floats, dtype: Literal["u1", "u2"]) -> Json:
    """Code each column, which is not negative, as the square root of its share of the column's peak.

    The root keeps a quiet hour legible beside a spike. The highest code is a gap. scripts/payload.js undoes it.
    """
    gap = np.iinfo(dtype).max
    peaks = np.fmax.reduce(values, axis=0, initial=0)
    codes = np.rint(np.sqrt(np.maximum(values, 0) / np.where(peaks > 0, peaks, 1)) * (gap - 1))
    return {"peaks": as_bytes(peaks, "f4"), "codes": as_bytes(np.nan_to_num(codes, nan=gap).T, dtype), "gap": gap}


def number(value: float) -> float | None:
    """JSON has no NaN."""
    return float(value) if math.isfinite(value) else None
