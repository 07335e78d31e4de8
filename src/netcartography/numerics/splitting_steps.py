"""The entrywise steps of `methods.low_rank`, each fused into one pass over memory. Its `admm` defines the symbols.

Those of ADMM take τD = share·Ω∘(V − RA). `routed` is Ω∘(RA), or None when R = I: then A is V soft-thresholded by
`weight`, and need not be stored.
"""

import numpy as np
from numba import njit, uint64

from netcartography.numerics.arrays import Bools, Floats

RUN = 32  # consecutive entries that `mark_progress` samples together


@njit(cache=True, fastmath=True)
def reflect(
    data: Floats,
    seen: Bools,
    state: Floats,
    routed: Floats | None,
    weight: float,
    share: float,
    rescale: float,
    out: Floats,
) -> None:
    """Multiply τ by `rescale`, in V. Then out = Y − V + 2τD."""
    for i in range(data.shape[0]):
        for j in range(data.shape[1]):
            scaled = share * _unexplained(seen, state, routed, weight, i, j)
            out[i, j] = data[i, j] - state[i, j] + (rescale + 1) * scaled
            state[i, j] += (rescale - 1) * scaled


@njit(cache=True, fastmath=True)
def advance(
    data: Floats,
    seen: Bools,
    state: Floats,
    routed: Floats | None,
    weight: float,
    share: float,
    low_rank: Floats,
    relaxation: float,
) -> float:
    """Move V towards Y − X + τD, in place. Returns their distance."""
    squared = 0.0
    for i in range(data.shape[0]):
        for j in range(data.shape[1]):
            step = data[i, j] - low_rank[i, j] + share * _unexplained(seen, state, routed, weight, i, j) - state[i, j]
            state[i, j] += relaxation * step
            squared += step * step
    return np.sqrt(squared)


@njit(cache=True, fastmath=True)
def mark_progress(
    seen: Bools, state: Floats, routed: Floats | None, weight: float, share: float, step_size: float, marks: Floats
) -> tuple[float, float, float]:
    """How far Z and D have moved since the last call, and the size of D.

    `marks`, (2, count), holds the earlier Z and D. If it has no room for every entry, evenly spread runs stand in.
    """
    primal_moved = dual_moved = dual_size = 0.0
    inverse, count, width = 1 / step_size, marks.shape[1], state.shape[1]
    for first in range(0, count, RUN):
        i, j = divmod(first * state.size // count, width)
        for mark in range(first, min(first + RUN, count)):
            scaled = share * _unexplained(seen, state, routed, weight, uint64(i), uint64(j))
            primal, dual = state[i, j] - scaled, scaled * inverse
            primal_moved += (primal - marks[0, mark]) ** 2
            dual_moved += (dual - marks[1, mark]) ** 2
            dual_size += dual**2
            marks[0, mark], marks[1, mark] = primal, dual
            i, j = (i, j + 1) if j + 1 < width else (i + 1, 0)
    stands_for = state.size / count
    return np.sqrt(stands_for * primal_moved), np.sqrt(stands_for * dual_moved), np.sqrt(stands_for * dual_size)


@njit(cache=True, fastmath=True)
def pull_inliers(
    data: Floats, seen: Bools, low_rank: Floats, cut: float, gain: float, out: Floats
) -> tuple[float, float, Floats, Floats]:
    """out = X + gain·(Y − X) where that residual is measured and within `cut`, and X elsewhere.

    Returns the norm of those residuals, their eighth-power norm, and their number in each row and in each column.
    """
    squared, peaked, by_row, by_column = 0.0, 0.0, np.zeros(data.shape[0]), np.zeros(data.shape[1])
    for i in range(data.shape[0]):
        in_row = 0.0
        for j in range(data.shape[1]):
            residual = data[i, j] - low_rank[i, j]
            kept = 1.0 * (seen[i, j] & (abs(residual) <= cut))
            out[i, j] = low_rank[i, j] + gain * kept * residual
            squared += kept * residual**2
            peaked += kept * residual**8
            in_row += kept
            by_column[j] += kept
        by_row[i] = in_row
    return np.sqrt(squared), peaked ** (1 / 8), by_row, by_column


@njit(cache=True, fastmath=True)
def outliers(data: Floats, seen: Bools, low_rank: Floats, cut: float, out: Floats) -> Floats:
    """The residuals that `pull_inliers` leaves aside, in `out`."""
    for i in range(data.shape[0]):
        for j in range(data.shape[1]):
            residual = data[i, j] - low_rank[i, j]
            out[i, j] = residual if seen[i, j] & (abs(residual) > cut) else 0.0
    return out


@njit(cache=True, fastmath=True)
def pull_dual(seen: Bools, sparse: Floats, bound: float, change: Floats, gain: float, dual: Floats) -> None:
    """Add gain·change to D, then restore what optimality asks: |D| ≤ bound, with A's sign where A is not zero."""
    for i in range(dual.shape[0]):
        for j in range(dual.shape[1]):
            free = seen[i, j] * min(max(dual[i, j] + gain * change[i, j], -bound), bound)
            dual[i, j] = bound if sparse[i, j] > 0 else -bound if sparse[i, j] < 0 else free


@njit(cache=True, fastmath=True)
def misfit(data: Floats, seen: Bools, low_rank: Floats, routed: Floats) -> float:
    """‖Ω∘(Y − X) − routed‖."""
    squared = 0.0
    for i in range(data.shape[0]):
        for j in range(data.shape[1]):
            squared += (data[i, j] - seen[i, j] * low_rank[i, j] - routed[i, j]) ** 2
    return np.sqrt(squared)


@njit(cache=True, fastmath=True)
def _unexplained(seen: Bools, state: Floats, routed: Floats | None, weight: float, i: int, j: int) -> float:
    if routed is None:
        return seen[i, j] * min(max(state[i, j], -weight), weight)
    return seen[i, j] * state[i, j] - routed[i, j]
