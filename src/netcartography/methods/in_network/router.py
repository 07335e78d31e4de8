"""What one router does, from the first message to the last. It is the same program wherever it runs."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from netcartography.methods.in_network.carriers import find_carriers
from netcartography.methods.in_network.certificate import Certificate
from netcartography.methods.in_network.copies import Copies
from netcartography.methods.in_network.iterations import Part, Settings, split_by_consensus, split_by_sums
from netcartography.methods.in_network.masking import Masks
from netcartography.methods.in_network.messages import Port
from netcartography.methods.in_network.noise import noise_level
from netcartography.methods.in_network.subspace import Subspace
from netcartography.methods.in_network.tree import grow_tree
from netcartography.methods.low_rank.batch import PROHIBITIVE
from netcartography.methods.low_rank.weights import weights_for_noise
from netcartography.numerics.arrays import Floats, Ints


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
    """`counters` and `routing` both have a row for each of this router's links."""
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

    copies, size = Copies(tree, carried, routing, seen), math.sqrt(squares)
    part = Part(data, seen, size, int(routers), (nuclear, sparsity), subspace, copies)
    iterate = split_by_sums if settings.rank is None else split_by_consensus
    low_rank, anomalies, rank, iterations, certificate = await iterate(part, settings)
    weights = settings.nuclear_weight or nuclear * unit, settings.sparse_weight or sparsity * unit
    island = Island(tree.root, int(routers), *weights, rank, iterations, certificate.in_unit(unit))
    return RouterFit(low_rank * unit, carried.flows, sparse.csr_array(anomalies * unit), island)
