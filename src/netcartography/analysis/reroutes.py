"""The routings of a history, in the form that the array methods take."""

from collections import Counter

import numpy as np
from scipy import sparse

from netcartography.analysis.faults import Faults
from netcartography.network.routing import build_routing
from netcartography.numerics.arrays import Ints


def routings_in_force(faults: Faults, counters: tuple[str, ...]) -> tuple[tuple[sparse.csc_array, ...], Ints]:
    """The routing matrices of these counters, the longest in force first, and the number of the one at each row."""
    rows_under: Counter[frozenset[int]] = Counter()
    for rows, routing in faults.spans:
        rows_under[routing.down] += rows.stop - rows.start
    numbers = {down: number for number, (down, _) in enumerate(rows_under.most_common())}
    routed_by = np.empty(len(faults.misread), np.int64)
    for rows, routing in faults.spans:
        routed_by[rows] = numbers[routing.down]
    routings = {routing.down: routing for _, routing in faults.spans}
    return tuple(
        (routing if routing.counters == counters else build_routing(routing.topology, counters, routing.down)).matrix
        for routing in map(routings.__getitem__, numbers)
    ), routed_by
