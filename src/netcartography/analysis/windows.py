"""Divide a long history into overlapping windows, and join their tables again."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import numpy as np

from netcartography.analysis.detection.clock import Clock
from netcartography.analysis.observations import Observations
from netcartography.distributed.options import Windows
from netcartography.distributed.runner import Runner
from netcartography.distributed.shelf import Arrays
from netcartography.errors import InputError
from netcartography.io.times import parse_duration
from netcartography.network.series import SECOND
from netcartography.numerics.paged import paged
from netcartography.units import format_duration

WINDOW_READINGS = 700_000
FEWEST_DAYS, MOST_DAYS, MOST_SAMPLES = 3, 28, 8192
LEAST_REACHES = 4  # so that a sample lies in two windows at most
# A worker's memory: its libraries, then for each reading, each flow value and each pair of counters.
WORKER_BYTES, READING_BYTES, FLOW_BYTES, PAIR_BYTES = 400e6, 400, 30, 200


class Sweep(Runner):
    """The windows of one history, and the workers that run them. `cuts` bound the rows that each answers for."""

    def __init__(self, observations: Observations, options: Windows) -> None:
        if not isinstance(options, Windows):
            raise InputError(f"windows is a {type(options).__name__}. Give one such as nc.Windows(workers=2).")
        clock, (samples, counters) = Clock.of(observations.time), observations.values.shape
        self.reach = clock.reach
        length = _usual_length(clock, counters) if options.length is None else _chosen_length(clock, options.length)
        self.cuts = _cuts(samples, length, LEAST_REACHES * self.reach)
        flows = len(observations.topology.nodes) ** 2 if observations.topology else 0
        needed = WORKER_BYTES + length * (READING_BYTES * counters + FLOW_BYTES * flows) + PAIR_BYTES * counters**2
        super().__init__(options, len(self.cuts) - 1, needed)

    def rows(self, reaches: int = 1) -> list[slice]:
        """The rows that each window sees: its own, and a margin of this many reaches on either side."""
        margin = reaches * self.reach
        return [slice(max(first - margin, 0), min(stop + margin, self.cuts[-1])) for first, stop in pairwise(self.cuts)]

    def blended(self, results: Sequence[Arrays], name: str) -> Iterator[np.ndarray]:
        """A table of the whole history, in blocks, from a table of each window's `rows()`.

        One window fades into the next, so that an estimate does not jump there. A value that both have stays exact.
        """
        overlap, tail = 2 * self.reach, None
        for number, result in enumerate(results):
            table = result[name]
            if tail is not None:
                head, weight = table[:overlap], ((np.arange(overlap) + 0.5) / overlap)[:, None]
                mixed = tail + weight * (head - tail)
                table[:overlap] = np.where(np.isnan(mixed), np.fmax(head, tail), mixed)
            if number < len(results) - 1:
                table, tail = table[:-overlap], table[-overlap:].copy()
            yield table

    def table(self, blocks: Iterable[np.ndarray]) -> np.ndarray:
        """In memory if there is one window, and otherwise on disk."""
        return next(iter(blocks)) if len(self.cuts) == 2 else paged(blocks, self.folder)


def _usual_length(clock: Clock, counters: int) -> int:
    days = min(max(math.floor(WINDOW_READINGS / counters / clock.samples_per_day), FEWEST_DAYS), MOST_DAYS)
    return max(min(round(days * clock.samples_per_day), MOST_SAMPLES), 2 * LEAST_REACHES * clock.reach)


def _chosen_length(clock: Clock, text: str) -> int:
    length = round(parse_duration(str(text), "--window") / SECOND / clock.seconds)
    if length < (least := LEAST_REACHES * clock.reach):
        raise InputError(f"--window {text} is too short. Give {format_duration(least * clock.seconds)} or more.")
    return length


def _cuts(samples: int, length: int, least: int) -> list[int]:
    """Counted from the start, so that new samples change only the last two windows, which share what is left."""
    cuts = list(range(0, samples, length))
    if len(cuts) > 1:
        half = (samples - cuts[-2]) // 2
        cuts[-1:] = [cuts[-2] + half] * (half >= least)
    return [*cuts, samples]
