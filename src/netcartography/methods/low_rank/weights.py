"""Penalty weights for the low-rank plus sparse model, from the data's own noise level."""

import numpy as np
from scipy import sparse

from netcartography.methods.completion import typical_loads
from netcartography.numerics.arrays import Floats
from netcartography.numerics.partial_svd import left_singular_pairs
from netcartography.numerics.spikes import typical_size, without_spikes
from netcartography.numerics.thresholds import noise_edge

ROUNDS = 10
CLIP = 2.5  # standard deviations
QUIETEST = 1e-4  # of a typical value; keeps the weights positive when there is no noise at all
NORMAL_MEDIAN = 0.6745  # of the absolute value of a standard normal variable


def noise_level(data: Floats) -> float:
    """The standard deviation of what a low-rank fit leaves, unmoved by gaps and by a minority of outlying values.

    The rank is Gavish and Donoho's for unknown noise. Each round clips the residuals, so that outliers lose their
    pull on the next fit. The rank may only double each round, or the first fit would take the outliers in.
    """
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
    aspect = len(data) / data.shape[1]
    for round_ in range(ROUNDS):
        vectors, values = left_singular_pairs(cleaned)
        rank = np.count_nonzero(values[: 2**round_] > noise_edge(values, aspect))
        fitted = vectors[:, :rank] @ (vectors[:, :rank].T @ cleaned)
        residual = data - fitted
        unfitted_share = max(1 - rank * (sum(data.shape) - rank) / observed.sum(), 0.1)
        level = np.median(np.abs(residual[observed])) / NORMAL_MEDIAN / np.sqrt(unfitted_share)
        cleaned = fitted + np.where(observed, np.clip(residual, -CLIP * level, CLIP * level), 0)
    return max(float(level), QUIETEST) * unit


def weights_for_noise(
    level: float, data: Floats, routing: sparse.csc_array | None, samples: float | None = None
) -> tuple[float, float]:
    """The nuclear and sparse weights that noise alone would just fail to exceed.

    The first is the spectral norm of such noise on the measured values, of all samples or of so many. The second is
    its largest correlation, in one sample, with a flow of typical length.
    """
    seen_level = level * np.sqrt(np.isfinite(data).mean())
    flows = data.shape[1] if routing is None else routing.shape[1]
    universal = np.sqrt(2 * np.log(max(flows, 2)))
    return float(seen_level * (np.sqrt(samples or len(data)) + np.sqrt(data.shape[1]))), float(
        seen_level * typical_column_norm(routing) * universal
    )


def typical_column_norm(routing: sparse.csc_array | None) -> float:
    if routing is None or not routing.nnz:
        return 1.0
    norms = np.sqrt(routing.power(2).sum(axis=0))
    return float(np.median(norms[norms > 0]))
