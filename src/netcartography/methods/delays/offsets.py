"""Delay that a path has and its links do not explain, as when it takes a route that the topology does not show."""

import numpy as np

from netcartography.methods.delays.probe_log import ProbeLog
from netcartography.numerics.arrays import Floats, Ints
from netcartography.numerics.kalman import compiled

CLEAR = 25.0  # the fall in squared standard errors that an offset, or a change in one, must bring
MATERIAL = 0.5  # of a probe's variance; a smaller squared offset may be the skew of the queues
LEAST_PROBES = 3


def path_offsets(log: ProbeLog, errors: Floats, variances: Floats) -> Floats:
    """For each probe, its path's lasting error at that time: constant between changes, and zero unless it is clear."""
    order = np.argsort(log.path, kind="stable")
    bounds = np.searchsorted(log.path[order], np.arange(log.paths + 1))
    offsets = np.empty(len(log))
    offsets[order] = _segment(errors[order], 1 / variances[order], bounds)
    return offsets


@compiled
def _segment(errors: Floats, weights: Floats, bounds: Ints) -> Floats:
    """Binary segmentation, after a median of three has removed single wild probes."""
    offsets, calm = np.zeros(len(errors)), errors.copy()
    for path in range(len(bounds) - 1):
        begin, end = bounds[path], bounds[path + 1]
        if end - begin < LEAST_PROBES:
            continue
        for i in range(begin, end):
            middle = min(max(i, begin + 1), end - 2)
            a, b, c = errors[middle - 1], errors[middle], errors[middle + 1]
            calm[i] = max(min(a, b), min(max(a, b), c))
        pending = [(begin, end)]
        while pending:
            first, stop = pending.pop()
            weight, total = 0.0, 0.0
            for i in range(first, stop):
                weight, total = weight + weights[i], total + weights[i] * calm[i]
            best, cut, left_weight, left = total**2 / weight + CLEAR, 0, 0.0, 0.0
            for i in range(first, stop - LEAST_PROBES):
                left_weight, left = left_weight + weights[i], left + weights[i] * calm[i]
                gain = left**2 / left_weight + (total - left) ** 2 / max(weight - left_weight, 1e-12 * weight)
                if i + 1 - first >= LEAST_PROBES and gain > best:
                    best, cut = gain, i + 1
            if cut:
                pending.append((first, cut))
                pending.append((cut, stop))
            elif total**2 / weight > max(CLEAR, MATERIAL * (stop - first)):
                size, agreeing = total / weight, 0
                for i in range(first, stop):
                    agreeing += abs(errors[i] - size) < max(0.5 * abs(size), 2 / np.sqrt(weights[i]))
                for i in range(first, stop):
                    offsets[i] = size if agreeing >= max(LEAST_PROBES, 0.6 * (stop - first)) else 0.0
    return offsets


def spread_offsets(log: ProbeLog, offsets: Floats) -> tuple[Ints, Floats]:
    """The paths that ever have an offset, and for each step the offset at each one's nearest probe."""
    paths = np.unique(log.path[offsets != 0])
    order = np.argsort(log.path, kind="stable")
    firsts, stops = (np.searchsorted(log.path[order], paths, side) for side in ("left", "right"))
    table = np.empty((log.steps, len(paths)))
    for column, probes in enumerate(order[first:stop] for first, stop in zip(firsts, stops, strict=True)):
        times = log.clock[log.step[probes]]
        table[:, column] = offsets[probes][np.searchsorted((times[1:] + times[:-1]) / 2, log.clock)]
    return paths, table
