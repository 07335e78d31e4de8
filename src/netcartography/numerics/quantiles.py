"""Quantiles of values with gaps."""

import numpy as np

from netcartography.numerics.arrays import Floats


def quantile_seen(values: Floats, quantile: float) -> Floats:
    """Along the last axis, which is kept with one entry; NaN where there is no value.

    `np.nanquantile` takes the rows one by one in Python, and warns of the empty ones.
    """
    ordered = np.full((*values.shape[:-1], values.shape[-1] + 1), np.nan)
    ordered[..., :-1] = values
    ordered.sort()
    place = quantile * np.maximum((~np.isnan(ordered)).sum(axis=-1, keepdims=True) - 1, 0)
    lower, upper = (np.take_along_axis(ordered, rounded(place).astype(int), -1) for rounded in (np.floor, np.ceil))
    return lower + place % 1 * (upper - lower)
