"""The prior chance of each edge, learned from the other edges: graphs have hubs, and influence is often mutual."""

import numpy as np

from netcartography.methods.cascades.priors import GammaPrior
from netcartography.methods.cascades.sums import sum_by
from netcartography.numerics.arrays import Bools, Floats, Ints

SHAPES = np.geomspace(1, 64, 7)
HIGHEST = 0.2  # the graph's shape alone must never come near to making an edge likely


def edge_chances(source: Ints, target: Ints, edge: Bools, nodes: int, random: np.random.Generator) -> Floats:
    """Each pair's chance given the draw `edge` of all the others. The pairs are sorted by target, then source."""
    keys, reversed_keys = target * nodes + source, source * nodes + target
    reverse = np.minimum(np.searchsorted(keys, reversed_keys), len(keys) - 1)
    answered = edge[reverse] & (keys[reverse] == reversed_keys)
    chances = np.ones(len(edge))
    for end in (source, target):
        degrees = sum_by(end, edge, nodes)
        prior = GammaPrior(1, degrees.mean() + 0.1).refitted(degrees, np.ones(nodes), SHAPES, random)
        chances *= prior.posterior(degrees[end] - edge, np.ones(1)) / prior.mean
    density = (edge.sum() + 1) / (nodes * (nodes - 1) + 2)
    expected = density * chances[answered].sum()
    mutual = (edge[answered].sum() + 1) / (expected + 1)
    one_way = (edge[~answered].sum() + 1) / (max(edge.sum() - expected, 0) + 1)
    return np.minimum(density * chances * np.where(answered, mutual, one_way), HIGHEST)
