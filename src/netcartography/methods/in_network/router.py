"""What one router does, from the first message to the last. It is the same program wherever it runs."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from netcartography.methods.in_network.carriers import find_carriers
from netcartography.methods.in_network.certificate import Certificate, Checks, certify
from netcartography.methods.in_network.copies import RELAXATION, Copies
from netcartography.methods.in_network.masking import Masks
from netcartography.methods.in_network.messages import Port
from netcartography.methods.in_network.noise import noise_level, with_means_in_gaps
from netcartography.methods.in_network.subspace import Subspace
from netcartography.methods.in_network.tree import grow_tree
from netcartography.methods.low_rank.admm import FIRST_STEP, WINDOW_GROWTH
from netcartography.methods.low_rank.batch import PROHIBITIVE
from netcartography.methods.low_rank.weights import weights_for_noise
from netcartography.numerics.arrays import Floats, Ints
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


@dataclass(frozen=True)
class Island:
    """What the routers of one connected part agree on. `root` is the router that they elected."""

    root: int
    routers: int
    nuclear_weight: float
    sparse_weight: float
    rank: int
    iterations: int
    certificate: Certificate


@dataclass(frozen=True, eq=False)
class RouterFit:
    """`low_rank` has a row for each of the router's links, and `anomalies` one for each of its `flows`."""

    low_rank: Floats
    flows: Ints
    anomalies: sparse.csr_array
    island: Island


async def run_router(port: Port, counters: Floats, routing: sparse.csr_array, settings: Settings) -> RouterFit:
    """ADMM between the low-rank part X and the router's own estimate S of its rows, with dual D and step size τ:

        X ← the singular values of S + τD, thresholded by τλ*, which takes a pass of the tree
        V ← Y − X + τD, over-relaxed
        A ← towards the lasso of Ω∘V on R with weight (1 + τ)λ₁, by exchanges with the neighbours
        D ← Ω∘(V − RA) / (1 + τ), and S ← Y − V + τD

    Y is `counters` and R is `routing`, both with a row for each of this router's links. X is kept as factors whose
    width grows with its rank. τ follows the distance that S and A travel over that of D, in ever longer windows.
    """
    tree = await grow_tree(port)
    masks = await Masks.arrange(tree)
    carried = await find_carriers(tree, routing)
    seen, data = ~np.isnan(counters), np.nan_to_num(counters)
    # Only a power of two is sent, since the largest value is itself a counter.
    largest = np.abs(data).max(initial=0)
    unit = float((await tree.agree(largest and 2 ** np.ceil(np.log2(largest)), combine=np.maximum))[0]) or 1.0
    data /= unit
    routers, links, measured, squares = await tree.agree(1, len(data), seen.sum(), np.vdot(data, data))
    shape = max(int(links), 1), data.shape[1]
    subspace = Subspace.empty(masks, min(shape), data.shape)

    nuclear, sparsity = (w and min(w / unit, PROHIBITIVE) for w in (settings.nuclear_weight, settings.sparse_weight))
    if nuclear is None or sparsity is None:
        level = await noise_level(subspace, data, seen)
        lengths = np.sqrt(carried.squared_lengths[carried.squared_lengths > 0])
        defaults = weights_for_noise(level, shape, max(int(measured), 1) / math.prod(shape), lengths)
        nuclear, sparsity = nuclear or defaults[0], sparsity or defaults[1]

    copies, checks = Copies(tree, carried, routing, seen), Checks(settings.tolerance)
    step_size = max(FIRST_STEP * math.sqrt(squares) / nuclear, LEAST_STEP)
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

    weights = settings.nuclear_weight or nuclear * unit, settings.sparse_weight or sparsity * unit
    island = Island(tree.root, int(routers), *weights, len(values), iteration, certificate.in_unit(unit))
    return RouterFit(low_rank * unit, carried.flows, sparse.csr_array(anomalies * unit), island)
