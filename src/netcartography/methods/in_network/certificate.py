"""The routers' proof that they have reached the central problem's optimum, and when to attempt it."""

import math
from dataclasses import dataclass, replace

import numpy as np

from netcartography.methods.in_network.copies import Copies
from netcartography.methods.in_network.subspace import Subspace
from netcartography.numerics.arrays import Bools, Floats

SPECTRAL_SLACK = 10  # tolerances; the residual's error is of first order, where the objective's is of second
FIRST_CHECK, SHORTEST_WAIT, LONGEST_WAIT = 22, 4, 20  # iterations


@dataclass(frozen=True)
class Certificate:
    """No solution has an objective below `lower_bound`.

    `spectral_ratio` is the paper's test: the residual's spectral norm over λ*, which is at most 1 at the optimum.
    `consensus_error` is the distance of the routers' copies of the anomalies from the agreed ones, over their size.
    """

    objective: float
    lower_bound: float
    spectral_ratio: float
    consensus_error: float

    @property
    def duality_gap(self) -> float:
        return max(self.objective - self.lower_bound, 0) / (self.objective or 1.0)

    @property
    def spectral_excess(self) -> float:
        return max(self.spectral_ratio - 1, 0) / SPECTRAL_SLACK

    @property
    def violation(self) -> float:
        return max(self.duality_gap, self.spectral_excess)

    def in_unit(self, unit: float) -> "Certificate":
        return replace(self, objective=self.objective * unit * unit, lower_bound=self.lower_bound * unit * unit)


async def certify(
    subspace: Subspace,
    copies: Copies,
    data: Floats,
    seen: Bools,
    singular_values: Floats,
    dual: Floats,
    step_size: float,
    weights: tuple[float, float],
    enough: float,
) -> tuple[Floats, Certificate]:
    """The agreed anomalies, and their certificate. One with a violation above `enough` may be only an estimate.

    The bound is that of `low_rank.problem`: the dual objective, once the dual has been shrunk until it is feasible.
    """
    tree, (nuclear, sparsity) = copies.tree, weights
    anomalies, own = await copies.agreed(), copies.values
    residual = seen * (data - subspace.rows(singular_values) - copies.routing @ anomalies)
    (pull,) = await tree.agree(copies.pull(dual * (1 + step_size)) / (1 + step_size), combine=np.maximum)
    dual = dual / np.maximum(1, pull / sparsity)
    cost = np.vdot(residual, residual) / 2 + sparsity * (np.abs(anomalies).sum(axis=1) / copies.carried.carriers).sum()
    products = (dual, data), (dual, dual), (own - anomalies,) * 2, (own, own)
    cost, gain, dual_size, apart, size = map(float, await tree.agree(cost, *(np.vdot(*pair) for pair in products)))
    objective = cost + nuclear * float(singular_values.sum())
    for exact in (False, True):
        ratio, dual_ratio = [await subspace.spectral_norm(part, nuclear, exact) / nuclear for part in (residual, dual)]
        shrink = 1 / max(1, dual_ratio)
        bound = shrink * gain - shrink**2 * dual_size / 2
        certificate = Certificate(objective, bound, ratio, math.sqrt(apart / (size or 1.0)))
        if certificate.violation > enough:
            break
    return anomalies, certificate


@dataclass
class Checks:
    """A check costs several iterations, so the next is `due` when the last two suggest that it will pass."""

    tolerance: float
    due: int = FIRST_CHECK
    last: tuple[int, float] = (0, 1.0)

    def failed(self, violation: float) -> None:
        rate = math.log(self.last[1] / violation) / (self.due - self.last[0])
        wait = 1.1 * math.log(violation / self.tolerance) / rate if rate > 0 else math.inf
        self.last = self.due, violation
        self.due += math.ceil(min(max(wait, SHORTEST_WAIT), max(LONGEST_WAIT, self.due / 4)))
