"""The low-rank plus compressed sparse problem in the form that its solvers share, with its duality gap."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from netcartography.numerics.arrays import Floats
from netcartography.numerics.convergence import Convergence
from netcartography.numerics.partial_svd import spectral_norm

LONGEST_UNCHECKED = 40  # iterations


@dataclass(frozen=True, eq=False)
class Iterate:
    """A solver's present point. Its next step may overwrite the arrays.

    `routed` is Ω∘(RA), and `dual` computes a guess at the dual variable. `step` is a cheap figure that falls with the
    distance to the optimum.
    """

    low_rank: Floats
    singular_values: Floats
    sparse: Floats
    routed: Floats
    dual: Callable[[], Floats]
    step: float


@dataclass(frozen=True, eq=False)
class Problem:
    """Minimise λ*‖X‖* + λ₁‖A‖₁, plus ½‖Ω∘(Y − X − RA)‖² if `noisy`, and else subject to that residual being zero.

    Time runs along columns here, as in the paper. `data` is Ω∘Y, `seen` is Ω, and no `routing` means R = I.
    The dual maximises ⟨D, Y⟩, less ½‖D‖² if `noisy`, over D that vanish outside Ω, with ‖D‖₂ ≤ λ* and ‖RᵀD‖∞ ≤ λ₁.
    """

    data: Floats
    seen: Floats
    routing: sparse.csc_array | None
    nuclear_weight: float
    sparse_weight: float
    noisy: bool
    max_rank: int | None = None

    def residual(self, point: Iterate) -> Floats:
        residual = self.seen * point.low_rank
        residual += point.routed
        return np.subtract(self.data, residual, out=residual)

    def objective(self, point: Iterate) -> float:
        misfit = np.linalg.norm(self.residual(point)) ** 2 / 2 if self.noisy else 0.0
        sparsity = self.sparse_weight * np.abs(point.sparse).sum()
        return float(misfit + self.nuclear_weight * point.singular_values.sum() + sparsity)

    def largest_correlations(self, dual: Floats) -> Floats:
        """‖Rᵀd‖∞ for each sample."""
        from netcartography.numerics.sparse_lasso import largest_correlations, unsigned_columns

        if self.routing is None:
            return np.abs(dual).max(axis=0)
        return largest_correlations(unsigned_columns(self.routing), dual)

    def lower_bound(self, dual: Floats) -> float:
        """The dual objective, once `dual` has been shrunk until it is feasible."""
        dual = dual / np.maximum(1, self.largest_correlations(dual) / self.sparse_weight)
        shrink = 1 / max(1, spectral_norm(dual) / self.nuclear_weight)
        return float(shrink * np.vdot(dual, self.data) - self.noisy * shrink**2 * np.vdot(dual, dual) / 2)

    def infeasibility(self, point: Iterate) -> float:
        """Thrice the residual over the smaller part: about that part's relative error, when recovery is exact."""
        whole = np.linalg.norm(self.data) or 1.0
        smaller = min(np.linalg.norm(part) or whole for part in (point.singular_values, point.routed))
        return float(3 * np.linalg.norm(self.residual(point)) / np.clip(smaller, 1e-3 * whole, whole))

    def violation(self, point: Iterate, tolerance: float) -> float:
        """The relative duality gap. With no noise, the infeasibility where that is larger.

        A limit on the rank makes the problem non-convex, and leaves only the residual.
        """
        infeasibility = 0.0
        if not self.noisy:
            infeasibility = self.infeasibility(point)
            if infeasibility > tolerance or self.max_rank is not None:
                return infeasibility
        objective = self.objective(point)
        return max(infeasibility, abs(objective - self.lower_bound(point.dual())) / (objective or 1.0))

    def solve(self, points: Iterator[Iterate], tolerance: float, max_iterations: int) -> tuple[Iterate, Convergence]:
        """Follow a solver until the violation is within tolerance.

        A check costs as much as an iteration or more, so the next falls due when the steps have shrunk as much as
        the violation still has to.
        """
        due, checked = np.sqrt(tolerance) * np.linalg.norm(self.data) / 10, 0
        for iteration, point in enumerate(points, 1):
            if point.step <= due or iteration >= min(max_iterations, checked + LONGEST_UNCHECKED):
                violation = self.violation(point, tolerance)
                if violation <= tolerance or iteration == max_iterations:
                    break
                due, checked = point.step * max(0.7 * tolerance / violation, 0.01), iteration
        else:
            violation = self.violation(point, tolerance)
        return point, Convergence(iteration, violation, tolerance)
