"""Sums by group."""

import numpy as np

from netcartography.numerics.arrays import Floats


def sum_by(group: np.ndarray, values: np.ndarray, groups: int = 0) -> Floats:
    """Floats even when there are no values, for which numpy gives integers."""
    return np.bincount(group, values, groups).astype(float, copy=False)
