"""Flow conservation: what enters a router leaves it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from netcartography.network.routing import counter_matrix
from netcartography.network.topology import Topology
from netcartography.numerics.arrays import Bools


@dataclass(frozen=True, eq=False)
class Conservation:
    """`matrix` is (routers, counters): +1 for traffic into the router, −1 for traffic out of it.

    A router is `closed` if the counters see all of its links and its edge, so that its row sums the loads to zero.
    """

    matrix: sparse.csr_array
    closed: Bools


def conservation_of(topology: Topology, counters: Sequence[str]) -> Conservation:
    routers, links = np.arange(len(topology.nodes)), np.arange(len(topology.links))
    entering, leaving = len(links) + routers, len(links) + len(routers) + routers
    cells = np.concatenate([*topology.ends.T, routers, routers]), np.concatenate([links, links, entering, leaving])
    signs = np.repeat([-1.0, 1.0, 1.0, -1.0], [len(links), len(links), len(routers), len(routers)])
    incidence = sparse.csc_array((signs, cells), shape=(len(routers), len(topology.labels)))
    # A bundle and its members may both be there: each element is counted through the first counter that sees it.
    watched, counted = np.zeros(len(topology.labels), bool), np.zeros(len(counters))
    for number, counter in enumerate(counters):
        elements = list(topology.counters[counter])
        if not watched[elements].any():
            watched[elements], counted[number] = True, 1 / len(elements)
    matrix = sparse.csr_array(incidence @ counter_matrix(topology, counters).T @ sparse.diags_array(counted))
    matrix.eliminate_zeros()
    return Conservation(matrix, abs(incidence) @ ~watched == 0)
