"""What every estimate of the flows starts from."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage, sparse

from netcartography.methods.conservation import Conservation
from netcartography.methods.interpolation import complete_with_interpolation, distance_to_reading
from netcartography.numerics.arrays import Bools, Floats, Ints

WINDOW_HOURS = 8
LEAST_WINDOW = 32
WINDOW_WORK = 1.5e9  # windows × counters³; a large network gets fewer, longer windows
PROFILE_HOURS = 2
FRESH_HOURS = 3


@dataclass(frozen=True, eq=False)
class Problem:
    """Complete `loads` whose mean is about 1, and the variance of each where it is an estimate.

    Row t was routed by `routings[routed_by[t]]`; the first routing is the usual one, and the model is learned from
    its rows. `measured` has a column for each of the `measured_flows`, with gaps.
    """

    loads: Floats
    variance: Floats
    routings: tuple[sparse.csc_array, ...]
    routed_by: Ints
    pairs: Ints
    per_day: float
    measured: Floats
    measured_flows: Ints

    @property
    def routing(self) -> sparse.csc_array:
        return self.routings[0]

    @cached_property
    def usual(self) -> Bools:
        return self.routed_by == 0

    @cached_property
    def level(self) -> Floats:
        """Each counter's mean, raised above zero."""
        return np.maximum(self.loads[self.usual].mean(axis=0), 1e-4)

    @cached_property
    def conservation(self) -> Conservation:
        return Conservation.of(self.routing)

    @cached_property
    def noise(self) -> Floats:
        return self.conservation.noise(self.loads[self.usual], self.level)

    def noise_variance(self, loads: Floats) -> Floats:
        return (self.noise * loads) ** 2 + 1e-10

    @cached_property
    def profile(self) -> Floats:
        """The rise and fall that all traffic shares, without its bursts, as a column whose mean is 1."""
        rows = np.flatnonzero(self.usual)
        total = np.interp(np.arange(len(self.loads)), rows, self.loads[rows].sum(axis=1))
        width = min(int(PROFILE_HOURS * self.per_day / 24), len(total)) | 1
        total = ndimage.gaussian_filter1d(ndimage.median_filter(total, width), width / 2)
        total = np.maximum(total, 0.02 * self.level.sum())
        return total[:, None] / total.mean()

    @cached_property
    def freshness(self) -> Floats:
        """For each measured flow: 1 where it has a value, fading to 0 with the time to the nearest one."""
        return np.exp(-distance_to_reading(self.measured) / (FRESH_HOURS * self.per_day / 24))

    @cached_property
    def known(self) -> Floats:
        """The measured flows, with short gaps bridged. Deep in a long one, a flow keeps its share of all traffic."""
        share = self.measured / self.profile
        usual = np.nanmean(share, axis=0)
        return (usual + self.freshness * (complete_with_interpolation(share) - usual)) * self.profile

    @cached_property
    def centres(self) -> Floats:
        """The middles of the overlapping windows in which flows have a size and a variance of their own."""
        times, counters = self.loads.shape
        length = max(WINDOW_HOURS * self.per_day / 24, LEAST_WINDOW)
        return np.linspace(0, times - 1, max(int(min(times / length + 1, WINDOW_WORK / counters**3)), 2))

    def window_weights(self, rows: Floats | Ints) -> Floats:
        """Triangular weights of shape (windows, rows); each column sums to 1."""
        return np.maximum(1 - np.abs(rows - self.centres[:, None]) / self.centres[1], 0)


@dataclass(frozen=True, eq=False)
class Prior:
    """`mean(rows)` has a row per flow. The others have a row per window.

    A sample's flows stray from the mean with variances in proportion to `variance`. `doubt` is the variance of the
    error in the mean itself, which no sample's misfit shows.
    """

    mean: Callable[[Ints], Floats]
    variance: Floats
    doubt: Floats
