"""What the methods that estimate each sample on its own have in common."""

import numpy as np

from netcartography.methods.interpolation import complete_with_interpolation
from netcartography.numerics.arrays import Floats
from netcartography.numerics.spikes import without_spikes


def believable(data: Floats) -> Floats:
    """The data with a gap for each wild value, a single one of which would decide every mean and least-squares fit."""
    tamed = without_spikes(data)
    return data if tamed is data else np.where(tamed == data, data, np.nan)


def typical_loads(data: Floats) -> Floats:
    """Each link's mean; NaN for one that was never measured."""
    count = np.isfinite(data).sum(axis=0)
    return np.nansum(data, axis=0) / np.where(count > 0, count, np.nan)


def root_mean_square(data: Floats) -> float:
    """The size of a measured value, or 1 if all are zero or missing."""
    return float(np.sqrt(np.nansum(data**2) / max(np.isfinite(data).sum(), 1))) or 1.0


def fill_gaps(data: Floats, estimate: Floats) -> Floats:
    """Keep the measured values and take the rest from `estimate`.

    A sample with no measurement says nothing to such a method, so it is interpolated in time.
    """
    if not (data < 0).any():
        estimate = np.maximum(estimate, 0)
    completed = np.where(np.isnan(data), estimate, data)
    completed[np.isnan(data).all(axis=1)] = np.nan
    return complete_with_interpolation(completed)
