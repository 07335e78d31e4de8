"""Many lassos that share one sparse design matrix, by coordinate descent on working sets.

Samples run along columns here. Screening every flow then streams through consecutive samples in vector registers,
and only the few entries that pass are visited one at a time. Indices are unsigned, which spares numba its test for
negative ones.
"""

import numpy as np
from numba import njit, uint64
from numpy.typing import NDArray
from scipy import sparse

from netcartography.numerics.arrays import Bools, Floats

BLOCK = 64  # samples worked on together; their residuals stay in the cache

Columns = tuple[NDArray[np.uint32], NDArray[np.uint32], Floats]


def unsigned_columns(matrix: sparse.csc_array) -> Columns:
    return matrix.indptr.astype(np.uint32), matrix.indices.astype(np.uint32), matrix.data


@njit(cache=True, fastmath=True)
def descend_sparse_lassos(
    columns: Columns,
    targets: Floats,
    seen: Bools,
    weight: float,
    coefficients: Floats,
    fitted: Floats,
    max_sweeps: int,
    reduction: float,
) -> None:
    """Lower ½‖seen∘(targets − RA)‖² + weight·‖A‖₁ in place, where A is `coefficients` and `fitted` is seen∘(RA).

    The working set is chosen once. A sample's sweeps end when one moves it by less than
    `reduction` times what the first moved an average sample.
    """
    starts, rows, values = columns
    links, samples = targets.shape
    flows, room = len(coefficients), len(coefficients) * BLOCK
    residual, mask = np.zeros((links, BLOCK)), np.zeros((links, BLOCK))
    pull, moved = np.empty(BLOCK), np.empty(BLOCK)
    flow_of, sample_of = np.empty(room, np.uint32), np.empty(room, np.uint32)
    current, inverse = np.empty(room), np.empty(room)
    for block in range(0, samples, BLOCK):
        first, width = uint64(block), uint64(min(BLOCK, samples - block))
        for link in range(links):
            for t in range(width):
                mask[link, t] = seen[link, first + t]
                residual[link, t] = seen[link, first + t] * targets[link, first + t] - fitted[link, first + t]

        count = uint64(0)
        for flow in range(flows):
            _correlate(columns, flow, residual, pull)
            passing = 0
            for t in range(width):
                passing += (abs(pull[t]) > weight) | (coefficients[flow, first + t] != 0)
            if passing:
                for t in range(width):
                    flow_of[count], sample_of[count] = flow, t
                    count += uint64((abs(pull[t]) > weight) | (coefficients[flow, first + t] != 0))
        for item in range(count):
            curvature = 1e-300
            for entry in range(starts[flow_of[item]], starts[flow_of[item] + 1]):
                curvature += values[entry] ** 2 * mask[rows[entry], sample_of[item]]
            current[item], inverse[item] = coefficients[flow_of[item], first + sample_of[item]], 1 / curvature

        enough = 0.0
        for sweep in range(max_sweeps):
            moved[:] = 0.0
            for item in range(count):
                begin, end, sample = starts[flow_of[item]], starts[flow_of[item] + 1], sample_of[item]
                total = 0.0
                for entry in range(begin, end):
                    total += values[entry] * residual[rows[entry], sample]
                free, bound = current[item] + total * inverse[item], weight * inverse[item]
                updated = free - min(max(free, -bound), bound)
                change, current[item] = updated - current[item], updated
                if change != 0:
                    moved[sample] += change * change
                    for entry in range(begin, end):
                        residual[rows[entry], sample] -= change * values[entry] * mask[rows[entry], sample]
            if sweep == 0:
                enough = reduction**2 * moved.sum() / width
            # A few samples need far more sweeps than the rest, so the others retire.
            kept = uint64(0)
            for item in range(count):
                flow, sample = flow_of[item], sample_of[item]
                coefficients[flow, first + sample] = current[item]
                flow_of[kept], sample_of[kept], current[kept], inverse[kept] = (
                    flow,
                    sample,
                    current[item],
                    inverse[item],
                )
                kept += uint64(moved[sample] > enough)
            count = kept
            if count == 0:
                break

        for link in range(links):
            for t in range(width):
                fitted[link, first + t] = mask[link, t] * targets[link, first + t] - residual[link, t]


@njit(cache=True, fastmath=True)
def largest_correlations(columns: Columns, residuals: Floats) -> Floats:
    """‖Rᵀr‖∞ for each column r."""
    links, samples = residuals.shape
    largest = np.zeros(samples + BLOCK)
    residual, pull = np.zeros((links, BLOCK)), np.empty(BLOCK)
    for block in range(0, samples, BLOCK):
        first = uint64(block)
        for link in range(links):
            for t in range(uint64(min(BLOCK, samples - block))):
                residual[link, t] = residuals[link, first + t]
        for flow in range(len(columns[0]) - 1):
            _correlate(columns, flow, residual, pull)
            for t in range(uint64(BLOCK)):
                largest[first + t] = max(largest[first + t], abs(pull[t]))
    return largest[:samples]


@njit(inline="always")
def _correlate(columns: Columns, flow: int, residual: Floats, pull: Floats) -> None:
    starts, rows, values = columns
    for t in range(len(pull)):
        pull[t] = 0.0
    for entry in range(starts[flow], starts[flow + 1]):
        value, row = values[entry], rows[entry]
        for t in range(len(pull)):
            pull[t] += value * residual[row, t]
