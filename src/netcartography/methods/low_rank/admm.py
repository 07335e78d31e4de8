"""The default solver for low rank plus compressed sparse: ADMM between the low-rank part and everything else."""

from collections.abc import Iterator
from functools import partial
from itertools import count

import numpy as np

from netcartography.methods.low_rank.problem import Iterate, Problem
from netcartography.numerics.arrays import Floats
from netcartography.numerics.partial_svd import SingularValueThresholder
from netcartography.numerics.thresholds import soft_threshold

RELAXATION = 1.3
FIRST_STEP = 0.07  # of the step size at which the thresholds would let nothing through
NOISY_BALANCE, EXACT_BALANCE = 1.0, 0.5
WINDOW_GROWTH = 1.1
SWEEPS, REDUCTION = 20, 0.3
ANCHOR = 0.05
TIGHTENING = 0.95


def admm(problem: Problem, tolerance: float) -> Iterator[Iterate]:
    """Split Y = X + Z, where Z holds RA, the noise and the gaps. The state is V = Z + τD, for dual D and step size τ.

    With ν = 1 for the noisy problem and 0 for the other, an iteration is:

        X ← the singular values of Y − V + 2τD, thresholded by τλ*
        V ← Y − X + τD, over-relaxed
        A ← the lasso of Ω∘V on R with weight (ν + τ)λ₁, which separates over the samples
        D ← Ω∘(V − RA) / (ν + τ)

    Unlike a gradient step, none of this is slowed by ‖R‖. τ follows the ratio of the distances that Z and D travel,
    measured over ever longer windows so that it settles, with a slight pull towards the ratio of their sizes.
    """
    from netcartography.numerics.sparse_lasso import descend_sparse_lassos, unsigned_columns
    from netcartography.numerics.splitting_steps import advance, mark_progress, reflect

    data, seen, noise = problem.data, problem.seen, float(problem.noisy)
    state, routed, low_rank, work, primal, dual = np.zeros((6, *data.shape))
    columns = None if problem.routing is None else unsigned_columns(problem.routing)
    sparse = routed if columns is None else np.zeros((len(columns[0]) - 1, data.shape[1]))
    thresholder = SingularValueThresholder(tolerance / 10, problem.max_rank)
    first_step_size = step_size = _first_step_size(problem)
    data_norm = np.linalg.norm(data)
    balance = NOISY_BALANCE if problem.noisy else EXACT_BALANCE
    effort, last_step, window, review = 1.0, np.inf, 1.0, 1

    for iteration in count(1):
        share = step_size / (noise + step_size)
        reflect(data, seen, state, routed, share, work)
        values = thresholder.apply(work, step_size * problem.nuclear_weight, low_rank)
        relaxation = 1 + (RELAXATION - 1) / effort if iteration > 1 and not thresholder.truncated else 1.0
        step = advance(data, seen, state, routed, share, low_rank, relaxation)
        weight = (noise + step_size) * problem.sparse_weight
        if columns is None:
            soft_threshold(np.multiply(seen, state, out=work), weight, out=sparse)
        else:
            descend_sparse_lassos(
                columns, state, seen, weight, sparse, routed, int(SWEEPS * effort), REDUCTION / effort
            )
        yield Iterate(low_rank, values, sparse, routed, partial(_dual, seen, state, routed, noise + step_size), step)

        # With exact inner solutions and a fixed τ the steps cannot grow. If they do, the inner ones were too rough.
        if step > last_step and not thresholder.truncated:
            effort = min(2 * effort, 16)
        last_step = step
        if iteration >= review or thresholder.truncated:
            primal_moved, dual_moved = mark_progress(seen, state, routed, share, step_size, primal, dual)
            if thresholder.truncated:
                balance *= TIGHTENING  # the limit on the rank breaks convexity; only a growing penalty forces agreement
            if iteration > 1 and primal_moved and dual_moved and dual.any():
                by_size = ANCHOR * data_norm / np.linalg.norm(dual)
                target = (balance * primal_moved / dual_moved) ** 0.8 * by_size**0.2
                step_size *= np.sqrt(np.clip(target / step_size, 0.01, 100))
            review, window, last_step = iteration + int(window), window * WINDOW_GROWTH, np.inf
            if step_size < 1e-14 * first_step_size:
                return  # the thresholds are lost in rounding: no X and A fit the data
            step_size = min(step_size, 1e4 * first_step_size)
            np.add(primal, np.multiply(dual, step_size, out=state), out=state)


def _first_step_size(problem: Problem) -> float:
    # The Frobenius norm stands in for the spectral one, which is dear and, for data of low rank, not far below it.
    nuclear = np.linalg.norm(problem.data) / problem.nuclear_weight
    sparse = problem.largest_correlations(problem.data).max() / problem.sparse_weight
    return max(FIRST_STEP * max(float(nuclear), sparse), float(problem.noisy)) or 1.0


def _dual(seen: Floats, state: Floats, routed: Floats, divisor: float) -> Floats:
    return (seen * state - routed) / divisor
