"""Give a misfit that one flow explains to that flow. Least squares would smear it over all that cross its path."""

import numpy as np
from scipy import sparse

from netcartography.numerics.arrays import Floats, Ints
from netcartography.numerics.compiling import compiled
from netcartography.numerics.sparse_products import Columns, entries_of, quadratic_diagonal

MOST_PER_COUNTER = 0.15  # bursts in one row
BLOCK = 32  # rows whose scores are summed together, in vector registers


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
    shape, paths, pulls = (len(misfit), routing.shape[1]), Columns.of(routing), misfit @ precision
    information = np.maximum(quadratic_diagonal(paths, precision), 1e-30)
    most = int(MOST_PER_COUNTER * len(precision)) + 2
    flows, sizes = np.full((len(pulls), most), -1), np.empty((len(pulls), most))
    # One type for each argument means one compilation.
    floors = np.ascontiguousarray(np.atleast_2d(lowest).T, float)
    rules = paths, np.ascontiguousarray(precision), information, floors, float(deviations**2), float(spared)
    candidates, bars = np.empty((BLOCK, shape[1]), np.uint32), deviations**2 * information
    for first in range(0, len(pulls), BLOCK):
        counts = np.zeros(len(block := pulls[first : first + BLOCK]), np.int64)
        _first_look(paths, block.T.copy(), bars, np.empty(len(block)), candidates, counts)
        _pursue(*rules, first, pulls, candidates, counts, flows, sizes)
    found = flows >= 0
    return sparse.csr_array((sizes[found], (np.nonzero(found)[0], flows[found])), shape)


@compiled
def _first_look(
    paths: Columns, pulls: Floats, bars: Floats, scores: Floats, candidates: np.ndarray, counts: Ints
) -> None:
    """List for each column of `pulls` the flows whose squared score passes its bar."""
    _, counters, shares, _ = paths
    for flow in range(len(bars)):
        for row in range(len(scores)):
            scores[row] = 0
        for entry in range(*entries_of(paths, flow)):
            counter, share = counters[entry], shares[entry]
            for row in range(len(scores)):
                scores[row] += share * pulls[counter, row]
        for row in range(len(scores)):
            if scores[row] * scores[row] > bars[flow]:
                candidates[row, counts[row]] = flow
                counts[row] += 1


@compiled
def _pursue(
    paths: Columns,
    precision: Floats,
    information: Floats,
    floors: Floats,
    least_gain: float,
    spared: float,
    first: int,
    pulls: Floats,
    candidates: np.ndarray,
    counts: Ints,
    flows: Ints,
    sizes: Floats,
) -> None:
    """For the rows from `first` on. `floors` broadcasts to (flows, rows).

    A flow that once falls short is not looked at again, so few are left after the first look.
    """
    _, counters, shares, _ = paths
    for place in range(len(counts)):
        row, count = first + place, counts[place]
        for burst in range(flows.shape[1]):
            kept, best_gain = 0, least_gain
            for number in range(count):
                flow, score = np.int64(candidates[place, number]), 0.0
                for entry in range(*entries_of(paths, flow)):
                    score += shares[entry] * pulls[row, counters[entry]]
                floor = floors[min(flow, floors.shape[0] - 1), min(row, floors.shape[1] - 1)]
                change = max(score / information[flow], floor)
                gain = change * (2 * score - change * information[flow])
                if gain > least_gain and not np.isnan(floor):
                    candidates[place, kept] = flow
                    kept += 1
                    if gain > best_gain:
                        best_gain, flows[row, burst] = gain, flow
                        sizes[row, burst] = change * (1 - spared / np.sqrt(gain))
            if not (count := kept):
                break
            for entry in range(*entries_of(paths, flows[row, burst])):
                moved, amount = counters[entry], sizes[row, burst] * shares[entry]
                for counter in range(len(precision)):
                    pulls[row, counter] -= amount * precision[moved, counter]
