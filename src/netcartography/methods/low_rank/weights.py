"""Penalty weights for the low-rank plus sparse model, from the data's own noise level."""

import math

import numpy as np
from scipy import sparse

from netcartography.methods.completion import typical_loads
from netcartography.numerics.arrays import Bools, Floats
from netcartography.numerics.partial_svd import left_singular_pairs
from netcartography.numerics.spikes import typical_size, without_spikes
from netcartography.numerics.thresholds import noise_edge

ROUNDS = 10
CLIP = 2.5  # standard deviations
QUIETEST = 1e-4  # of a typical value; keeps the weights positive when there is no noise at all
NORMAL_MEDIAN = 0.6745  # of the absolute value of a standard normal variable


def noise_level(data: Floats) -> float:
    """The standard deviation of what a low-rank fit leaves, unmoved by gaps and by a minority of outlying values."""
    unit = typical_size(data)
    data = without_spikes(data) / unit
    busy = np.nan_to_num(data) != 0
    data = data[busy.any(axis=1)][:, busy.any(axis=0)]
    if not data.size:
        return QUIETEST * unit
    cleaned = np.where(np.isnan(data), typical_loads(data), data)
    if len(data) > data.shape[1]:
        data, cleaned = data.T, cleaned.T
    observed = ~np.isnan(data)
    for round_ in range(ROUNDS):
        vectors, values = left_singular_pairs(cleaned)
        rank = rank_above_noise(values, data.shape, round_)
        fitted = vectors[:, :rank] @ (vectors[:, :rank].T @ cleaned)
        residual = data - fitted
        level = level_of_residuals(float(np.median(np.abs(residual[observed]))), rank, data.shape, observed.sum())
        cleaned = clipped_fit(fitted, residual, observed, level)
    return max(level, QUIETEST) * unit


def rank_above_noise(singular_values: Floats, shape: tuple[int, ...], round_: int) -> int:
    """Gavish and Donoho's rank. It may only double each round, or the first fit would take the outliers in."""
    return int(np.count_nonzero(singular_values[: 2**round_] > noise_edge(singular_values, min(shape) / max(shape))))


def level_of_residuals(median_size: float, rank: int, shape: tuple[int, ...], measured: int) -> float:
    unfitted_share = max(1 - rank * (sum(shape) - rank) / measured, 0.1)
    return median_size / NORMAL_MEDIAN / math.sqrt(unfitted_share)


def clipped_fit(fitted: Floats, residual: Floats, observed: Bools, level: float) -> Floats:
    """The data for the next round, in which outliers have lost their pull."""
    return fitted + np.where(observed, np.clip(residual, -CLIP * level, CLIP * level), 0)


def weights_for_noise(
    level: float, shape: tuple[float, ...], share_seen: float, lengths: Floats
) -> tuple[float, float]:
    """The nuclear and sparse weights that noise alone would just fail to exceed. `lengths` are the flows' columns'.

    The first is the spectral norm of such noise on the measured values of a table of this shape. The second is its
    largest correlation, in one sample, with a flow of typical length.
    """
    seen_level = level * math.sqrt(share_seen)
    universal = math.sqrt(2 * math.log(max(len(lengths), 2)))
    return seen_level * sum(map(math.sqrt, shape)), seen_level * typical_length(lengths) * universal


def column_lengths(routing: sparse.csc_array | None, links: int) -> Floats:
    return np.ones(links) if routing is None else np.sqrt(routing.power(2).sum(axis=0))


def typical_length(lengths: Floats) -> float:
    return float(np.median(lengths[lengths > 0])) if lengths.any() else 1.0
