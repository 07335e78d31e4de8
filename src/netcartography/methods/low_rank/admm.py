"""The default solver for low rank plus compressed sparse: ADMM between the low-rank part and everything else."""

from collections.abc import Iterator
from functools import partial
from itertools import count

import numpy as np

from netcartography.methods.low_rank.polish import polish
from netcartography.methods.low_rank.problem import Iterate, Problem
from netcartography.numerics.arrays import Bools, Floats
from netcartography.numerics.partial_svd import SingularValueThresholder
from netcartography.numerics.thresholds import soft_threshold

RELAXATION = 1.3
# A noise-free problem that outlasts so many iterations is waiting for its dual, which these settings favour.
LATE, LATE_RELAXATION, LATE_BALANCE = 28, 1.8, 1.5
FIRST_STEP = 0.07  # of the step size at which the thresholds would let nothing through
NOISY_BALANCE, EXACT_BALANCE = 1.0, 0.5
WINDOW_GROWTH = 1.1
SWEEPS, REDUCTION = 20, 0.3
ANCHOR = 0.05
TIGHTENING = 0.95
FIRST_POLISH = 0.03  # the step, over the size of X, from which a fast finish is worth a try
MARKED = 2**15  # entries from which τ is steered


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
    state, work = np.zeros_like(data), np.empty_like(data)
    marks = np.zeros((2, min(data.size, MARKED)))
    routed = None
    if problem.routing is not None:
        columns = unsigned_columns(problem.routing)
        sparse, routed = np.zeros((problem.routing.shape[1], data.shape[1])), np.zeros_like(data)
    thresholder = SingularValueThresholder(tolerance / 10, problem.max_rank)
    first_step_size = step_size = _first_step_size(problem)
    data_norm = np.linalg.norm(data)
    balance = NOISY_BALANCE if problem.noisy else EXACT_BALANCE
    effort, last_step, window, review, rescale = 1.0, np.inf, 1.0, 1, 1.0
    weight, share, boldness = 0.0, 0.0, RELAXATION
    polish_at = FIRST_POLISH if routed is None and not problem.noisy else 0.0

    for iteration in count(1):
        if iteration == LATE and not problem.noisy and not thresholder.truncated:
            boldness, balance = LATE_RELAXATION, LATE_BALANCE
        reflect(data, seen, state, routed, weight, share, rescale, work)
        step_size, rescale = step_size * rescale, 1.0
        weight, share = (noise + step_size) * problem.sparse_weight, step_size / (noise + step_size)
        values = thresholder.apply(work, step_size * problem.nuclear_weight, work)
        relaxation = 1 + (boldness - 1) / effort if iteration > 1 and not thresholder.truncated else 1.0
        step = advance(data, seen, state, routed, weight, share, work, relaxation)
        if routed is not None:
            descend_sparse_lassos(
                columns, state, seen, weight, sparse, routed, int(SWEEPS * effort), REDUCTION / effort
            )
        anomalies = partial(_thresholded, seen, state, weight) if routed is None else (sparse, routed)
        point = Iterate(work, values, anomalies, partial(_dual, seen, state, noise + step_size), step)
        yield point
        if step < polish_at * np.linalg.norm(values) and values[-1] > 2 * step and not thresholder.truncated:
            polish_at /= 30
            if candidate := polish(problem, point, thresholder, tolerance):
                yield candidate

        # With exact inner solutions and a fixed τ the steps cannot grow. If they do, the inner ones were too rough.
        if step > last_step and not thresholder.truncated:
            effort = min(2 * effort, 16)
        last_step = step
        if iteration >= review or thresholder.truncated:
            primal_moved, dual_moved, dual_norm = mark_progress(seen, state, routed, weight, share, step_size, marks)
            if thresholder.truncated:
                balance *= TIGHTENING  # the limit on the rank breaks convexity; only a growing penalty forces agreement
            if iteration > 1 and primal_moved and dual_moved and dual_norm:
                target = (balance * primal_moved / dual_moved) ** 0.8 * (ANCHOR * data_norm / dual_norm) ** 0.2
                rescale = min(np.sqrt(np.clip(target / step_size, 0.01, 100)), 1e4 * first_step_size / step_size)
            review, window, last_step = iteration + int(window), window * WINDOW_GROWTH, np.inf
            if step_size * rescale < 1e-14 * first_step_size:
                return  # the thresholds are lost in rounding: no X and A fit the data


def _first_step_size(problem: Problem) -> float:
    # The Frobenius norm stands in for the spectral one, which is dear and, for data of low rank, not far below it.
    nuclear = np.linalg.norm(problem.data) / problem.nuclear_weight
    sparse = problem.largest_correlations(problem.data).max() / problem.sparse_weight
    return max(FIRST_STEP * max(float(nuclear), sparse), float(problem.noisy)) or 1.0


def _thresholded(seen: Bools, state: Floats, weight: float) -> Floats:
    sparse = soft_threshold(state, weight)
    sparse *= seen
    return sparse


def _dual(seen: Bools, state: Floats, divisor: float, point: Iterate) -> Floats:
    dual = seen * state
    dual -= point.routed
    dual /= divisor
    return dual
