"""Increments of counters with lost polls."""

import numpy as np

from netcartography.methods.changes import kernels
from netcartography.methods.changes.kernels import Gaps
from netcartography.numerics.arrays import Bools, Floats, Ints

LEAST_SEEN = 0.1  # a sample with fewer of its counters says too little to be worth a large factorisation


def usable(seen: Bools) -> Bools:
    return seen.mean(axis=-1) >= LEAST_SEEN


def standardised(increments: Floats, weights: Floats) -> Floats:
    """The increments that count, each scaled as if it spanned one sample."""
    return increments[weights > 0] * np.sqrt(weights[weights > 0])[:, None]


def factored_gaps(lost: Bools, precisions: Floats, blocks: Ints) -> Gaps:
    counts = lost.sum(axis=1)
    starts, factor_starts = np.zeros((2, len(lost) + 1), np.int64)
    starts[1:], factor_starts[1:] = counts.cumsum(), (counts * (counts + 1) // 2).cumsum()
    gaps = Gaps(starts, np.flatnonzero(lost) % lost.shape[1], factor_starts, np.empty(factor_starts[-1]))
    kernels.factor_gaps(precisions, blocks, gaps)
    return gaps


def completed(increments: Floats, precision: Floats) -> Floats:
    """Draw each lost increment from its law given the others. The conditional mean would bias variances down."""
    lost = np.isnan(increments)
    if not lost.any():
        return increments
    filled, blocks = np.where(lost, 0, increments), np.zeros(len(lost), np.int64)
    draws = np.random.default_rng(0).standard_normal(lost.sum())
    gaps = factored_gaps(lost, precision[None], blocks)
    kernels.condition(precision[None], blocks, gaps, 0, filled @ precision, draws)
    filled[lost] = draws
    return filled
