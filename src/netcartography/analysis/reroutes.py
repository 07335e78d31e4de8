"""The routings of a history, in the form that the array methods take."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from netcartography.analysis.faults import Faults
from netcartography.network.routing import build_routing
from netcartography.numerics.arrays import Ints


class Routings(NamedTuple):
    """Row t was routed by `matrices[routed_by[t]]`."""

    matrices: tuple[sparse.csc_array, ...]
    routed_by: Ints

    def between(self, rows: slice) -> "Routings":
        """Those in force in these rows, the longest in force first."""
        used, number, counts = np.unique(self.routed_by[rows], return_inverse=True, return_counts=True)
        order = np.argsort(-counts, kind="stable")
        return Routings(tuple(self.matrices[each] for each in used[order]), np.argsort(order)[number])


def routings_in_force(faults: Faults, counters: tuple[str, ...]) -> Routings:
    routings = {routing.down: routing for _, routing in faults.spans}
    numbers = {down: number for number, down in enumerate(routings)}
    routed_by = np.empty(len(faults.misread), np.int64)
    for rows, routing in faults.spans:
        routed_by[rows] = numbers[routing.down]
    matrices = (
        (routing if routing.counters == counters else build_routing(routing.topology, counters, down)).matrix
        for down, routing in routings.items()
    )
    return Routings(tuple(matrices), routed_by).between(slice(None))
