"""The proof that a solution of the factored, non-convex problem is the convex problem's optimum."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from netcartography.errors import InputError
from netcartography.numerics.arrays import Floats
from netcartography.numerics.partial_svd import spectral_norm
from netcartography.numerics.validation import RoutingLike, checked_data, require_positive, routing_or_identity


@dataclass(frozen=True)
class FactoredCertificate:
    """`stationarity` is the largest relative violation of the factored problem's optimality conditions.

    `spectral_ratio` is the residual's spectral norm over the nuclear weight. Above 1, the factors lack a direction.
    """

    stationarity: float
    spectral_ratio: float

    def holds(self, tolerance: float = 1e-3) -> bool:
        return self.stationarity <= tolerance and self.spectral_ratio <= 1 + tolerance


def factored_certificate(
    data: ArrayLike,
    routing: RoutingLike | None,
    scores: Floats,
    basis: Floats,
    sparse: Floats,
    nuclear_weight: float,
    sparse_weight: float,
) -> FactoredCertificate:
    """Judge Q = `scores`, P = `basis` and A = `sparse` on ½‖Ω∘(Y − QPᵀ − ARᵀ)‖² + ½λ*(‖P‖² + ‖Q‖²) + λ₁‖A‖₁.

    If they are stationary and the residual's spectral norm is at most λ*, then QPᵀ and A minimise the problem of
    `low_rank_plus_sparse`.
    """
    samples = checked_data(data)
    matrix = routing_or_identity(routing, samples.shape[1])
    require_positive(nuclear_weight=nuclear_weight, sparse_weight=sparse_weight)
    rank = np.shape(basis)[-1]
    expected = [(len(samples), rank), (samples.shape[1], rank), (len(samples), matrix.shape[1])]
    if [np.shape(part) for part in (scores, basis, sparse)] != expected:
        raise InputError(f"scores, basis and sparse must have the shapes {expected}.")
    residual = np.where(np.isnan(samples), 0, samples - scores @ basis.T - sparse @ matrix.T)
    pull = residual @ matrix / sparse_weight
    violations = [np.where(sparse != 0, np.abs(pull - np.sign(sparse)), np.abs(pull) - 1).max(initial=0)]
    for gradient, factor in ((residual @ basis, scores), (residual.T @ scores, basis)):
        violations.append(np.linalg.norm(gradient / nuclear_weight - factor) / (np.linalg.norm(factor) or 1.0))
    return FactoredCertificate(float(np.max(violations)), spectral_norm(residual) / nuclear_weight)
