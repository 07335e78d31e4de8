"""The paper's solver for low rank plus compressed sparse: accelerated proximal gradient."""

from collections.abc import Iterator

import numpy as np

from netcartography.methods.low_rank.problem import Iterate, Problem
from netcartography.numerics.partial_svd import spectral_norm, threshold_by_full_svd
from netcartography.numerics.thresholds import soft_threshold


def accelerated_proximal_gradient(problem: Problem) -> Iterator[Iterate]:
    """Nesterov's method on (X, A) together, with step 1/(1 + ‖R‖²), a dense R and a full SVD at each step."""
    data, seen = problem.data, problem.seen.astype(float)
    routing = np.eye(len(data)) if problem.routing is None else problem.routing.toarray()
    step_size = 1 / (1 + spectral_norm(routing) ** 2)
    low_rank, routed, sparse = np.zeros_like(data), np.zeros_like(data), np.zeros((routing.shape[1], data.shape[1]))
    earlier = low_rank.copy(), routed.copy(), sparse.copy()
    pace, momentum = 1.0, 0.0
    while True:
        now = low_rank, routed, sparse
        for old, new in zip(earlier, now, strict=True):  # extrapolate, reusing the older arrays
            old -= new
            old *= -momentum
            old += new
        (ahead_low_rank, ahead_routed, ahead_sparse), earlier = earlier, now
        descent = step_size * (data - seen * ahead_low_rank - ahead_routed)
        low_rank, values = threshold_by_full_svd(ahead_low_rank + descent, step_size * problem.nuclear_weight)
        ahead_sparse += routing.T @ descent
        sparse = soft_threshold(ahead_sparse, step_size * problem.sparse_weight)
        routed = seen * (routing @ sparse)
        step = float(np.linalg.norm(low_rank - ahead_low_rank)) / step_size
        yield Iterate(low_rank, values, (sparse, routed), problem.residual, step)
        next_pace = (1 + np.sqrt(1 + 4 * pace**2)) / 2
        pace, momentum = next_pace, (pace - 1) / next_pace
