"""The Kalman smoother for sums of independent sources whose variances change at every sample.

With A the `shapes` (a column per source), the readings y follow

    level[t] = decay · level[t−1] + A·step[t]
    signal[t] = level[t] + A·spike[t]
    y[t] = signal[t] + noise[t]

and level[0] = A·step[0]. The state has a value per column of y, so the cost hardly depends on the number of sources.
The backward pass is the disturbance smoother of Durbin and Koopman, whose r, N, u and D appear in the kernels.
"""

from dataclasses import dataclass

import numpy as np
from numba import njit

from netcartography.numerics.arrays import Floats, Ints

STORED_BYTES = 300e6  # beyond this, the forward pass is run twice in place of being stored
LEAST_NOISE = 1e-6  # as a share of the predicted variance; bounds the condition number of each update
WIDE = 24  # a source seen in more columns than this is cheaper in a matrix product than entry by entry

compiled = njit(cache=True, nogil=True, fastmath={"contract", "reassoc"}, error_model="numpy")


@dataclass(frozen=True, eq=False)
class Evidence:
    """What the readings say about disturbances of variance v, each on its own.

    The posterior mean is v·score and the posterior variance v·(1 − v·information). The slope of the log likelihood
    in v is (score² − information) / 2.
    """

    score: Floats
    information: Floats


@dataclass(frozen=True, eq=False)
class Smoothed:
    """The posterior of the signal. `variance` is given where a reading is missing, and is zero elsewhere."""

    mean: Floats
    variance: Floats
    steps: Evidence
    spikes: Evidence
    noise: Evidence


def smooth(data: Floats, shapes: Floats, decay: float, steps: Floats, spikes: Floats, noise: Floats) -> Smoothed:
    """`steps` and `spikes` are variances of shape (times, sources); `noise` is one of the shape of `data`."""
    times, size = data.shape
    data, steps, spikes, noise = (np.ascontiguousarray(part, float) for part in (data, steps, spikes, noise))
    sources = _index_sources(shapes)
    length = int(np.clip(STORED_BYTES / (16 * size**2), 1, times))
    gains, inverses = np.empty((2, length, size, size))
    variance, level_score, noise_score, noise_information = np.zeros((4, times, size))
    step_information, spike_information = np.empty((2, *steps.shape))

    def forward(rows: slice, level: Floats, covariance: Floats) -> tuple[Floats, Floats]:
        given = (data[rows], steps[rows], spikes[rows], noise[rows])
        return _filter(*given, sources, decay, level, covariance, gains, inverses, noise_score[rows], variance[rows])

    stretches = [slice(max(stop - length, 0), stop) for stop in range(times, 0, -length)][::-1]
    starts = [(np.zeros(size), np.zeros((size, size)))]
    for rows in stretches[:-1]:
        starts.append(forward(rows, *starts[-1]))
    r, N = np.zeros(size), np.zeros((size, size))
    for rows, start in zip(stretches[::-1], starts[::-1], strict=True):
        forward(rows, *start)
        results = (variance, level_score, noise_score, noise_information, step_information, spike_information)
        _smooth_back(data[rows], sources, decay, r, N, gains, inverses, *(part[rows] for part in results))

    step_score, spike_score = level_score @ shapes, noise_score @ shapes
    mean = decaying_sum((steps * step_score) @ shapes.T, decay) + (spikes * spike_score) @ shapes.T
    return Smoothed(
        mean,
        np.maximum(variance, 0),
        Evidence(step_score, step_information),
        Evidence(spike_score, spike_information),
        Evidence(noise_score, noise_information),
    )


@compiled
def decaying_sum(values: Floats, decay: float) -> Floats:
    """total[t] = decay · total[t−1] + values[t]."""
    total = values.copy()
    for t in range(1, len(total)):
        for column in range(total.shape[1]):
            total[t, column] += decay * total[t - 1, column]
    return total


# The narrow sources: their numbers, where the entries of each begin, and the flat position and value of every entry
# in the lower triangle of its outer product, with the diagonal halved. Then the wide sources' numbers and shapes.
_Sources = tuple[Ints, Ints, np.ndarray, Floats, Ints, Floats]


def _index_sources(shapes: Floats) -> _Sources:
    is_wide = np.count_nonzero(shapes, axis=0) > WIDE
    narrow, wide = np.flatnonzero(~is_wide), np.flatnonzero(is_wide)
    source, column = np.nonzero(shapes.T[narrow])
    partners = np.arange(len(source)) - np.searchsorted(source, source) + 1
    first = np.repeat(np.arange(len(source)), partners)
    second = first - (np.arange(len(first)) - np.searchsorted(first, first))
    share = shapes[column, narrow[source]]
    values = share[first] * share[second] * np.where(first == second, 0.5, 1)
    positions = (column[first] * len(shapes) + column[second]).astype(np.uint32)
    begins = np.searchsorted(source[first], np.arange(len(narrow) + 1))
    return narrow, begins, positions, values, wide, np.ascontiguousarray(shapes.T[wide])


