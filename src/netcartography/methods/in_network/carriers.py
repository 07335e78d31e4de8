"""Which routers keep a copy of each flow's anomalies, and how those copies come to one value."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from netcartography.methods.in_network.messages import Message
from netcartography.methods.in_network.tree import Tree
from netcartography.numerics.arrays import Floats, Ints

FIRST_BURST = 4  # exchanges before the routers ask each other whether anything still changes


@dataclass(frozen=True, eq=False)
class Carried:
    """The flows of which one router keeps copies. `shared` gives the places in `flows` of those that a neighbour keeps.

    `carriers` is how many routers keep each. `squared_lengths` are of the whole routing's columns, for every flow.
    """

    flows: Ints
    shared: dict[int, Ints]
    carriers: Floats
    squared_lengths: Floats


async def find_carriers(tree: Tree, routing: sparse.csr_array) -> Carried:
    """A flow is kept by the routers whose counters see it. If they are not connected, the tree's routers join them."""
    port, every_flow = tree.port, routing.shape[1]
    flows = np.unique(routing.indices).astype(np.int64)
    own_label = np.full((len(flows), 1), port.number + 1, np.int32)
    labels = await settle(tree, await _shared(tree, flows), own_label, np.minimum)
    # Each connected piece of a flow's routers is counted at its lowest-numbered one.
    below = await tree.gather((np.bincount(flows[(labels == own_label)[:, 0]], minlength=every_flow).astype(np.int16),))
    (pieces,) = await tree.spread(below)
    crossing = np.flatnonzero((below[0] > 0) & (below[0] < pieces))
    if tree.parent is not None:
        port.send(tree.parent, (crossing.astype(np.int32),))
    flows = np.unique(np.concatenate([flows, crossing, *[(await port.receive(child))[0] for child in tree.children]]))
    kept = np.bincount(flows, minlength=every_flow).astype(np.int16)
    carriers, squared_lengths = await tree.agree(kept, routing.power(2).sum(axis=0))
    return Carried(flows, await _shared(tree, flows), carriers[flows].astype(float), squared_lengths)


async def _shared(tree: Tree, flows: Ints) -> dict[int, Ints]:
    heard = await tree.port.exchange(dict.fromkeys(tree.port.neighbours, (flows.astype(np.int32),)))
    places = {neighbour: np.flatnonzero(np.isin(flows, theirs)) for neighbour, (theirs,) in heard.items()}
    return {neighbour: rows for neighbour, rows in places.items() if len(rows)}


async def settle(
    tree: Tree, shared: dict[int, Ints], values: np.ndarray, combine: Callable[[np.ndarray, np.ndarray], np.ndarray]
) -> np.ndarray:
    """Flood a row of values per flow among its carriers until they all hold the same. `combine` is like a minimum."""
    values, changed, burst = values.copy(), np.ones(len(values), bool), FIRST_BURST
    while True:
        for _ in range(burst):
            news = {to: (pack(changed[rows])[0], *pack(values[rows[changed[rows]]])) for to, rows in shared.items()}
            changed[:] = False
            for neighbour, (flags, bitmap, entries) in (await tree.port.exchange(news)).items():
                rows = shared[neighbour][_flags(flags, len(shared[neighbour]))]
                theirs = np.zeros((len(rows), values.shape[1]), values.dtype)
                theirs[_flags(bitmap, theirs.size).reshape(theirs.shape)] = entries
                combined = combine(values[rows], theirs)
                changed[rows] |= (combined != values[rows]).any(axis=1)
                values[rows] = combined
        if not (await tree.agree(changed.any(), combine=np.logical_or))[0]:
            return values
        burst *= 2


def pack(values: np.ndarray) -> Message:
    """A bit for each entry, and the entries that are not zero."""
    flags = values != 0
    return np.packbits(flags, bitorder="little"), np.compress(flags.ravel(), values)


def _flags(bitmap: np.ndarray, count: int) -> np.ndarray:
    return np.unpackbits(bitmap, count=count, bitorder="little").view(bool)
