"""Loads with their short gaps bridged, since a large router seldom has all its polls."""

from collections.abc import Sequence

import numpy as np

from netcartography.numerics.arrays import Floats, Ints

LONGEST_PATCH = 3  # samples


class PatchedLoads:
    """The table is neither copied nor changed: only the patches and the rewritten counters take memory."""

    def __init__(self, readings: Floats) -> None:
        self._readings, self._rewritten = readings, dict[int, Floats]()
        rows, patches, doubts = zip(*(_patches(column.copy()) for column in readings.T), strict=True)
        cells = [column * len(readings) + each for column, each in enumerate(rows)]
        # A last patch, past every cell, keeps each search within the arrays.
        self._cells, self._patches = np.concatenate([*cells, [readings.size]]), np.concatenate([*patches, [np.nan]])
        self._doubts = np.array(doubts)

    def at(self, rows: Ints, columns: Sequence[int]) -> Floats:
        """The loads, and how far off each may be where it is a patch. Shape (2, rows, columns)."""
        chosen, both = np.array(columns, np.int64), np.zeros((2, len(rows), len(columns)))
        both[0] = self._readings[rows[:, None], chosen]
        place, row = np.nonzero(np.isnan(both[0].T))
        cells = chosen[place] * len(self._readings) + rows[row]
        nearest = np.searchsorted(self._cells, cells)
        patched = self._cells[nearest] == cells
        both[:, row[patched], place[patched]] = self._patches[nearest[patched]], self._doubts[chosen[place[patched]]]
        for number, column in enumerate(columns):
            if column in self._rewritten:
                both[:, :, number] = self._rewritten[column][:, rows]
        return both

    def rewrite(self, rows: Ints, columns: Sequence[int], both: Floats) -> None:
        """From now on, `at` gives these."""
        for number, column in enumerate(columns):
            self._rewritten[column] = self.at(np.arange(len(self._readings)), [column])[..., 0]
            self._rewritten[column][:, rows] = both[..., number]


def _patches(readings: Floats) -> tuple[Ints, Floats, float]:
    """The rows that can be patched, their values, and the counter's usual step."""
    lost = np.isnan(readings)
    seen, wanted = np.flatnonzero(~lost), np.flatnonzero(lost)
    if len(seen) < 2 or not len(wanted):
        return np.empty(0, np.int64), np.empty(0), 0.0
    after = np.searchsorted(seen, wanted).clip(1, len(seen) - 1)
    left, right = seen[after - 1], seen[after]
    wanted = wanted[(left < wanted) & (wanted < right) & (right - left <= LONGEST_PATCH + 1)]
    return wanted, np.interp(wanted, seen, readings[seen]), float(np.median(np.abs(np.diff(readings[seen]))))
