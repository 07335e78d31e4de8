"""The published detectors and the operators' usual one, each as the size of the anomaly at every sample."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from netcartography.methods.low_rank.batch import low_rank_plus_sparse
from netcartography.methods.low_rank.online import LowRankTracker
from netcartography.methods.pca_residual import PcaTest
from netcartography.network.routing import Routing
from netcartography.numerics.arrays import Floats

BAND_DEVIATIONS = 4 / 0.6745  # four standard deviations, in median absolute deviations
PCA_MEMORY_DAYS = 7


def low_rank_sizes(loads: Floats, routing: Routing, day: int, start: int) -> Iterator[Floats]:
    """A size per flow. `start` is zero for the batch problem, or else the number of samples that warm a tracker."""
    if not start:
        yield from low_rank_plus_sparse(loads, routing.matrix, tolerance=1e-3).sparse
        return
    tracker = LowRankTracker.from_warm_up(loads[:start], routing.matrix, forgetting=1 - 1 / max(day, 2))
    yield from (tracker.update(sample).sparse for sample in loads[start:])


def pca_sizes(loads: Floats, routing: Routing, day: int, start: int) -> Iterator[Floats]:
    """A size per flow. Online, the subspace is refitted to the last week as the history doubles, and then daily."""
    first = start
    while first < len(loads):
        stop = first + min(first, day) if start else len(loads)
        history = loads[max(0, first - PCA_MEMORY_DAYS * day) : first] if start else loads
        scores = PcaTest.fit(history).apply(loads[first:stop], routing.matrix)
        for flow, size in zip(scores.flow, scores.size * scores.alarms, strict=True):
            yield np.where(np.arange(len(routing.pairs)) == flow, size, 0)
        first = stop


def band_sizes(loads: Floats, routing: Routing, day: int, start: int) -> Iterator[Floats]:
    """A size per counter: its distance from a running median of half a day, where that leaves its band."""
    window = {"window": max(day // 2, 12), "min_periods": 1, "center": not start}
    table = pd.DataFrame(loads)
    away = table - table.rolling(**window).median()
    band = BAND_DEVIATIONS * away.abs().rolling(**window).median()
    yield from away.where(away.abs() > band, 0).to_numpy()[start:]


SIZES = {"low-rank": low_rank_sizes, "pca": pca_sizes, "bands": band_sizes}
