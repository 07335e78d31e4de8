"""The sums that routing forces on counters: what enters a router leaves it, and equal-cost paths carry equal shares."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from netcartography.numerics.arrays import Bools, Floats

LEAST_NOISE = 2e-4
UNTESTED_NOISE = 2e-3


@dataclass(frozen=True, eq=False)
class Conservation:
    """`laws` has an orthonormal column for each weighted sum of the counters that is zero whatever the flows."""

    routing: sparse.csc_array
    laws: Floats
    inverse_gram: Floats

    @classmethod
    def of(cls, routing: sparse.csc_array) -> "Conservation":
        values, vectors = np.linalg.eigh((routing @ routing.T).toarray())
        is_law = values <= 1e-12 * values[-1]
        free = vectors[:, ~is_law]
        return cls(routing, vectors[:, is_law], (free / values[~is_law]) @ free.T)

    def noise(self, loads: Floats, level: Floats) -> Floats:
        """Each counter's deviation as a share of its `level`, from how far the loads break the laws that it is in.

        A wrong topology shows as noise on the counters around the mistake, which then count for less.
        """
        laws = np.linalg.qr(self.laws * level[:, None])[0]
        reach = (laws**2).sum(axis=1)
        tested = reach > 1e-9
        if not tested.any():
            return np.full(len(level), UNTESTED_NOISE)
        misfit = np.abs(loads / level @ laws @ laws[tested].T).mean(axis=0) * np.sqrt(np.pi / 2 / reach[tested])
        noise = np.full(len(level), np.median(misfit))
        noise[tested] = misfit
        return np.maximum(noise, LEAST_NOISE)

    def express(self, others: sparse.csc_array, variance: Floats) -> tuple[Floats, Bools]:
        """Write other counters, given by their rows of the routing, as sums of these with the least variance.

        Returns the weights, a column for each, and which of them are such a sum at all.
        """
        overlap = (self.routing @ others.T).toarray()
        weights = self.inverse_gram @ overlap
        length = (others**2).sum(axis=1)
        determined = length - (weights * overlap).sum(axis=0) <= 1e-7 * length
        deviation = np.sqrt(variance)[:, None]
        return weights - self.laws @ np.linalg.lstsq(self.laws * deviation, weights * deviation)[0], determined
