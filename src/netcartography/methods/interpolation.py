"""Straight lines across the gaps of each column."""

import numpy as np

from netcartography.numerics.arrays import Floats


def complete_with_interpolation(data: Floats) -> Floats:
    """Hold the nearest value before a column's first sample and after its last. An empty column stays empty."""
    complete, rows = data.copy(), np.arange(len(data))
    for column in complete.T:
        lost = np.isnan(column)
        if not lost.all():
            column[lost] = np.interp(rows[lost], rows[~lost], column[~lost])
    return complete


def distance_to_reading(data: Floats) -> Floats:
    """How many rows lie between each cell and the nearest value in its column."""
    here = np.arange(len(data))[:, None]
    rows = np.where(np.isnan(data), np.nan, here)
    return np.fmin(here - np.fmax.accumulate(rows), np.fmin.accumulate(rows[::-1])[::-1] - here)
