"""Give a misfit that one flow explains to that flow. Least squares would smear it over all that cross its path."""

import numpy as np
from numba import njit
from scipy import sparse

from netcartography.numerics.arrays import Floats, Ints
from netcartography.numerics.sparse_products import quadratic_diagonal

MOST_PER_COUNTER = 0.15  # bursts in one row
BLOCK = 32  # rows whose scores are summed together, in vector registers

_Paths = tuple[np.ndarray, np.ndarray, Floats]  # the routing as CSC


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
    paths: _Paths,
    precision: Floats,
    information: Floats,
    pulls: Floats,
    lowest: Floats,
    least_gain: float,
    spared: float,
    most: int,
) -> tuple[Ints, Ints, Floats]:
    """A flow that once falls short is not looked at again, so few are left after the first look."""
    begins, counters, shares = paths
    rows, flows = np.empty((2, len(pulls) * most), np.int64)
    sizes, candidates, found = np.empty(len(rows)), np.empty((BLOCK, len(information)), np.uint64), 0
    counts = np.zeros(BLOCK, np.int64)
    for row, pull in enumerate(pulls):
        if row % BLOCK == 0:
            _first_look(paths, pulls[row : row + BLOCK], least_gain * information, candidates, counts)
        waiting, count, before = candidates[row % BLOCK], counts[row % BLOCK], found
        while count and found - before < most:
            kept, best_gain = 0, least_gain
            for flow in waiting[:count]:
                score = 0.0
                for entry in range(begins[flow], begins[flow + np.uint64(1)]):
                    score += shares[entry] * pull[counters[entry]]
                change = max(score / information[flow], lowest[row, flow])
                gain = change * (2 * score - change * information[flow])
                if gain > least_gain and not np.isnan(lowest[row, flow]):
                    waiting[kept] = flow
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
    return rows[:found], flows[:found], sizes[:found]


@njit(cache=True, nogil=True)
def _first_look(paths: _Paths, pulls: Floats, bars: Floats, candidates: np.ndarray, counts: Ints) -> None:
    """List for each row the flows whose squared score passes its bar."""
    begins, counters, shares = paths
    by_counter, scores = np.ascontiguousarray(pulls.T), np.empty(len(pulls))
    counts.fill(0)
    for flow, bar in enumerate(bars):
        scores.fill(0)
        for entry in range(begins[flow], begins[flow + 1]):
            pull, share = by_counter[counters[entry]], shares[entry]
            for row in range(len(scores)):
                scores[row] += share * pull[row]
        for row, score in enumerate(scores):
            if score * score > bar:
                candidates[row, counts[row]] = flow
                counts[row] += 1
