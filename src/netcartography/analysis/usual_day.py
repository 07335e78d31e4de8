"""What to say of a counter whose silence no window can see across: what it usually reads at that hour."""

from functools import cache

import numpy as np
import pandas as pd

from netcartography.analysis.observations import Observations
from netcartography.numerics.arrays import Bools, Floats

QUANTILES = {"loads": 0.5, "low": 0.05, "high": 0.95}
LEAST_READINGS = 10  # in an hour of the day, for it to have a range of its own


class UsualDay:
    """`used` collects the counters that had to be filled in this way."""

    def __init__(self, observations: Observations, misread: Bools) -> None:
        self._observations, self._misread, self._hours = observations, misread, observations.time.hour.to_numpy()
        self._polled = np.flatnonzero((~np.isnan(observations.values) & ~misread).any(axis=0))
        self._by_hour = cache(self._learn)
        self.used: set[str] = set()

    def complete(self, block: Floats, first: int, table: str) -> Floats:
        """`block` holds the rows from `first` on of one of the filled tables, with the observations' counters first."""
        for column in self._polled[np.isnan(block[:, self._polled]).any(axis=0)].tolist():
            rows = np.flatnonzero(np.isnan(block[:, column]))
            block[rows, column] = self._by_hour(column, table)[self._hours[first + rows]]
            self.used.add(self._observations.counters[column])
        return block

    def _learn(self, column: int, table: str) -> Floats:
        readings = pd.Series(self._observations.values[:, column], self._hours).mask(self._misread[:, column])
        hourly = readings.groupby(level=0)
        usual = hourly.quantile(QUANTILES[table]).where(hourly.count() >= LEAST_READINGS)
        return usual.reindex(range(24)).fillna(readings.quantile(QUANTILES[table])).to_numpy()
