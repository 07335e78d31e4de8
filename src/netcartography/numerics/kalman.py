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

from netcartography.numerics.arrays import Floats, Singles
from netcartography.numerics.compiling import compiled, subroutine
from netcartography.numerics.outer_products import OuterProducts, index_sources, project, spread
from netcartography.numerics.small_matrices import HEIGHT, add_product, aligned_zeros, clear, mirror, padded, sweep

STORED_BYTES = 300e6  # beyond this, the forward pass is run twice in place of being stored
LEAST_NOISE = 1e-6  # as a share of the predicted variance; bounds the condition number of each update

Variances = Floats | Singles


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


class Smoother:
    """For histories of up to `times` rows. It keeps its working memory, which is large, from one to the next."""

    def __init__(self, shapes: Floats, decay: float, times: int) -> None:
        self._shapes, self._decay, self._sources = shapes, decay, index_sources(shapes)
        size, width = len(shapes), padded(len(shapes))
        self._length = int(np.clip(STORED_BYTES / (12 * width**2), 1, times))
        self._stored = aligned_zeros(self._length, width, width), np.empty((self._length, size * (size + 1) // 2))

    def __call__(
        self,
        data: Floats,
        steps: Variances,
        spikes: Variances,
        noise: Floats,
        *,
        with_variance: bool = True,
        with_information: bool = True,
    ) -> Smoothed:
        """`steps` and `spikes` are variances of shape (times, sources); `noise` is one of the shape of `data`.

        Without the variance, or the information on the sources, it is quicker, and they are zero.
        """
        (times, size), shapes, width = data.shape, self._shapes, padded(data.shape[1])
        data, steps, spikes, noise = (np.ascontiguousarray(part, float) for part in (data, steps, spikes, noise))
        variance, level_score, noise_score, noise_information = np.zeros((4, times, size))
        step_information, spike_information = np.zeros((2, *steps.shape))
        model = self._sources, self._decay, with_variance, _room(size, self._sources)

        def forward(rows: slice, level: Floats, covariance: Floats) -> tuple[Floats, Floats]:
            given, state = (
                (data[rows], steps[rows], spikes[rows], noise[rows]),
                (level.copy(), aligned_zeros(width, width)),
            )
            state[1][:] = covariance
            _filter(*given, *model, *state, *self._stored, noise_score[rows], variance[rows])
            return state

        stretches = [slice(max(stop - self._length, 0), stop) for stop in range(times, 0, -self._length)][::-1]
        starts = [(np.zeros(width), np.zeros((width, width)))]
        for rows in stretches[:-1]:
            starts.append(forward(rows, *starts[-1]))
        r, N = np.zeros(width), aligned_zeros(width, width)
        for rows, start in zip(stretches[::-1], starts[::-1], strict=True):
            forward(rows, *start)
            results = (variance, level_score, noise_score, noise_information, step_information, spike_information)
            _smooth_back(data[rows], *model, with_information, r, N, *self._stored, *(part[rows] for part in results))

        step_score, spike_score = level_score @ shapes, noise_score @ shapes
        mean = (steps * step_score) @ shapes.T
        _accumulate(mean, self._decay)
        mean += (spikes * spike_score) @ shapes.T
        return Smoothed(
            mean,
            np.maximum(variance, 0),
            Evidence(step_score, step_information),
            Evidence(spike_score, spike_information),
            Evidence(noise_score, noise_information),
        )


def weigh_rows(data: Floats, shapes: Floats, variance: Variances, noise: Floats) -> Evidence:
    """The evidence on sources of this `variance` if the rows are independent, each A·source + noise."""
    scores, information, sources = np.zeros(data.shape), np.empty(variance.shape), index_sources(shapes)
    data, variance, noise = (np.ascontiguousarray(part, float) for part in (data, variance, noise))
    _weigh_rows(data, variance, noise, sources, _room(data.shape[1], sources), scores, information)
    return Evidence(scores @ shapes, information)


# What the kernels work in: an order of the columns, a vector, three square matrices, and three of a few rows.
_Room = tuple[np.ndarray, Floats, Floats, Floats, Floats, Floats, Floats, Floats]


def _room(size: int, sources: OuterProducts) -> _Room:
    width = padded(size)
    one, two, three = aligned_zeros(3, width, width)
    before, after = aligned_zeros(2, max(HEIGHT, len(sources.wide_shapes)), width)
    return np.zeros(size, np.uint32), np.zeros(width), one, two, three, before, after, np.zeros((HEIGHT, HEIGHT))


@compiled
def _accumulate(values: Floats, decay: float) -> None:
    for t in range(1, len(values)):
        for column in range(values.shape[1]):
            values[t, column] += decay * values[t - 1, column]


@subroutine
def _seen_first(readings: Floats, order: np.ndarray) -> int:
    """List the columns with a reading, in order, then the others. Gives the count of the former."""
    seen, lost = 0, len(readings)
    for column in range(len(readings)):
        if np.isnan(readings[column]):
            lost -= 1
            order[lost] = column
        else:
            order[seen] = column
            seen += 1
    return seen


@subroutine
def _condition(covariance: Floats, noise: Floats, seen: int, size: int, room: _Room, swept: Floats) -> None:
    """Sweep the seen columns out of the lower triangle of the signal's covariance, over the first `size` in order."""
    order, _, _, _, _, before, after, pivot = room
    for a in range(size):
        i = order[a]
        if a < seen:
            for b in range(a + 1):
                swept[a, b] = covariance[i, order[b]]
            swept[a, a] += max(noise[i], LEAST_NOISE * swept[a, a])
        else:
            for b in range(a + 1):
                swept[a, b] = covariance[max(i, order[b]), min(i, order[b])]
    sweep(swept, size, seen, before, after, pivot)
    mirror(swept, size)


@compiled
def _filter(
    data: Floats,
    steps: Floats,
    spikes: Floats,
    noise: Floats,
    sources: OuterProducts,
    decay: float,
    with_variance: bool,
    room: _Room,
    level: Floats,
    P: Floats,
    gains: Floats,
    inverses: Floats,
    scores: Floats,
    variance: Floats,
) -> None:
    """Carry the level's posterior, in place, from before the first row to after the last. P is a lower triangle.

    The columns of `gains[t]` follow `_seen_first`. That of a seen column is minus its Kalman gain; that of a lost one
    is minus the covariance of its signal with the level. `inverses[t]` is the lower triangle of the inverse covariance
    of the innovations, by rows.
    """
    order, score, signal, swept, rows, few_rows, _, _ = room
    size, width = data.shape[1], len(level)
    for t in range(len(data)):
        for i in range(size):
            level[i] *= decay
            for j in range(width):
                P[i, j] *= decay * decay
        spread(sources, steps[t], P, size, few_rows)
        mirror(P, size)
        seen, gain, entry = _seen_first(data[t], order), gains[t], 0
        for a in range(size):
            i = order[a]
            for j in range(width):
                rows[a, j] = P[i, j]
            for j in range(width):
                signal[i, j] = P[i, j]
        spread(sources, spikes[t], signal, size, few_rows)
        wanted = size if with_variance else seen
        _condition(signal, noise[t], seen, wanted, room, swept)
        clear(gain, size)
        add_product(gain, 1.0, rows, swept, size, wanted, seen, False)
        add_product(P, 1.0, gain.T, rows, size, size, seen, True)
        for a in range(width):
            score[a] = 0
        for a in range(seen):
            innovation = data[t, order[a]] - level[order[a]]
            for b in range(width):
                score[b] -= innovation * swept[a, b]
            for b in range(a + 1):
                inverses[t, np.uint64(entry + b)] = -swept[a, b]
            entry += a + 1
        for a in range(seen):
            scores[t, order[a]] = score[a]
            for j in range(width):
                level[j] += score[a] * rows[a, j]
        for a in range(seen, wanted):
            variance[t, order[a]] = swept[a, a]
            for j in range(size):
                gain[j, a] -= rows[a, j]


@compiled
def _smooth_back(
    data: Floats,
    sources: OuterProducts,
    decay: float,
    with_variance: bool,
    room: _Room,
    with_information: bool,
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
    """Carry r and N, in place, from after the last row to before the first."""
    order, pull, product, carried, D, few_rows, _, _ = room
    size, width = data.shape[1], len(r)
    for t in range(len(data) - 1, -1, -1):
        seen, gain, entry = _seen_first(data[t], order), gains[t], 0
        wanted = size if with_variance else seen
        for a in range(width):
            pull[a] = 0
        for j in range(size):
            r[j] *= decay
            for a in range(width):
                pull[a] += r[j] * gain[j, a]
        for a in range(seen):
            noise_score[t, order[a]] += pull[a]
            r[order[a]] += noise_score[t, order[a]]
        for i in range(size):
            level_score[t, i] = r[i]
        if not (with_variance or with_information):
            continue
        clear(product, size)
        clear(carried, size)
        clear(D, size)
        add_product(product, decay * decay, N, gain, size, wanted, size, False)
        add_product(carried, 1.0, gain, product, wanted, wanted, size, True)
        for a in range(seen):
            for b in range(a + 1):
                D[order[a], order[b]] = inverses[t, np.uint64(entry + b)] + carried[a, b]
            entry += a + 1
        for a in range(seen, wanted):
            variance[t, order[a]] -= carried[a, a]
        clear(carried, size)
        for j in range(size):
            for a in range(seen):
                carried[j, order[a]] = product[j, a]
        for i in range(size):
            noise_information[t, i] = D[i, i]
            for j in range(i + 1):
                N[i, j] = N[j, i] = decay * decay * N[i, j] + D[i, j] + carried[i, j] + carried[j, i]
        if not with_information:
            continue
        project(sources, D, size, spike_information[t], few_rows)
        for i in range(size):
            for j in range(i + 1):
                D[i, j] = N[i, j]
        project(sources, D, size, step_information[t], few_rows)


@compiled
def _weigh_rows(
    data: Floats,
    variance: Floats,
    noise: Floats,
    sources: OuterProducts,
    room: _Room,
    scores: Floats,
    information: Floats,
) -> None:
    order, _, signal, swept, precision, few_rows, _, _ = room
    size = data.shape[1]
    for t in range(len(data)):
        seen = _seen_first(data[t], order)
        clear(signal, size)
        clear(precision, size)
        spread(sources, variance[t], signal, size, few_rows)
        _condition(signal, noise[t], seen, seen, room, swept)
        for a in range(seen):
            score = 0.0
            for b in range(seen):
                score -= swept[a, b] * data[t, order[b]]
            scores[t, order[a]] = score
            for b in range(a + 1):
                precision[order[a], order[b]] = -swept[a, b]
        project(sources, precision, size, information[t], few_rows)
