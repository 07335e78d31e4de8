"""The non-negative flows nearest to a prior that explain the counters."""

import numpy as np
from scipy import linalg, sparse

from netcartography.numerics.arrays import Floats
from netcartography.numerics.sparse_products import factor_covariance

POWER = 1.5  # the variance of a flow about its prior grows as this power of its size
PRIOR_VARIANCE = 0.25  # of the larger flows, relative to their squares; it only sets how far noisy counters are trusted
SMALLEST = 1e-9
NEWTON_STEPS = 40
GRADIENT_STEPS = 40


def nearest_flows(
    routing: sparse.csc_array, loads: Floats, prior: Floats, noise: Floats, freedom: Floats | float = 1.0
) -> Floats:
    """Minimise a divergence from a positive `prior` plus the squared misfit over the `noise` variances.

    The divergence has curvature x^−1.5: between relative entropy (x^−1) and Itakura-Saito (x^−2), so that a large flow
    takes more than its share of a correction. `freedom` divides each flow's term. Newton's method runs on a price λ
    per counter, with x = (prior^−½ − freedom·Rᵀλ/2)^−2.
    """
    softness = noise * (freedom * prior**POWER).sum() / (PRIOR_VARIANCE * (prior**2).sum())
    flows, prices, stiffness = prior, np.zeros(len(loads)), prior**-0.5
    for _ in range(NEWTON_STEPS):
        misfit = loads - routing @ flows - softness * prices
        if (np.abs(misfit) <= 1e-3 * loads + np.sqrt(noise)).all():
            break
        factor = factor_covariance(routing, freedom * flows**POWER, softness)
        step = linalg.cho_solve((factor.T, False), misfit, check_finite=False)
        easing = freedom * (routing.T @ step) / 2
        length = 0.6 / max((easing / stiffness).max(), 0.6)
        prices, stiffness = prices + length * step, stiffness - length * easing
        flows = stiffness**-2
    return flows


def scaled_to_loads(routing: sparse.csc_array, loads: Floats, shape: Floats) -> Floats:
    """Multiply positive flows by the one factor that best matches the loads."""
    carried = routing @ shape
    used = carried > 0
    return shape * np.exp(np.average(np.log(loads[used] / carried[used]), weights=np.sqrt(loads[used])))


def nearest_samples(
    routing: sparse.csc_array, loads: Floats, prior: Floats, variance: Floats, noise: Floats, precision: Floats
) -> Floats:
    """For each column, minimise Σ (x − prior)² / variance + Σ (Rx − loads)² / noise over x ≥ 0.

    Samples run along columns here. `precision` is the inverse of R·diag(v)·Rᵀ + diag(noise) for a v that no column of
    `variance` exceeds. It makes the first step of the accelerated dual ascent exact unless a flow reaches zero.
    """
    result = np.empty_like(prior)
    waiting = np.arange(prior.shape[1])
    tolerance = 2e-3 * loads + np.sqrt(noise)[:, None] / 2
    prices = previous = precision @ (loads - routing @ prior)
    for step in range(GRADIENT_STEPS):
        flows = routing.T @ prices
        flows *= variance
        flows += prior
        np.maximum(flows, 0, out=flows)
        misfit = loads - routing @ flows - noise[:, None] * prices
        ascended = prices + precision @ misfit
        prices, previous = ascended + (step + 1) / (step + 4) * (ascended - previous), ascended
        going = (np.abs(misfit) > tolerance).any(axis=0) & (step < GRADIENT_STEPS - 1)
        if going.mean() < 0.7:
            result[:, waiting] = flows
            if not going.any():
                break
            waiting = waiting[going]
            loads, prior, tolerance, prices, previous = (
                part.compress(going, axis=1) for part in (loads, prior, tolerance, prices, previous)
            )
            variance = variance.compress(going, axis=1) if variance.shape[1] > 1 else variance
    return result
