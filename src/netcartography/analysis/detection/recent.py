"""What each counter has lately read, leaving out the readings that were not trusted."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from netcartography.numerics.arrays import Floats

KEPT = 12  # readings
IDLE = 0.02  # a reading below this share of the lowest recent one is as good as zero


def usual_loads(loads: Floats, quantile: float = 0.5) -> Floats:
    """NaN for a counter with no reading."""
    return pd.DataFrame(loads, copy=False).quantile(quantile).to_numpy(copy=True)


def typical_load(usual: Floats) -> float:
    busy = usual[usual > 0]
    return float(np.median(busy)) if busy.size else 1.0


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

    def recall(self, lowest: Floats) -> None:
        """Count these among the recent readings, where they are lower."""
        self.readings[-2] = np.fmin(self.readings[-2], lowest)

    @property
    def blur(self) -> Floats:
        """How far a reading may stray from the last one for no reason."""
        return (self.jitter + 0.005 * self.last + 1e-3 * typical_load(self.last)) * np.sqrt(1 + self.age)

    def trust(self, reading: Floats) -> None:
        """NaN marks the counters that were lost or not trusted."""
        seen, last = ~np.isnan(reading), self.last
        step = np.minimum(np.abs(reading - last), 4 * self.jitter + 0.01 * last)
        self.jitter = np.where(np.isnan(step), self.jitter, self.jitter + (step - self.jitter) / (4 * KEPT))
        self.age = np.where(seen, 0, self.age + 1)
        self.readings[:-1] = self.readings[1:]
        np.copyto(self.readings[-1], reading, where=seen)
        if (first := seen & np.isnan(self.jitter)).any():
            self.readings[:, first], self.jitter[first] = reading[first], 0.05 * reading[first]
