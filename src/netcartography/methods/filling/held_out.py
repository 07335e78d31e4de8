"""Hide some readings, fill them, and let the errors set the ranges."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from netcartography.methods.completion import root_mean_square, typical_loads
from netcartography.methods.interpolation import distance_to_reading
from netcartography.numerics.arrays import Bools, Floats

COVERAGE = 0.9
NORMAL_REACH = 1.645  # deviations that hold 90% of a normal distribution
MOST_HIDDEN = 0.05
GAPS_WANTED = 800
LONG_GAP = 6
PRIOR_GAPS = 20


@dataclass(frozen=True, eq=False)
class Completion:
    """Readings stay as they are in all three tables. `low` and `high` bound a 90% range.

    `held_out_error` is Σ|error| / Σ reading over the `held_out` hidden readings, and NaN if there were none.
    """

    loads: Floats
    low: Floats
    high: Floats
    held_out: int
    held_out_error: float


def choose_held_out(loads: Floats, gaps: Bools | None = None) -> Bools:
    """Copy a random part of the real gaps to other times, so that the test is as hard as the task.

    Long gaps that begin and end together, as when a router falls silent, are copied together. `gaps` marks the
    real ones, if some cells are blank for another reason.
    """
    lost = np.isnan(loads)
    edges = np.diff((lost if gaps is None else gaps) & ~lost.all(axis=0), axis=0, prepend=False, append=False).T
    column, row = np.nonzero(edges)
    column, start, length = column[::2], row[::2], row[1::2] - row[::2]
    hidden = np.zeros_like(lost)
    if not len(start):
        return hidden
    alone = np.where(length < LONG_GAP, column, -1)
    gap = np.unique((start * (len(loads) + 1) + length) * (loads.shape[1] + 1) + alone, return_inverse=True)[1]
    random, count = np.random.default_rng(0), gap.max() + 1
    copies = min(GAPS_WANTED / count, MOST_HIDDEN * lost.size / length.sum())
    for copy in range(int(np.ceil(copies))):
        place, chosen = random.random(count)[gap], (random.random(count) < copies - copy)[gap]
        first = (place * (len(loads) - length + 1)).astype(int)
        for counter, begin, samples in zip(column[chosen], first[chosen], length[chosen], strict=True):
            hidden[begin : begin + samples, counter] = True
    hidden &= ~lost
    return hidden & (2 * hidden.sum(axis=0) <= (~lost).sum(axis=0))


def usual_steps(loads: Floats) -> Floats:
    """Each column's mean change from one sample to the next; never zero, even for an idle or barely polled link."""
    level, steps, pairs = typical_loads(np.abs(loads)), *np.zeros((2, loads.shape[1]))
    for number, column in enumerate(loads.T):
        rows = np.flatnonzero(~np.isnan(column))
        changes = np.abs(np.diff(column[rows])) / np.sqrt(np.diff(rows))
        if changes.any():
            steps[number] = np.minimum(changes, 20 * np.median(changes[changes > 0])).sum()
        pairs[number] = len(changes)
    moving = steps > 0
    relative = np.median(steps[moving] / pairs[moving] / level[moving]) if moving.any() else 0.05
    return np.fmax((steps + relative * level) / (pairs + 1), 1e-5 * root_mean_square(loads))


def calibrated(loads: Floats, held_out: Bools, mean: Floats, variance: Floats, noise: Floats) -> Completion:
    """Widen or narrow a model's ranges until they hold 90% of the held-out readings, which carry `noise` too.

    With few held-out gaps, the ranges stay near those of the model.
    """
    floor = -np.inf if (loads < 0).any() else 0
    mean = np.maximum(mean, floor)
    errors, reach = np.abs(mean - loads)[held_out], NORMAL_REACH
    if errors.size:
        gaps = np.count_nonzero(np.diff(held_out, axis=0, prepend=False)) / 2
        needed = np.quantile(errors / np.sqrt((variance + noise)[held_out]), COVERAGE)
        reach += (needed - reach) * gaps / (gaps + PRIOR_GAPS)
    lost, total = np.isnan(loads), np.abs(loads[held_out]).sum()
    filled, margin = np.where(lost, mean, loads), np.where(lost, reach * np.sqrt(variance), 0)
    error = errors.sum() / total if total else np.nan
    return Completion(filled, np.maximum(filled - margin, floor), filled + margin, errors.size, float(error))


def complete_with_ranges(loads: Floats, complete: Callable[[Floats], Floats], gaps: Bools | None = None) -> Completion:
    """Give ranges to a method that has none: each counter's usual step, times a power of the distance to a reading."""
    held_out = choose_held_out(loads, gaps)
    training = np.where(held_out, np.nan, loads)
    mean, distance = complete(loads), distance_to_reading(loads)
    unit, power = usual_steps(loads), 0.5
    if held_out.any():
        mean = np.where(held_out, complete(training), mean)
        distance = np.where(held_out, distance_to_reading(training), distance)
        errors, far = (np.abs(mean - loads) / unit)[held_out], np.log(distance[held_out])
        far -= far.mean()
        power = np.clip((far @ np.log(errors + 0.1) + power) / (far @ far + 1), 0, 1)
    deviation = unit * np.maximum(distance, 1) ** power
    if held_out.any():
        deviation *= max(np.quantile((np.abs(mean - loads) / deviation)[held_out], COVERAGE) / NORMAL_REACH, 1e-6)
    return calibrated(loads, held_out, mean, deviation**2, np.zeros_like(loads))
