"""The noisy and the noise-free problem, solved on a whole table at once."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from netcartography.errors import InputError
from netcartography.methods.brief import Brief
from netcartography.methods.low_rank.admm import admm
from netcartography.methods.low_rank.apg import accelerated_proximal_gradient
from netcartography.methods.low_rank.problem import Iterate, Problem
from netcartography.methods.low_rank.weights import column_lengths, noise_level, typical_length, weights_for_noise
from netcartography.numerics.arrays import Floats
from netcartography.numerics.convergence import Convergence
from netcartography.numerics.spikes import without_spikes
from netcartography.numerics.validation import (
    RoutingLike,
    checked_routing,
    checked_training_data,
    require_count,
    require_positive,
)

PROHIBITIVE = 1e100  # stands for an infinite weight, once the data has size 1
TOLERANCE, NOISY_TOLERANCE, LARGE = 1e-6, 1e-3, 100_000
MAX_ITERATIONS = {"admm": 3000, "apg": 50_000}


@dataclass(frozen=True, eq=False, repr=False)
class LowRankPlusSparse(Brief):
    """data ≈ low_rank + sparse @ routing.T. `low_rank` is (samples, links), with no gaps; `sparse` is (samples, flows).

    `singular_values` are those of `low_rank` that are not zero.
    """

    low_rank: Floats
    sparse: Floats
    singular_values: Floats
    nuclear_weight: float
    sparse_weight: float
    objective: float
    convergence: Convergence

    @property
    def rank(self) -> int:
        return len(self.singular_values)

    def factors(self) -> tuple[Floats, Floats]:
        """`scores` and `basis` with low_rank = scores @ basis.T, and half their squared norms its nuclear norm."""
        left, values, right = np.linalg.svd(self.low_rank, full_matrices=False)
        root = np.sqrt(values[: self.rank])
        return left[:, : self.rank] * root, right[: self.rank].T * root


def low_rank_plus_sparse(
    data: ArrayLike,
    routing: RoutingLike | None = None,
    nuclear_weight: float | None = None,
    sparse_weight: float | None = None,
    *,
    solver: Literal["admm", "apg"] = "admm",
    tolerance: float = TOLERANCE,
    max_iterations: int | None = None,
) -> LowRankPlusSparse:
    """Minimise ½‖Ω∘(Y − X − ARᵀ)‖² + λ*‖X‖* + λ₁‖A‖₁ over the low-rank loads X and the sparse flow anomalies A.

    Y is `data`, (samples, links), and Ω marks its values that are not NaN. R is `routing`, (links, flows), dense or
    sparse; None is the identity. λ* is `nuclear_weight` and λ₁ is `sparse_weight`, both in the data's unit. One that is
    not given comes from the data's noise level, and an infinite one removes its part from the model.

    It stops when the duality gap is within `tolerance` of the objective. `solver="apg"` is the paper's algorithm,
    which reaches the same optimum far more slowly.
    """
    samples = checked_training_data(data)
    matrix = None if routing is None else checked_routing(routing, samples.shape[1])
    check_settings(nuclear_weight, sparse_weight, tolerance, max_iterations)
    if solver not in MAX_ITERATIONS:
        raise InputError(f"solver is {solver!r}. Give 'admm' or 'apg'.")
    if nuclear_weight is None or sparse_weight is None:
        lengths = column_lengths(matrix, samples.shape[1])
        defaults = weights_for_noise(noise_level(samples), samples.shape, np.isfinite(samples).mean(), lengths)
        nuclear_weight, sparse_weight = nuclear_weight or defaults[0], sparse_weight or defaults[1]

    def solve(problem: Problem) -> tuple[Iterate, Convergence]:
        points = admm(problem, tolerance) if solver == "admm" else accelerated_proximal_gradient(problem)
        return problem.solve(points, tolerance, max_iterations or MAX_ITERATIONS[solver])

    fit = _split(solve, samples, matrix, (nuclear_weight, sparse_weight), noisy=True)
    fit.convergence.warn_unless_converged("Low rank plus sparse")
    return fit


def principal_component_pursuit(
    data: ArrayLike,
    routing: RoutingLike | None = None,
    rank: int | None = None,
    *,
    nuclear_weight: float = 1.0,
    sparse_weight: float | None = None,
    tolerance: float | None = None,
    max_iterations: int = MAX_ITERATIONS["admm"],
) -> LowRankPlusSparse:
    """Minimise λ*‖X‖* + λ₁‖A‖₁ subject to Y = X + ARᵀ wherever Y is measured.

    The symbols are those of `low_rank_plus_sparse`, but the weights have no unit. λ₁ defaults to λ* times the median
    length of R's columns, over the root of the number of measured values along the data's long side. Where flows
    outnumber links, more of them can mimic X, so it is raised by the cube root of their ratio. An infinite λ* is basis
    pursuit, and an infinite λ₁ is matrix completion.

    It stops when the duality gap is within `tolerance` of the objective, and the residual of the smaller part.
    `rank` limits X's rank. That problem is not convex, so then only the residual is certified.

    The default tolerance is 1e-6. Noisy data has no exact split, and would take thousands of iterations to certify so
    closely. So a table of over 100,000 values that turns out to be noisy gets 1e-3.
    """
    samples = checked_training_data(data)
    matrix = None if routing is None else checked_routing(routing, samples.shape[1])
    check_settings(nuclear_weight, sparse_weight, tolerance, max_iterations)
    require_count(rank=rank)
    if sparse_weight is None:
        lengths = column_lengths(matrix, samples.shape[1])
        balance = typical_length(lengths) / math.sqrt(np.isfinite(samples).sum() / min(samples.shape))
        balance *= max(len(lengths) / samples.shape[1], 1) ** (1 / 3)
        sparse_weight = nuclear_weight * balance if nuclear_weight < math.inf else 1.0
    if nuclear_weight == sparse_weight == math.inf:
        raise InputError("Both weights are infinite, which leaves nothing to explain the data. Make one finite.")
    if_saturated = NOISY_TOLERANCE if tolerance is None and samples.size > LARGE else None
    tolerance = tolerance or TOLERANCE

    def solve(problem: Problem) -> tuple[Iterate, Convergence]:
        return problem.solve(admm(problem, tolerance), tolerance, max_iterations, if_saturated)

    fit = _split(solve, samples, matrix, (nuclear_weight, sparse_weight), noisy=False, max_rank=rank)
    fit.convergence.warn_unless_converged("Principal component pursuit")
    return fit


def scaled_problem(
    data: Floats,
    routing: sparse.csc_array | None,
    nuclear_weight: float,
    sparse_weight: float,
    noisy: bool,
    max_rank: int | None = None,
) -> tuple[Problem, float]:
    """The problem in the unit that makes the largest value 1, and that unit."""
    by_link = np.array(data.T, order="C")
    missing = np.isnan(by_link)
    by_link[missing] = 0
    unit = float(max(by_link.max(), -by_link.min())) or 1.0
    by_link /= unit
    nuclear, sparsity = (min(w / unit if noisy else w, PROHIBITIVE) for w in (nuclear_weight, sparse_weight))
    return Problem(by_link, ~missing, routing, nuclear, sparsity, noisy, max_rank), unit


def _split(
    solve: Callable[[Problem], tuple[Iterate, Convergence]],
    data: Floats,
    routing: sparse.csc_array | None,
    weights: tuple[float, float],
    noisy: bool,
    max_rank: int | None = None,
) -> LowRankPlusSparse:
    """With R = I, an outlier that grows changes nothing in the optimum but its own entry of A.

    So the spikes are cut down first, which makes the tolerance relative to the rest of the data.
    """

    def split(table: Floats) -> LowRankPlusSparse:
        problem, unit = scaled_problem(table, routing, *weights, noisy, max_rank)
        point, convergence = solve(problem)
        parts = point.low_rank.T * unit, point.sparse.T * unit, point.singular_values * unit
        objective = problem.objective(point) * unit * (unit if noisy else 1)
        return LowRankPlusSparse(*parts, *weights, objective, convergence)

    tamed = without_spikes(data) if routing is None else data
    fit = split(tamed)
    if tamed is data:
        return fit
    excess = np.nan_to_num(data - tamed)
    if (np.sign(fit.sparse) != np.sign(excess))[excess != 0].any():  # one was no outlier after all
        return split(data)
    objective = fit.objective + fit.sparse_weight * float(np.abs(excess).sum())
    return replace(fit, sparse=fit.sparse + excess, objective=objective)


def check_settings(
    nuclear: float | None, sparsity: float | None, tolerance: float | None, iterations: int | None
) -> None:
    weights = {"nuclear_weight": nuclear, "sparse_weight": sparsity}
    require_positive(tolerance=tolerance, **{name: weight for name, weight in weights.items() if weight != math.inf})
    require_count(max_iterations=iterations)
