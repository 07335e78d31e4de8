"""Samples in which the counters jumped in a way that no few causes explain, as when the routing changes unannounced."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from netcartography.analysis.detection.episodes import PAUSE, Scene, held_for
from netcartography.numerics.arrays import Floats, Ints

LEFT_OVER = 0.25  # of a jump; less than this may be no more than uneven hashing or polling skew


class Upheaval(NamedTuple):
    """`counters` are those that jumped most, in order. `peak` is the first one's jump."""

    first: int
    length: int
    peak: float
    counters: Ints


def serious_times(scene: Scene, rests: dict[int, float], least_size: float) -> list[int]:
    """Of the samples with a rest that the changes leave unexplained, those where it is large."""
    return sorted(
        time
        for time, rest in rests.items()
        if time > scene.first and rest > max(least_size, LEFT_OVER * np.abs(_jump(scene, time)).max())
    )


def upheavals_at(scene: Scene, times: list[int]) -> Iterator[Upheaval]:
    """Each lasts while the counters stay displaced in the direction of its jump."""
    busy_until = -1
    for time in times:
        if time <= busy_until:
            continue
        jump, (first, stop) = _jump(scene, time), scene.around(time)
        gauge = scene.steady.precision @ jump
        level = scene.levels[first - scene.first : stop - scene.first] @ gauge / (gauge @ jump)
        if length := held_for(level, time - first, 1):
            busy_until, order = time + length + PAUSE, np.argsort(-np.abs(jump), kind="stable")
            peak = float(jump[order[0]])
            yield Upheaval(time, length, peak, order[np.abs(jump[order]) > LEFT_OVER * abs(peak)])


def _jump(scene: Scene, time: int) -> Floats:
    return scene.levels[time - scene.first] - scene.levels[time - scene.first - 1]