@compiled
def _spread(sources: _Sources, steps: Floats, spikes: Floats, of_steps: Floats, of_spikes: Floats) -> None:
    """Add A·diag(steps)·Aᵀ and A·diag(spikes)·Aᵀ, each in the form of a matrix H that stands for H + Hᵀ."""
    narrow, begins, positions, values, wide, wide_shapes = sources
    size = len(of_steps)
    if len(wide):
        weighted = np.empty((2, len(wide), size))
        for k, source in enumerate(wide):
            for i in range(size):
                weighted[0, k, i] = 0.5 * steps[source] * wide_shapes[k, i]
                weighted[1, k, i] = 0.5 * spikes[source] * wide_shapes[k, i]
        np.dot(wide_shapes.T, weighted[0], of_steps)
        np.dot(wide_shapes.T, weighted[1], of_spikes)
    else:
        of_steps.fill(0)
        of_spikes.fill(0)
    flat_steps, flat_spikes = of_steps.ravel(), of_spikes.ravel()
    for k, source in enumerate(narrow):
        step, spike = steps[source], spikes[source]
        for entry in range(np.uint64(begins[k]), np.uint64(begins[k + 1])):
            flat_steps[positions[entry]] += step * values[entry]
            flat_spikes[positions[entry]] += spike * values[entry]


@compiled
def _project(sources: _Sources, matrix: Floats, result: Floats) -> None:
    """The diagonal of Aᵀ·matrix·A, for a symmetric matrix."""
    narrow, begins, positions, values, wide, wide_shapes = sources
    flat = matrix.ravel()
    for k, source in enumerate(narrow):
        total = 0.0
        for entry in range(np.uint64(begins[k]), np.uint64(begins[k + 1])):
            total += flat[positions[entry]] * values[entry]
        result[source] = 2 * total
    if len(wide):
        product = wide_shapes @ matrix
        for k, source in enumerate(wide):
            result[source] = _inner(product[k], wide_shapes[k])


@compiled
def _inner(left: Floats, right: Floats) -> float:
    total = 0.0
    for i in range(len(left)):
        total += left[i] * right[i]
    return total


@compiled
def _invert(matrix: Floats) -> None:
    """Invert a positive definite matrix in place, by Gauss-Jordan elimination of four rows at a time.

    At these sizes it is several times faster than LAPACK.
    """
    size = len(matrix)
    pivots = np.empty((4, size))
    for start in range(0, size, 4):
        count = min(4, size - start)
        pivots.fill(0)
        for a in range(count):
            for j in range(size):
                pivots[a, j] = matrix[start + a, j]
        for a in range(count):
            scale = 1 / pivots[a, start + a]
            pivots[a, start + a] = 1
            for j in range(size):
                pivots[a, j] *= scale
            for b in range(count):
                if b != a:
                    factor, pivots[b, start + a] = pivots[b, start + a], 0.0
                    for j in range(size):
                        pivots[b, j] -= factor * pivots[a, j]
        for i in range(size):
            row = matrix[i]
            f0, f1 = row[start], row[start + 1] if count > 1 else 0.0
            f2, f3 = row[start + 2] if count > 2 else 0.0, row[start + 3] if count > 3 else 0.0
            for a in range(count):
                row[start + a] = 0
            for j in range(size):
                row[j] -= f0 * pivots[0, j] + f1 * pivots[1, j] + f2 * pivots[2, j] + f3 * pivots[3, j]
        for a in range(count):
            for j in range(size):
                matrix[start + a, j] = pivots[a, j]


@compiled
def _seen_first(readings: Floats) -> tuple[np.ndarray, int]:
    """The columns with a reading, then the others; and the count of the former."""
    order, seen, lost = np.empty(len(readings), np.uint32), 0, len(readings)
    for column, reading in enumerate(readings):
        if np.isnan(reading):
            lost -= 1
            order[lost] = column
        else:
            order[seen] = column
            seen += 1
    return order, seen


