"""Keeping simulated traffic within the capacities that a topology gives."""

import numpy as np
from scipy import sparse

from netcartography.network.routing import Routing
from netcartography.numerics.arrays import Floats

TYPICAL_BPS = 2e9  # the median link's load, where no capacity sets a scale
TYPICAL_UTILISATION = 0.2
HIGHEST_MEAN_UTILISATION = 0.42


def capacities(routing: Routing) -> Floats:
    """Each counter's capacity; infinite where it is unknown."""
    given = np.array([routing.topology.capacity_bps(counter) for counter in routing.counters])
    return np.where(given > 0, given, np.inf)


def typical_link_load(routing: Routing, means: Floats) -> float:
    loads = (routing.matrix @ means)[: len(routing.topology.links)]
    return float(np.median(loads[loads > 0]))


def fit_to_capacity(routing: Routing, means: Floats) -> Floats:
    """Scale mean flows to bit/s, then shrink those that cross a link which an engineer would call too full."""
    capacity = capacities(routing)
    used = routing.matrix @ means / capacity
    if not used.any():
        return means * TYPICAL_BPS / typical_link_load(routing, means)
    means = means * TYPICAL_UTILISATION / np.median(used[used > 0])
    return means * admitted_share(routing.matrix, routing.matrix @ means, HIGHEST_MEAN_UTILISATION * capacity)


def admitted_share(matrix: sparse.csc_array, loads: Floats, capacity: Floats) -> Floats:
    """The share of each flow that gets through, when each is slowed in proportion at its fullest counter."""
    overload = np.ones(matrix.shape[1])
    flow_of_entry = np.repeat(np.arange(matrix.shape[1]), np.diff(matrix.indptr))
    entries = np.flatnonzero((loads > capacity)[matrix.indices])
    np.maximum.at(overload, flow_of_entry[entries], (loads / capacity)[matrix.indices[entries]])
    return 1 / overload
