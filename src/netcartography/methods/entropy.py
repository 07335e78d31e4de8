"""Entropy-penalised least squares (Zhang, Roughan, Lund and Donoho), a baseline for completing link loads."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from netcartography.errors import InputError
from netcartography.methods.completion import believable, fill_gaps, root_mean_square, typical_loads
from netcartography.numerics.arrays import Floats, Ints
from netcartography.numerics.convergence import Convergence
from netcartography.numerics.validation import (
    RoutingLike,
    checked_routing,
    checked_training_data,
    require_count,
    require_positive,
)


@dataclass(frozen=True, eq=False)
class EntropyFit:
    """`flows` is (samples, flows), and `loads` is what they put on the links."""

    flows: Floats
    loads: Floats
    convergence: Convergence


def entropy_penalised_flows(
    data: ArrayLike,
    routing: RoutingLike,
    pairs: ArrayLike,
    weight: float = 0.01,
    tolerance: float = 1e-3,
    max_iterations: int = 5000,
) -> EntropyFit:
    """For each sample, minimise ½‖y − SRz‖² + λ·KL(z ‖ g) over flows z ≥ 0 and gravity models g.

    g is a product of one factor per source and one per target, so the penalty is the total traffic times the mutual
    information between a packet's source and its target. `pairs` holds each flow's two node numbers. λ is `weight`
    times the root mean square of the loads. The problem is not convex in g: every sample starts from the gravity
    model of the mean loads, which also settles the routers that the sample says nothing about.
    """
    from netcartography.numerics.entropy_ascent import fit_nearly_independent_flows

    loads = checked_training_data(data)
    matrix = checked_routing(routing, loads.shape[1]).tocsr()
    ends = _checked_pairs(pairs, matrix.shape[1])
    require_positive(weight=weight, tolerance=tolerance)
    require_count(max_iterations=max_iterations)
    if (loads < 0).any() or (matrix.data < 0).any() or not matrix.nnz:
        raise InputError("The entropy penalty needs loads that are not negative, and a routing of positive shares.")
    scale = root_mean_square(loads)
    rows = (matrix.indptr.astype(np.int64), matrix.indices.astype(np.int64), matrix.data)

    def fit(sample: Floats, flows: Floats, gravity: Floats) -> tuple[int, float]:
        flows[:] = gravity
        known = np.nan_to_num(sample / scale, nan=-1)
        return fit_nearly_independent_flows(known, rows, ends, weight, flows, gravity, tolerance, max_iterations)

    flows = np.empty((len(loads), len(ends)))
    usual_gravity = np.full(len(ends), matrix.shape[0] / matrix.sum())
    fit(typical_loads(loads), flows[0], usual_gravity)
    sweeps, moved = zip(
        *(fit(sample, out, usual_gravity.copy()) for sample, out in zip(loads, flows, strict=True)), strict=True
    )
    flows *= scale
    convergence = Convergence(max(sweeps), max(moved), tolerance)
    convergence.warn_unless_converged("Entropy-penalised least squares")
    return EntropyFit(flows, flows @ matrix.T, convergence)


def complete_with_entropy(data: ArrayLike, routing: RoutingLike | None, pairs: ArrayLike | None) -> Floats:
    """Fill each sample's gaps with the loads of the flows closest to a gravity model that explain its other links."""
    if routing is None or pairs is None:
        raise InputError("The entropy method estimates flows, so it needs a topology. Give one, or use another method.")
    loads = checked_training_data(data)
    estimate = loads.copy()
    with_gaps = np.isnan(loads).any(axis=1)
    if with_gaps.any():
        # The mean rides along as one more sample, so that a link missing from all of these still has its history.
        trusted = believable(loads)
        samples = np.vstack([trusted[with_gaps], typical_loads(trusted)])
        estimate[with_gaps] = entropy_penalised_flows(samples, routing, pairs).loads[:-1]
    return fill_gaps(loads, estimate)


def _checked_pairs(pairs: ArrayLike, flows: int) -> Ints:
    ends = np.asarray(pairs)
    if ends.shape != (flows, 2) or ends.dtype.kind not in "iu" or (ends < 0).any():
        raise InputError(f"pairs must hold two node numbers for each of the {flows} flows; its shape is {ends.shape}.")
    return np.ascontiguousarray(ends, np.int64)