@compiled
def _filter(
    data: Floats,
    steps: Floats,
    spikes: Floats,
    noise: Floats,
    sources: _Sources,
    decay: float,
    level: Floats,
    covariance: Floats,
    gains: Floats,
    inverses: Floats,
    scores: Floats,
    variance: Floats,
) -> tuple[Floats, Floats]:
    """Filter from the posterior of the level before the first row, and return it after the last.

    Rows of `gains[t]` follow `_seen_first`. That of a seen column is its Kalman gain; that of a lost one is the
    covariance of its signal with the level. `inverses[t]` begins with the inverse covariance of the innovations.
    """
    size = len(level)
    level, P = level.copy(), covariance.copy()
    of_steps, of_spikes, rows, explained = P.copy(), P.copy(), P.copy(), np.zeros((size, size))
    for t in range(len(data)):
        _spread(sources, steps[t], spikes[t], of_steps, of_spikes)
        for i in range(size):
            level[i] *= decay
            for j in range(size):
                of_steps[i, j] += 0.5 * decay**2 * (P[i, j] - explained[i, j])
        for i in range(size):
            for j in range(size):
                P[i, j] = of_steps[i, j] + of_steps[j, i]
        order, seen = _seen_first(data[t])
        inverse = inverses[t].ravel()[: seen * seen].reshape(seen, seen)
        cross, innovation, gain = np.empty((size - seen, seen)), np.empty(seen), gains[t]
        for a, i in enumerate(order):
            for j in range(size):
                rows[a, j] = P[i, j]
            target = inverse[a] if a < seen else cross[a - seen]
            for b in range(seen):
                target[b] = P[i, order[b]] + of_spikes[i, order[b]] + of_spikes[order[b], i]
            if a < seen:
                inverse[a, a] += max(noise[t, i], LEAST_NOISE * inverse[a, a])
                innovation[a] = data[t, i] - level[i]
            else:
                variance[t, i] = P[i, i] + 2 * of_spikes[i, i]
        if seen == 0:
            for i in range(size):
                for j in range(size):
                    gain[i, j], explained[i, j] = rows[i, j], 0
            continue
        _invert(inverse)
        np.dot(inverse, rows[:seen], gain[:seen])
        np.dot(rows[:seen].T, gain[:seen], explained)
        for a in range(seen):
            scores[t, order[a]] = _inner(inverse[a], innovation)
            for j in range(size):
                level[j] += innovation[a] * gain[a, j]
        if seen < size:
            np.dot(cross, gain[:seen], gain[seen:])
            weights = cross @ inverse
            for a in range(seen, size):
                variance[t, order[a]] -= _inner(weights[a - seen], cross[a - seen])
                for j in range(size):
                    gain[a, j] = rows[a, j] - gain[a, j]
    for i in range(size):
        for j in range(size):
            P[i, j] -= explained[i, j]
    return level, P


@compiled
def _smooth_back(
    data: Floats,
    sources: _Sources,
    decay: float,
    r: Floats,
    N: Floats,
    gains: Floats,
    inverses: Floats,
    variance: Floats,
    level_score: Floats,
    noise_score: Floats,
    noise_information: Floats,
    step_information: Floats,
    spike_information: Floats,
) -> None:
    """Carry r and N, in place, from after the last row to before the first. Both come in multiplied by the decay."""
    size = len(r)
    D, product, half = N.copy(), N.copy(), N.copy()
    for t in range(len(data) - 1, -1, -1):
        order, seen = _seen_first(data[t])
        inverse, gain = inverses[t].ravel()[: seen * seen].reshape(seen, seen), gains[t]
        np.dot(gain, N, product)
        for a in range(seen, size):
            variance[t, order[a]] -= _inner(product[a], gain[a])
        for i in range(size):
            for j in range(size):
                D[i, j], half[i, j] = 0, 0.5 * N[i, j]
        if seen:
            carried = product[:seen] @ gain[:seen].T
            for a in range(seen):
                i = order[a]
                noise_score[t, i] -= _inner(gain[a], r)
                for b in range(seen):
                    D[i, order[b]] = inverse[a, b] + carried[a, b]
                for j in range(size):
                    half[i, j] += 0.5 * D[i, j] - product[a, j]
        for i in range(size):
            level_score[t, i] = r[i] + noise_score[t, i]
            r[i] = decay * level_score[t, i]
            noise_information[t, i] = D[i, i]
            for j in range(size):
                N[i, j] = decay**2 * (half[i, j] + half[j, i])
        _project(sources, D, spike_information[t])
        _project(sources, N, step_information[t])
        for source in range(step_information.shape[1]):
            step_information[t, source] /= decay**2


def weigh_rows(data: Floats, shapes: Floats, variance: Floats, noise: Floats) -> Evidence:
    """The evidence on sources of this `variance` if the rows are independent, each A·source + noise."""
    scores, information = np.zeros(data.shape), np.empty(variance.shape)
    data, variance, noise = (np.ascontiguousarray(part, float) for part in (data, variance, noise))
    _weigh_rows(data, variance, noise, _index_sources(shapes), scores, information)
    return Evidence(scores @ shapes, information)


@compiled
def _weigh_rows(
    data: Floats, variance: Floats, noise: Floats, sources: _Sources, scores: Floats, information: Floats
) -> None:
    size = data.shape[1]
    half, precision = np.empty((size, size)), np.empty((size, size))
    for t in range(len(data)):
        _spread(sources, variance[t], variance[t], half, precision)
        order, seen = _seen_first(data[t])
        inverse = np.empty((seen, seen))
        for a in range(seen):
            for b in range(seen):
                inverse[a, b] = half[order[a], order[b]] + half[order[b], order[a]]
            inverse[a, a] += max(noise[t, order[a]], LEAST_NOISE * inverse[a, a])
        _invert(inverse)
        precision.fill(0)
        for a in range(seen):
            for b in range(seen):
                precision[order[a], order[b]] = inverse[a, b]
                scores[t, order[a]] += inverse[a, b] * data[t, order[b]]
        _project(sources, precision, information[t])
