"""The routing matrix: the share of each flow that each counter sees."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from netcartography.network.topology import Topology, arrow
from netcartography.numerics.arrays import Bools, Floats, Ints

EQUAL_COST = 1e-9  # relative; absorbs the rounding in sums of fractional weights


@dataclass(frozen=True, eq=False)
class Routing:
    """`matrix` has a row per counter and a column per flow. `pairs` holds each flow's two node numbers.

    The flows are the ordered pairs that have a path when every link is up, so the routings of one topology line
    up column by column. A flow that the links in `down` cut off has an empty column.
    """

    topology: Topology
    counters: tuple[str, ...]
    pairs: Ints
    matrix: sparse.csc_array
    down: frozenset[int] = frozenset()

    @cached_property
    def flows(self) -> tuple[str, ...]:
        nodes = self.topology.nodes
        return tuple(arrow(nodes[source], nodes[target]) for source, target in self.pairs.tolist())

    def without(self, links: Collection[int]) -> "Routing":
        """The routing of the same counters while exactly these links are down."""
        return self if frozenset(links) == self.down else build_routing(self.topology, self.counters, links)


def build_routing(topology: Topology, counters: Sequence[str] | None = None, down: Collection[int] = ()) -> Routing:
    """Route every flow on shortest paths, split evenly at each hop, or on its explicit routes while they are up.

    `counters` defaults to `topology.labels`.
    """
    size = len(topology.nodes)
    up = np.ones(len(topology.links), bool)
    pairs = np.argwhere(np.isfinite(distances(topology, up)) & ~np.eye(size, dtype=bool))
    up[list(down)] = False
    distance = distances(topology, up)
    on_links = _follow_routes(topology, up, pairs, _equal_cost_shares(topology, up, distance, pairs))
    carried = np.flatnonzero(np.isfinite(distance[pairs[:, 0], pairs[:, 1]]))
    at_edges = [
        sparse.csc_array((np.ones(len(carried)), (end, carried)), shape=(size, len(pairs))) for end in pairs[carried].T
    ]
    names = tuple(topology.labels if counters is None else counters)
    matrix = sparse.csc_array(counter_matrix(topology, names) @ sparse.vstack([on_links, *at_edges]))
    matrix.sort_indices()
    return Routing(topology, names, pairs, matrix, frozenset(down))


def counter_matrix(topology: Topology, counters: Sequence[str]) -> sparse.csr_array:
    """Which of the topology's elements each counter adds up, shape (counters, elements)."""
    watched = [topology.counters[counter] for counter in counters]
    elements = np.array([element for group in watched for element in group], np.int64)
    starts = np.cumsum([0, *map(len, watched)])
    return sparse.csr_array((np.ones(len(elements)), elements, starts), shape=(len(watched), len(topology.labels)))


def distances(topology: Topology, up: Bools) -> Floats:
    """The IGP cost from each router to each other over the links that are up; infinite where there is no path."""
    cost = np.full((len(topology.nodes),) * 2, np.inf)
    np.minimum.at(cost, tuple(topology.ends[up].T), topology.weights[up])
    return dijkstra(sparse.csr_array(np.where(np.isfinite(cost), cost, 0)))


def next_hops(topology: Topology, up: Bools, distance: Floats) -> Bools:
    """Whether each link lies on a shortest path to each router, shape (links, routers)."""
    tail, head = topology.ends.T
    closer = up[:, None] & (distance[head] < distance[tail])
    return closer & (topology.weights[:, None] + distance[head] <= distance[tail] * (1 + EQUAL_COST))


def _equal_cost_shares(topology: Topology, up: Bools, distance: Floats, pairs: Ints) -> sparse.csc_array:
    """Move every flow one hop at a time. A state is a router together with the destination."""
    size, (tail, head) = len(topology.nodes), topology.ends.T
    link, target = np.nonzero(next_hops(topology, up, distance))
    here, there = tail[link] * size + target, head[link] * size + target
    split = 1 / np.bincount(here)[here]
    hop = sparse.csc_array((split, (there, here)), shape=(size**2, size**2))
    leave = sparse.csc_array((split, (link, here)), shape=(len(tail), size**2))
    starts = (pairs[:, 0] * size + pairs[:, 1], np.arange(len(pairs)))
    moving = sparse.csc_array((np.ones(len(pairs)), starts), shape=(size**2, len(pairs)))
    hops = [(leave @ moving).tocoo()]
    while (moving := hop @ moving).nnz:
        hops.append((leave @ moving).tocoo())
    shares, links, flows = (np.concatenate([getattr(each, part) for each in hops]) for part in ("data", "row", "col"))
    return sparse.csc_array((shares, (links, flows)), shape=hops[0].shape)


def _follow_routes(topology: Topology, up: Bools, pairs: Ints, shares: sparse.csc_array) -> sparse.csc_array:
    """Replace the columns of the flows that have a working explicit route. Working routes share the whole flow."""
    working = defaultdict(list)
    for route in topology.routes:
        if up[list(route.links)].all():
            working[topology.ends[route.links[0], 0], topology.ends[route.links[-1], 1]].append(route)
    if not working:
        return shares
    column = {(source, target): number for number, (source, target) in enumerate(pairs.tolist())}
    entries = [
        (route.share / sum(other.share for other in routes), link, column[ends])
        for ends, routes in working.items()
        for route in routes
        for link in route.links
    ]
    values, links, flows = map(np.array, zip(*entries, strict=True))
    on_shortest_paths = np.ones(len(pairs))
    on_shortest_paths[flows] = 0
    return shares @ sparse.diags_array(on_shortest_paths) + sparse.csc_array((values, (links, flows)), shares.shape)
