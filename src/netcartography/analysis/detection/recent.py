"""What each counter has lately read, leaving out the readings that were not trusted."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from netcartography.numerics.arrays import Bools, Floats
from netcartography.numerics.compiling import compiled
from netcartography.numerics.quantiles import quantile_seen

KEPT = 12  # readings
IDLE = 0.02  # a reading below this share of the lowest recent one is as good as zero


def usual_loads(loads: Floats, quantile: float = 0.5) -> Floats:
    """NaN for a counter with no reading."""
    return quantile_seen(loads.T, quantile)[:, 0]


def typical_load(usual: Floats) -> float:
    return _typical_by_row(usual).item()


def _typical_by_row(loads: Floats) -> Floats:
    """The median of the positive loads, or 1 if there are none."""
    median = quantile_seen(np.where(loads > 0, loads, np.nan), 0.5)
    return np.where(np.isnan(median), 1, median)


@dataclass
class Recent:
    """`readings` has KEPT rows, the newest last. `jitter` is the usual size of a step from one sample to the next.

    `age` counts the samples since a counter's last trusted reading.
    """

    readings: Floats
    jitter: Floats
    age: Floats

    @classmethod
    def like(cls, loads: Floats) -> "Recent":
        """Start from a stretch of loads that may itself hold some faults."""
        low, middle, high = (usual_loads(loads, quantile) for quantile in (0.2, 0.5, 0.8))
        steps = usual_loads(np.abs(np.diff(loads, axis=0)), 0.7)
        readings = np.vstack([np.tile([low, high], (KEPT // 2 - 1, 1)), middle, middle])
        return cls(readings, np.where(np.isnan(steps), 0.05 * middle, steps), np.full(len(middle), float(KEPT)))

    @property
    def last(self) -> Floats:
        return self.readings[-1]

    @property
    def lowest(self) -> Floats:
        return self.readings.min(axis=0)

    @property
    def highest(self) -> Floats:
        return self.readings.max(axis=0)

    def silent(self, reading: Floats) -> Bools:
        """The counters that fell to zero."""
        return reading < IDLE * self.lowest

    def recall(self, lowest: Floats) -> None:
        """Count these among the recent readings, where they are lower."""
        self.readings[-2] = np.fmin(self.readings[-2], lowest)

    @property
    def blur(self) -> Floats:
        """How far a reading may stray from the last one for no reason."""
        return (self.jitter + 0.005 * self.last + 1e-3 * _typical_by_row(self.last)) * np.sqrt(1 + self.age)

    def trust(self, loads: Floats) -> None:
        """Take in one sample or a table of them. NaN marks the readings that were lost or not trusted."""
        self._take_in(np.atleast_2d(loads))

    def foresee(self, loads: Floats) -> "Recent":
        """What this would be before each of these samples if all were trusted, with the samples along a further axis.

        For KEPT samples after a counter's very first reading, some of its `readings` are NaN.
        """
        last, jitter, age = Recent(self.readings.copy(), self.jitter.copy(), self.age.copy())._take_in(loads)
        windows = sliding_window_view(np.vstack([self.readings[:-1], last]), KEPT, axis=0)
        return Recent(np.moveaxis(windows, -1, 0), jitter, age)

    def _take_in(self, loads: Floats) -> Floats:
        before = np.empty((3, *loads.shape))
        _take_in(np.array(loads, float, order="C"), self.readings, self.jitter, self.age, before)
        return before


@compiled
def _take_in(loads: Floats, readings: Floats, jitter: Floats, age: Floats, before: Floats) -> None:
    """`before` is given the last readings, the jitter and the age that each sample found."""
    for time in range(len(loads)):
        for row in range(KEPT - 1):
            for counter in range(len(age)):
                readings[row, counter] = readings[row + 1, counter]
        for counter in range(len(age)):
            reading, last, usual = loads[time, counter], readings[-1, counter], jitter[counter]
            before[0, time, counter], before[1, time, counter], before[2, time, counter] = last, usual, age[counter]
            if np.isnan(reading):
                age[counter] += 1
                continue
            readings[-1, counter], age[counter] = reading, 0
            if np.isnan(usual):
                jitter[counter] = 0.05 * reading
                for row in range(KEPT):
                    readings[row, counter] = reading
            else:
                jitter[counter] += (min(abs(reading - last), 4 * usual + 0.01 * last) - usual) / (4 * KEPT)
