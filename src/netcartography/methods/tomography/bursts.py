"""Give a misfit that one flow explains to that flow. Least squares would smear it over all that cross its path."""

import numpy as np
from numba import njit
from scipy import sparse

from netcartography.numerics.arrays import Floats, Ints
from netcartography.numerics.sparse_products import quadratic_diagonal

SEARCHES = 2
MOST_PER_COUNTER = 0.15  # bursts found in one search of one sample


def find_bursts(
    routing: sparse.csc_array,
    precision: Floats,
    misfit: Floats,
    deviations: float,
    spared: float,
    lowest: Floats | float = -np.inf,
) -> sparse.csr_array:
    """Greedily explain each row of `misfit` by the flows that stray by over `deviations`. Shape (rows, flows).

    `precision` is the inverse covariance of a row with no burst. `spared` deviations of each burst are left in the
    misfit. No burst is below `lowest`, and there is none where that is NaN.
    """
    shape = len(misfit), routing.shape[1]
    information = np.maximum(quadratic_diagonal(routing, precision), 1e-30)
    paths = routing.indptr.astype(np.uint64), routing.indices.astype(np.uint32), routing.data
    most = int(MOST_PER_COUNTER * len(precision)) + 2
    rows, flows, sizes = _pursue(
        paths, precision, information, misfit @ precision, np.broadcast_to(lowest, shape), deviations**2, spared, most
    )
    return sparse.csr_array((sizes, (rows, flows)), shape)


@njit(cache=True, nogil=True, error_model="numpy")
def _pursue(
    paths: tuple[np.ndarray, np.ndarray, Floats],
    precision: Floats,
    information: Floats,
    pulls: Floats,
    lowest: Floats,
    least_gain: float,
    spared: float,
    most: int,
) -> tuple[Ints, Ints, Floats]:
    """Within a search, a flow that once falls short is not looked at again, so few are left after the first look."""
    begins, counters, shares = paths
    rows, flows = np.empty((2, len(pulls) * SEARCHES * most), np.int64)
    sizes, candidates, found = np.empty(len(rows)), np.empty(len(information), np.uint64), 0
    for row, pull in enumerate(pulls):
        for _ in range(SEARCHES):
            count, before = len(information), found
            for flow in range(count):
                candidates[flow] = flow
            while count and found - before < most:
                kept, best_gain = 0, least_gain
                for flow in candidates[:count]:
                    score = 0.0
                    for entry in range(begins[flow], begins[flow + np.uint64(1)]):
                        score += shares[entry] * pull[counters[entry]]
                    if score**2 <= least_gain * information[flow] or np.isnan(lowest[row, flow]):
                        continue
                    change = max(score / information[flow], lowest[row, flow])
                    gain = change * (2 * score - change * information[flow])
                    if gain > least_gain:
                        candidates[kept] = flow
                        kept += 1
                    if gain > best_gain:
                        best_gain, flows[found], sizes[found] = gain, flow, change * (1 - spared / np.sqrt(gain))
                if count := kept:
                    for entry in range(begins[flows[found]], begins[flows[found] + 1]):
                        column, amount = precision[counters[entry]], sizes[found] * shares[entry]
                        for counter in range(len(pull)):
                            pull[counter] -= amount * column[counter]
                    rows[found] = row
                    found += 1
            if found == before:
                break
    return rows[:found], flows[:found], sizes[:found]
