"""The two ways in which the routers split their counters into a low-rank part and anomalies."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from netcartography.methods.in_network.certificate import Certificate, Checks, certify
from netcartography.methods.in_network.copies import RELAXATION, Copies
from netcartography.methods.in_network.factors import Factors
from netcartography.methods.in_network.noise import with_means_in_gaps
from netcartography.methods.in_network.subspace import Subspace
from netcartography.methods.low_rank.admm import FIRST_STEP, WINDOW_GROWTH
from netcartography.numerics.arrays import Bools, Floats
from netcartography.numerics.partial_svd import SPARE

EXCHANGES = 5  # of the anomalies' copies, for each pass of the tree
LEAST_STEP = 2.5
CALM_STEP = 20.0  # above it the copies are still far from home, and their disagreement says nothing of the penalty
DRIFT = 0.2  # the weight of A's travel, which S does not show where one flow gives way to another
LAST_TUNING, MOST_TUNING = 200, 4.0  # ADMM is sure to converge only once its penalty stays put


@dataclass(frozen=True)
class Settings:
    nuclear_weight: float | None
    sparse_weight: float | None
    tolerance: float
    max_iterations: int
    rank: int | None


class Part(NamedTuple):
    """One router's share of the problem. `size` is the norm of all routers' data, and `weights` are λ* and λ₁."""

    data: Floats
    seen: Bools
    size: float
    routers: int
    weights: tuple[float, float]
    subspace: Subspace
    copies: Copies


class Split(NamedTuple):
    low_rank: Floats
    anomalies: Floats
    rank: int
    iterations: int
    certificate: Certificate


async def split_by_sums(part: Part, settings: Settings) -> Split:
    """ADMM between the low-rank part X and the router's own estimate S of its rows, with dual D and step size τ:

        X ← the singular values of S + τD, thresholded by τλ*, which takes a pass of the tree
        V ← Y − X + τD, over-relaxed
        A ← towards the lasso of Ω∘V on R with weight (1 + τ)λ₁, by exchanges with the neighbours
        D ← Ω∘(V − RA) / (1 + τ), and S ← Y − V + τD

    Y and R are this router's rows of the counters and the routing. X is kept as factors whose
    width grows with its rank. τ follows the distance that S and A travel over that of D, in ever longer windows.
    """
    data, seen, size, _, (nuclear, sparsity), subspace, copies = part
    checks = Checks(settings.tolerance)
    step_size = max(FIRST_STEP * size / nuclear, LEAST_STEP)
    estimate, dual = with_means_in_gaps(data, seen), np.zeros_like(data)
    marks, travel, review, window, width = (estimate, dual, copies.values), np.zeros(2), 1, 1.0, 2 * SPARE
    for iteration in range(1, settings.max_iterations + 1):
        threshold = step_size * nuclear
        subspace, travelled = await subspace.follow(estimate + step_size * dual, width, threshold, travel)
        values = subspace.values[subspace.values > threshold] - threshold
        width = 2 * width if len(values) + SPARE // 2 > width else len(values) + SPARE + len(values) // 10
        low_rank = subspace.rows(values)
        ahead = estimate + RELAXATION * (low_rank - estimate) - step_size * dual
        routed = await copies.fit(data - ahead, (1 + step_size) * sparsity, EXCHANGES)
        dual = (seen * (data - ahead) - routed) / (1 + step_size)
        estimate = ahead + step_size * dual

        if iteration in (checks.due, settings.max_iterations):
            enough = settings.tolerance if iteration < settings.max_iterations else math.inf
            anomalies, certificate = await certify(
                subspace, copies, data, seen, values, dual, step_size, (nuclear, sparsity), enough
            )
            if certificate.violation <= enough:
                break
            checks.failed(certificate.violation)
            if iteration <= LAST_TUNING and step_size < CALM_STEP:
                # Copies that disagree show in the residual, and copies that are held too tightly in the gap.
                lag = certificate.spectral_excess / max(certificate.duality_gap, settings.tolerance / 10)
                copies.stiffen(math.sqrt(np.clip(lag, 1 / MOST_TUNING, MOST_TUNING)))
        travel = np.zeros(2)
        if iteration >= review:
            reached = estimate, dual, copies.values
            moved = [np.sum((now - then) ** 2, axis=1) for now, then in zip(reached, marks, strict=True)]
            travel = np.array([moved[0].sum() + DRIFT * copies.penalties @ moved[2], moved[1].sum()])
            marks, review, window = reached, iteration + int(window), window * WINDOW_GROWTH
        if travelled.all() and iteration > 2:
            change = np.clip(np.sqrt(travelled[0] / travelled[1]) / step_size, 0.01, 100)
            last, step_size = step_size, max(step_size * math.sqrt(change), LEAST_STEP)
            copies.rescale((1 + step_size) / (1 + last))
    return Split(low_rank, anomalies, len(values), iteration, certificate)


async def split_by_consensus(part: Part, settings: Settings) -> Split:
    """Steps of the factors and of the anomalies in turn. Only the certificate takes the tree."""
    data, seen, size, routers, weights, subspace, copies = part
    assert settings.rank is not None
    factors, checks = (
        Factors(copies.tree.port, seen, settings.rank, weights[0], size, routers),
        Checks(settings.tolerance),
    )
    routed = np.zeros_like(data)
    for iteration in range(1, settings.max_iterations + 1):
        low_rank = await factors.step(data - routed)
        routed = await copies.fit(data - low_rank, weights[1], 1)
        if iteration in (checks.due, settings.max_iterations):
            enough = settings.tolerance if iteration < settings.max_iterations else math.inf
            whole, _ = await subspace.follow(low_rank, subspace.short_side, weights[0], exact=True)
            values, residual = whole.values[: settings.rank], seen * (data - low_rank) - routed
            anomalies, certificate = await certify(whole, copies, data, seen, values, residual, 0, weights, enough)
            if certificate.violation <= enough:
                break
            checks.failed(certificate.violation)
    rank = int(np.count_nonzero(values > settings.tolerance * weights[0]))
    return Split(whole.rows(values), anomalies, rank, iteration, certificate)
