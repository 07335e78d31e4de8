"""The noise level of `low_rank.weights`, worked out among the routers."""

import numpy as np

from netcartography.methods.in_network.subspace import Subspace
from netcartography.methods.in_network.tree import Tree
from netcartography.methods.low_rank.weights import QUIETEST, ROUNDS, clipped_fit, level_of_residuals, rank_above_noise
from netcartography.numerics.arrays import Bools, Floats
from netcartography.numerics.partial_svd import SPARE
from netcartography.numerics.spikes import WILD

OCTAVES, BINS = 64, 512  # sizes run down from 1, the data's unit
SETTLED = 0.02


async def noise_level(subspace: Subspace, data: Floats, seen: Bools) -> float:
    """Medians come from summed histograms, and the median singular value from the spectrum's upper half."""
    tree = subspace.masks.tree
    typical = await _median_size(tree, data[data != 0])
    if not typical:
        return QUIETEST
    busy = (data != 0).any(axis=1)
    (busy_samples,) = await tree.agree((data != 0).any(axis=0), combine=np.logical_or)
    data, seen = data[busy][:, busy_samples], seen[busy][:, busy_samples]
    limit = WILD * np.maximum(np.median(np.abs(data), axis=1, keepdims=True), typical)
    data = np.clip(data, -limit, limit)
    links, measured = map(int, await tree.agree(len(data), seen.sum()))
    shape = links, data.shape[1]

    subspace = Subspace.empty(subspace.masks, min(shape), data.shape)
    cleaned, level = with_means_in_gaps(data, seen), typical
    for round_ in range(ROUNDS):
        floor = level * np.sqrt(max(shape))
        subspace, _ = await subspace.follow(cleaned, min(shape) // 2 + SPARE // 2, floor, exact=not round_)
        values = np.pad(subspace.values, (0, min(shape)))[: min(shape)]
        rank = rank_above_noise(values, shape, round_)
        fitted = subspace.rows(values[:rank])
        median = await _median_size(tree, (data - fitted)[seen])
        last, level = level, max(level_of_residuals(median, rank, shape, measured), QUIETEST * typical)
        if rank < 2**round_ and abs(level - last) < SETTLED * level:
            break
        cleaned = clipped_fit(fitted, data - fitted, seen, level)
    return level


def with_means_in_gaps(data: Floats, seen: Bools) -> Floats:
    return np.where(seen, data, data.sum(axis=1, keepdims=True) / np.maximum(seen.sum(axis=1, keepdims=True), 1))


async def _median_size(tree: Tree, values: Floats) -> float:
    """Zero if there are no values."""
    edges = np.linspace(-OCTAVES, 0, BINS + 1)

    def median(counts: np.ndarray) -> tuple[float]:
        reached = np.r_[0, counts.cumsum()]
        return (2 ** np.interp(reached[-1] / 2, reached, edges) if reached[-1] else 0.0,)

    counts, _ = np.histogram(np.log2(np.clip(np.abs(values), 2.0**-OCTAVES, 1)), BINS, (-OCTAVES, 0))
    return float((await tree.agree(counts.astype(np.int32), decide=median))[0])
