"""Inner loops that score changes, allowing for the counters that a sample lacks.

With precision P and lost counters M, the precision of the counters that were seen is P − P[:, M] P[M, M]⁻¹ P[M, :].
Each sample keeps the Cholesky factor of P[M, M], packed by rows, so one P serves a whole block of samples.
"""

from typing import NamedTuple

import numpy as np

from netcartography.numerics.arrays import Floats, Ints
from netcartography.numerics.compiling import compiled, subroutine
from netcartography.numerics.sparse_products import Columns, entries_of


class Gaps(NamedTuple):
    """Sample t lacks `counters[starts[t]:starts[t + 1]]`; its factor begins at `factors[factor_starts[t]]`."""

    starts: Ints
    counters: Ints
    factor_starts: Ints
    factors: Floats


class Window(NamedTuple):
    """Sample t belongs to block `blocks[t]`, and the columns of its routing begin at `offsets[t]`.

    `scores` holds Pe, shape (counters, samples), and `information` dᵀPd, shape (blocks, columns).
    """

    columns: Columns
    offsets: Ints
    blocks: Ints
    precisions: Floats
    information: Floats
    gaps: Gaps
    scores: Floats
    weights: Floats


@subroutine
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


@subroutine
def _scores(window: Window, column: int, first: int, series: Floats) -> None:
    """dᵀPe for the samples from `first` on."""
    offsets, begin, length = window.offsets, 0, len(series)
    _, rows, values, _ = window.columns
    for time in range(length):
        series[time] = 0
    while begin < length:
        offset, end = offsets[first + begin], begin + 1
        while end < length and offsets[first + end] == offset:
            end += 1
        part = series[begin:end]
        for i in range(*entries_of(window.columns, offset + column)):
            source, share = window.scores[rows[i], first + begin : first + end], values[i]
            for time in range(len(part)):
                part[time] += share * source[time]
        begin = end


@compiled
def column_series(window: Window, columns: Ints, first: int, scores: Floats, information: Floats) -> None:
    """Fill a row of weighted scores dᵀPe and one of weighted information dᵀPd for each of these columns."""
    _, rows, values, _ = window.columns
    gaps, count = window.gaps, len(columns)
    for place in range(count):
        _scores(window, columns[place], first, scores[place])
    pulls, known, pull = np.empty((len(window.scores), count)), np.empty(count), np.empty(count)
    # P·d at the lost counters, kept through a block, since a counter is mostly lost for several samples on end.
    responses, responses_block = np.empty((len(window.scores), count)), np.zeros(len(window.scores))
    for time in range(first, first + scores.shape[1]):
        block, offset, at = window.blocks[time], window.offsets[time], gaps.factor_starts[time]
        for place in range(count):
            known[place] = window.information[block, columns[place]]
        for i in range(gaps.starts[time + 1] - gaps.starts[time]):
            lost = gaps.counters[gaps.starts[time] + i]
            if responses_block[lost] != block + 1:
                responses_block[lost], source = block + 1, window.precisions[block, lost]
                for place in range(count):
                    total = 0.0
                    for entry in range(*entries_of(window.columns, offset + columns[place])):
                        total += source[rows[entry]] * values[entry]
                    responses[lost, place] = total
            for place in range(count):
                pull[place] = responses[lost, place]
            for j in range(i):
                factor = gaps.factors[at + j]
                for place in range(count):
                    pull[place] -= factor * pulls[j, place]
            for place in range(count):
                pulls[i, place] = pull[place] / gaps.factors[at + i]
                known[place] -= pulls[i, place] ** 2
            at += i + 1
        for place in range(count):
            least = 1e-9 * window.information[block, columns[place]]
            scores[place, time - first] *= window.weights[time]
            information[place, time - first] = max(known[place], least) * window.weights[time]


@compiled
def best_gains(window: Window, first: int, widths: Ints, gains: Floats) -> None:
    """The largest squared z-score of any column's edge, shape (widths, starts from `first` on).

    Lost counters are not taken from the information, which only lowers a gain.
    """
    length = gains.shape[1]
    series, score, known = np.empty(length), np.zeros(length + 1), np.zeros(length + 1)
    weights, blocks = window.weights[first:], window.blocks[first:]
    for column in range(window.information.shape[1]):
        _scores(window, column, first, series)
        for time in range(length):
            score[time + 1] = score[time] + series[time] * weights[time]
            known[time + 1] = known[time] + window.information[blocks[time], column] * weights[time]
        for index in range(len(widths)):
            row, later_score, later_known = gains[index], score[widths[index] :], known[widths[index] :]
            for time in range(len(later_score)):
                gain = (later_score[time] - score[time]) ** 2 / (later_known[time] - known[time] + 1e-9)
                row[time] = gain if gain > row[time] else row[time]
