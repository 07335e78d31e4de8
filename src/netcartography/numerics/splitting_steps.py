"""The entrywise steps of `methods.low_rank.admm`, each fused into one pass over memory. It defines the symbols."""

import numpy as np
from numba import njit

from netcartography.numerics.arrays import Floats


@njit(cache=True, fastmath=True)
def reflect(data: Floats, seen: Floats, state: Floats, routed: Floats, share: float, out: Floats) -> None:
    """out = Y − V + 2τD, where τD = share·(Ω∘V − routed)."""
    for i in range(data.shape[0]):
        for j in range(data.shape[1]):
            out[i, j] = data[i, j] - state[i, j] + 2 * share * (seen[i, j] * state[i, j] - routed[i, j])


@njit(cache=True, fastmath=True)
def advance(
    data: Floats, seen: Floats, state: Floats, routed: Floats, share: float, low_rank: Floats, relaxation: float
) -> float:
    """Move V towards Y − X + τD, in place. Returns their distance."""
    squared = 0.0
    for i in range(data.shape[0]):
        for j in range(data.shape[1]):
            step = data[i, j] - low_rank[i, j] + share * (seen[i, j] * state[i, j] - routed[i, j]) - state[i, j]
            state[i, j] += relaxation * step
            squared += step * step
    return np.sqrt(squared)


@njit(cache=True, fastmath=True)
def mark_progress(
    seen: Floats, state: Floats, routed: Floats, share: float, step_size: float, primal: Floats, dual: Floats
) -> tuple[float, float]:
    """Overwrite an earlier Z and D with the present ones, and return how far each has moved."""
    primal_moved = dual_moved = 0.0
    inverse = 1 / step_size
    for i in range(state.shape[0]):
        for j in range(state.shape[1]):
            scaled = share * (seen[i, j] * state[i, j] - routed[i, j])
            primal_moved += (state[i, j] - scaled - primal[i, j]) ** 2
            dual_moved += (scaled * inverse - dual[i, j]) ** 2
            primal[i, j], dual[i, j] = state[i, j] - scaled, scaled * inverse
    return np.sqrt(primal_moved), np.sqrt(dual_moved)
