"""Inner loops over sparse columns and over the counters that a sample lacks.

With precision P and lost counters M, the precision of the counters that were seen is P − P[:, M] P[M, M]⁻¹ P[M, :].
Each sample keeps the Cholesky factor of P[M, M], packed by rows, so one P serves a whole block of samples.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from netcartography.numerics.arrays import Floats, Ints

compiled = njit(cache=True, fastmath={"reassoc", "contract", "arcp"}, error_model="numpy", nogil=True)


class Columns(NamedTuple):
    """A CSC matrix."""

    starts: Ints
    rows: Ints
    values: Floats


class Gaps(NamedTuple):
    """Sample t lacks `counters[starts[t]:starts[t + 1]]`; its factor begins at `factors[factor_starts[t]]`."""

    starts: Ints
    counters: Ints
    factor_starts: Ints
    factors: Floats


@compiled
def weighted_gram(columns: Columns, weights: Floats, gram: Floats) -> None:
    """Add the lower triangle of D diag(weights) Dᵀ, over as many columns as there are weights."""
    starts, rows, values = columns
    for column in range(len(weights)):
        for i in range(starts[column], starts[column + 1]):
            row, scaled = gram[rows[i]], weights[column] * values[i]
            for j in range(starts[column], i + 1):
                row[rows[j]] += scaled * values[j]


@compiled
def quadratic_forms(columns: Columns, symmetric: Floats, forms: Floats) -> None:
    """dᵀ S d for the first len(forms) columns d."""
    starts, rows, values = columns
    for column in range(len(forms)):
        total = 0.0
        for i in range(starts[column], starts[column + 1]):
            row = symmetric[rows[i]]
            inner = 0.5 * row[rows[i]] * values[i]
            for j in range(starts[column], i):
                inner += row[rows[j]] * values[j]
            total += inner * values[i]
        forms[column] = 2 * total


@compiled
def _solve_lower(factor: Floats, vector: Floats, size: int) -> None:
    for i in range(size):
        row, total = factor[i * (i + 1) // 2 :], vector[i]
        for j in range(i):
            total -= row[j] * vector[j]
        vector[i] = total / row[i]


@compiled
def factor_gaps(precisions: Floats, blocks: Ints, gaps: Gaps) -> None:
    for time in range(len(blocks)):
        lost, factor = (
            gaps.counters[gaps.starts[time] : gaps.starts[time + 1]],
            gaps.factors[gaps.factor_starts[time] :],
        )
        for i in range(len(lost)):
            source, row = precisions[blocks[time], lost[i]], factor[i * (i + 1) // 2 :]
            for j in range(i):
                row[j] = source[lost[j]]
            _solve_lower(factor, row, i)
            pivot = source[lost[i]]
            for j in range(i):
                pivot -= row[j] * row[j]
            row[i] = np.sqrt(max(pivot, 1e-12 * source[lost[i]]))


@compiled
def condition(precisions: Floats, blocks: Ints, gaps: Gaps, first: int, scores: Floats, lost_values: Floats) -> None:
    """Turn rows P e, for the samples from `first` on, into P times e with its lost entries filled in.

    `lost_values` comes in holding a standard normal draw for each lost entry, or zeros for the conditional mean,
    and goes out holding what was added to e there.
    """
    for time in range(first, first + len(scores)):
        begin, size, score = gaps.starts[time], gaps.starts[time + 1] - gaps.starts[time], scores[time - first]
        lost, factor = gaps.counters[begin:], gaps.factors[gaps.factor_starts[time] :]
        filled, pull = lost_values[begin - gaps.starts[first] :], np.empty(size)
        for i in range(size):
            pull[i] = score[lost[i]]
        _solve_lower(factor, pull, size)
        for i in range(size):
            filled[i] -= pull[i]
        for i in range(size - 1, -1, -1):
            row = factor[i * (i + 1) // 2 :]
            value = filled[i] = filled[i] / row[i]
            for j in range(i):
                filled[j] -= row[j] * value
            source = precisions[blocks[time], lost[i]]
            for counter in range(len(score)):
                score[counter] += value * source[counter]


@compiled
def information_lost(
    columns: Columns, offsets: Ints, precisions: Floats, blocks: Ints, gaps: Gaps, column: int, lost: Floats
) -> None:
    """By how much the lost counters lower dᵀ P d at each sample."""
    starts, rows, values = columns
    response, pull = np.empty(precisions.shape[1]), np.empty(precisions.shape[1])
    ready = -1
    for time in range(len(lost)):
        begin, size = gaps.starts[time], gaps.starts[time + 1] - gaps.starts[time]
        if size and ready != blocks[time]:
            ready = blocks[time]
            response[:] = 0
            for i in range(starts[offsets[time] + column], starts[offsets[time] + column + 1]):
                source, share = precisions[ready, rows[i]], values[i]
                for counter in range(len(response)):
                    response[counter] += share * source[counter]
        for i in range(size):
            pull[i] = response[gaps.counters[begin + i]]
        _solve_lower(gaps.factors[gaps.factor_starts[time] :], pull, size)
        total = 0.0
        for i in range(size):
            total += pull[i] * pull[i]
        lost[time] = total


@compiled
def column_scores(columns: Columns, offsets: Ints, scores: Floats, column: int, first: int, series: Floats) -> None:
    """dᵀ scores[:, t] for the samples from `first` on. `offsets[t]` is where the columns in force at t begin."""
    starts, rows, values = columns
    begin, length = 0, len(series)
    series[:] = 0
    while begin < length:
        offset, end = offsets[first + begin], begin + 1
        while end < length and offsets[first + end] == offset:
            end += 1
        part = series[begin:end]
        for i in range(starts[offset + column], starts[offset + column + 1]):
            source, share = scores[rows[i], first + begin : first + end], values[i]
            for time in range(len(part)):
                part[time] += share * source[time]
        begin = end


@compiled
def edge_gains(
    columns: Columns, offsets: Ints, scores: Floats, information: Floats, blocks: Ints, weights: Floats,
    first: int, widths: Ints, by_edge: Floats, by_column: Floats,
) -> None:  # fmt: skip
    """The squared z-score of every column's edge at every start and width; only the maxima are kept.

    `by_edge` is (widths, starts from `first` on). Lost counters are left out of the information, which only
    lowers a gain.
    """
    length = by_edge.shape[1]
    series, score, known = np.empty(length), np.zeros(length + 1), np.zeros(length + 1)
    for column in range(len(by_column)):
        column_scores(columns, offsets, scores, column, first, series)
        for time in range(length):
            score[time + 1] = score[time] + series[time] * weights[first + time]
            known[time + 1] = known[time] + information[column, blocks[first + time]] * weights[first + time]
        best = 0.0
        for index in range(len(widths)):
            row, later_score, later_known = by_edge[index], score[widths[index] :], known[widths[index] :]
            for time in range(len(later_score)):
                gain = (later_score[time] - score[time]) ** 2 / (later_known[time] - known[time] + 1e-9)
                row[time], best = max(row[time], gain), max(best, gain)
        by_column[column] = best
