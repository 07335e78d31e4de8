"""The single paths among which ECMP spreads a flow. One large transfer is hashed onto just one of them."""

import numpy as np
from scipy import sparse

from netcartography.network.routing import Routing, counter_matrix, distances, next_hops
from netcartography.numerics.arrays import Floats, Ints


class Branches:
    """Numbers each flow's equal-cost paths, without listing them. A state is a router with a destination."""

    def __init__(self, routing: Routing) -> None:
        self.routing = routing
        topology = routing.topology
        size, (tail, head) = len(topology.nodes), topology.ends.T
        up = ~np.isin(np.arange(len(tail)), list(routing.down))
        link, target = np.nonzero(next_hops(topology, up, distances(topology, up)))
        order = np.argsort(tail[link] * size + target, kind="stable")
        self._link, self._here, self._there = (
            link[order],
            (tail[link] * size + target)[order],
            (head[link] * size + target)[order],
        )
        paths: Floats = np.eye(size).ravel()
        arriving: np.ndarray = paths
        while arriving.any():
            arriving = np.bincount(self._here, arriving[self._there], size**2)
            paths = paths + arriving
        self._starts = routing.pairs[:, 0] * size + routing.pairs[:, 1]
        self._paths = paths
        self.counts: Floats = paths[self._starts]
        for route in topology.routes:
            self.counts[self._starts == tail[route.links[0]] * size + head[route.links[-1]]] = 1

    def matrix(self, flows: Ints, places: Floats) -> sparse.csc_array:
        """A column for each flow's path at `places`, a fraction in [0, 1) of the way through its numbered paths.

        A flow that ECMP does not split keeps its column of the routing matrix.
        """
        routing, topology = self.routing, self.routing.topology
        split = self.counts[flows] > 1
        column = np.flatnonzero(split)
        state, number = self._starts[flows[column]], np.floor(places * self.counts[flows])[column]
        ends = routing.pairs[flows[column]] + len(topology.links) + [0, len(topology.nodes)]
        elements, columns = [*ends.T], [column, column]
        while len(column):
            hop = np.searchsorted(self._here, state)
            last = np.searchsorted(self._here, state, "right") - 1
            while (beyond := (number >= self._paths[self._there[hop]]) & (hop < last)).any():
                number = number - beyond * self._paths[self._there[hop]]
                hop = hop + beyond
            elements.append(self._link[hop])
            columns.append(column)
            moving = self._there[hop] % (len(topology.nodes) + 1) != 0
            column, state, number = column[moving], self._there[hop][moving], number[moving]
        cells = np.concatenate(elements), np.concatenate(columns)
        paths = sparse.csc_array((np.ones(len(cells[0])), cells), shape=(len(topology.labels), len(flows)))
        unsplit = routing.matrix[:, flows] @ sparse.diags_array(1.0 * ~split)
        return sparse.csc_array(counter_matrix(topology, routing.counters) @ paths + unsplit)
