"""Iterative proportional fitting of positive flows to their sums."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from netcartography.numerics.arrays import Floats


def proportional_sweep(routing: sparse.csc_array, loads: Floats, small: float) -> Callable[[Floats], Floats]:
    """A step that scales each flow by the geometric mean of its counters' misfits. `small` is added to every load."""
    by_flow, shares = routing.T, np.maximum(routing.sum(axis=0), 1e-9)
    return lambda flows: flows * np.exp(by_flow @ np.log((loads + small) / (routing @ flows + small)) / shares)
