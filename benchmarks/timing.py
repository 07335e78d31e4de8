"""Clocks for comparing solvers. Both sides of a comparison run in one process, on one thread."""

import math
import time
from collections.abc import Callable, Iterator
from typing import TypeVar

Point = TypeVar("Point")


def best_seconds(run: Callable[[], object], repeats: int = 3) -> float:
    """The shortest of a few runs, which leaves out compilation and a cold cache."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return min(times)


def race(points: Iterator[Point], arrived: Callable[[Point], bool], limit: float = math.inf) -> tuple[int, float]:
    """The iterations and seconds that a solver takes to arrive. The clock stops while `arrived` judges a point.

    The seconds are infinite if it has not arrived after `limit` of them.
    """
    seconds, iterations = 0.0, 0
    while seconds <= limit:
        start = time.perf_counter()
        point = next(points)
        seconds, iterations = seconds + time.perf_counter() - start, iterations + 1
        if arrived(point):
            return iterations, seconds
    return iterations, math.inf
