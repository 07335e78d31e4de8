"""The low-rank plus compressed sparse problem in the form that its solvers share, with its duality gap."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
from scipy import sparse

from netcartography.numerics.arrays import Bools, Floats
from netcartography.numerics.convergence import Convergence
from netcartography.numerics.partial_svd import spectral_norm
from netcartography.numerics.spikes import without_spikes

LONGEST_UNCHECKED = 40  # iterations
AIM = 0.5  # of the tolerance, so that few checks fail narrowly
SATURATION = 0.8  # parameters per measurement; exact recovery ends well below it


@dataclass(frozen=True, eq=False)
class Iterate:
    """A solver's present point. Its next step may overwrite the arrays.

    `anomalies` is A and Ω∘(RA), or when R = I a function that computes A. `dual` computes a guess at the dual variable.
    `step` is a cheap figure that falls with the distance to the optimum.
    """

    low_rank: Floats
    singular_values: Floats
    anomalies: tuple[Floats, Floats] | Callable[[], Floats]
    dual: Callable[["Iterate"], Floats]
    step: float

    @cached_property
    def _anomalies(self) -> tuple[Floats, Floats]:
        if isinstance(self.anomalies, tuple):
            return self.anomalies
        computed = self.anomalies()
        return computed, computed

    @property
    def sparse(self) -> Floats:
        return self._anomalies[0]

    @property
    def routed(self) -> Floats:
        return self._anomalies[1]


@dataclass(frozen=True, eq=False)
class Problem:
    """Minimise λ*‖X‖* + λ₁‖A‖₁, plus ½‖Ω∘(Y − X − RA)‖² if `noisy`, and else subject to that residual being zero.

    Time runs along columns here, as in the paper. `data` is Ω∘Y, `seen` is Ω, and no `routing` means R = I.
    The dual maximises ⟨D, Y⟩, less ½‖D‖² if `noisy`, over D that vanish outside Ω, with ‖D‖₂ ≤ λ* and ‖RᵀD‖∞ ≤ λ₁.
    """

    data: Floats
    seen: Bools
    routing: sparse.csc_array | None
    nuclear_weight: float
    sparse_weight: float
    noisy: bool
    max_rank: int | None = None

    @cached_property
    def _size(self) -> float:
        return float(np.linalg.norm(without_spikes(self.data))) or 1.0

    def residual(self, point: Iterate) -> Floats:
        residual = self.seen * point.low_rank
        residual += point.routed
        return np.subtract(self.data, residual, out=residual)

    def misfit(self, point: Iterate) -> float:
        """The residual's norm, without the cost of storing it."""
        from netcartography.numerics.splitting_steps import misfit

        return misfit(self.data, self.seen, point.low_rank, point.routed)

    def objective(self, point: Iterate) -> float:
        misfit = self.misfit(point) ** 2 / 2 if self.noisy else 0.0
        sparsity = self.sparse_weight * np.abs(point.sparse).sum()
        return float(misfit + self.nuclear_weight * point.singular_values.sum() + sparsity)

    def largest_correlations(self, dual: Floats) -> Floats:
        """‖Rᵀd‖∞ for each sample."""
        from netcartography.numerics.sparse_lasso import largest_correlations, unsigned_columns

        if self.routing is None:
            return np.maximum(dual.max(axis=0), -dual.min(axis=0))
        return largest_correlations(unsigned_columns(self.routing), dual)

    def lower_bound(self, dual: Floats) -> float:
        """The dual objective, once `dual` has been shrunk until it is feasible."""
        dual = dual / np.maximum(1, self.largest_correlations(dual) / self.sparse_weight)
        shrink = 1 / max(1, spectral_norm(dual) / self.nuclear_weight)
        return float(shrink * np.vdot(dual, self.data) - self.noisy * shrink**2 * np.vdot(dual, dual) / 2)

    def infeasibility(self, point: Iterate) -> float:
        """Thrice the residual over the smaller part: about that part's relative error, when recovery is exact."""
        whole = self._size
        smaller = min(np.linalg.norm(part) or whole for part in (point.singular_values, point.routed))
        return float(3 * self.misfit(point) / np.clip(smaller, 1e-3 * whole, whole))

    def saturated(self, point: Iterate) -> bool:
        """Whether the parts spend nearly a parameter on each measurement, as they must to fit noise."""
        rank = len(point.singular_values)
        parameters = rank * (sum(self.data.shape) - rank) + np.count_nonzero(point.sparse)
        return bool(parameters >= SATURATION * np.count_nonzero(self.seen))

    def judge(self, point: Iterate, tolerance: float, if_saturated: float, last: bool) -> tuple[Iterate, float, float]:
        """The point to report, its violation, and the tolerance that applies to it.

        The violation is the relative duality gap, or with no noise the infeasibility where that is larger. A limit on
        the rank makes the problem non-convex, and leaves only the infeasibility.
        """
        reported, infeasibility = point, 0.0
        if not self.noisy:
            infeasibility = self.infeasibility(point)
            saturated = self.saturated(point)
            tolerance = if_saturated if saturated else tolerance
            if infeasibility > tolerance and not last:
                return point, infeasibility, tolerance
            if saturated and self.routing is None and point.sparse.any():
                rest = self.data - self.seen * point.low_rank  # A has few zeros to lose, so it takes the residual in
                reported = replace(point, anomalies=(rest, rest))
            if infeasibility > tolerance or self.max_rank is not None:
                return reported, infeasibility, tolerance
        objective = self.objective(reported)
        gap = abs(objective - self.lower_bound(point.dual(point))) / (objective or 1.0)
        return reported, max(infeasibility, gap), tolerance

    def solve(
        self, points: Iterator[Iterate], tolerance: float, max_iterations: int, if_saturated: float | None = None
    ) -> tuple[Iterate, Convergence]:
        """Follow a solver until the violation is within `tolerance`, or within `if_saturated` at a saturated point.

        A check costs as much as an iteration or more, so the next falls due when the steps have shrunk as much as
        the violation still has to.
        """
        judge = partial(self.judge, tolerance=tolerance, if_saturated=if_saturated or tolerance)
        first_due = np.sqrt(tolerance) * np.linalg.norm(self.data) / 10
        due, checked, last_step = first_due, 0, np.inf
        for iteration, point in enumerate(points, 1):
            if point.step > 10 * last_step:  # the solver has gone back to an earlier point
                due = first_due
            last_step = point.step
            if point.step <= due or iteration >= min(max_iterations, checked + LONGEST_UNCHECKED):
                reported, violation, allowed = judge(point, last=iteration == max_iterations)
                if violation <= allowed or iteration == max_iterations:
                    break
                due, checked = point.step * max(AIM * allowed / violation, 1e-3), iteration
        else:
            reported, violation, allowed = judge(point, last=True)
        return reported, Convergence(iteration, violation, allowed)
