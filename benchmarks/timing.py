"""Clocks for comparing solvers. Both sides run in one process, and are charged their CPU time."""

import math
import time
from collections.abc import Callable, Iterator
from typing import TypeVar

Point = TypeVar("Point")


def timed(run: Callable[[], Point], repeats: int = 3) -> tuple[Point, float]:
    """The result, and the shortest time of a few runs, which leaves out compilation and a cold cache."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        result = run()
        times.append(time.process_time() - start)
    return result, min(times)


def best_seconds(run: Callable[[], object], repeats: int = 3) -> float:
    return timed(run, repeats)[1]


def race(points: Iterator[Point], arrived: Callable[[Point], bool], limit: float = math.inf) -> tuple[int, float]:
    """The iterations and seconds that a solver takes to arrive. The clock stops while `arrived` judges a point.

    The seconds are infinite if it has not arrived after `limit` of them.
    """
    seconds, iterations = 0.0, 0
    while seconds <= limit:
        start = time.process_time()
        point = next(points)
        seconds, iterations = seconds + time.process_time() - start, iterations + 1
        if arrived(point):
            return iterations, seconds
    return iterations, math.inf
