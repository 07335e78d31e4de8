"""Centres, spreads and cutoffs that a minority of wild values cannot move."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtri, ndtri

from netcartography.methods.low_rank.weights import NORMAL_MEDIAN
from netcartography.numerics.arrays import Floats, Ints

NEGLIGIBLE = 1e-6  # of the data's spread; a smaller residual is rounding
LARGEST = 1e60  # spreads from the centre; beyond it the squares of squares would overflow
WINSOR = 3.0  # standard deviations


@dataclass(frozen=True, eq=False)
class Scaling:
    """Takes data to working units, in which a typical column has a spread of about 1."""

    centre: Floats
    scale: Floats

    def apply(self, data: np.ndarray) -> Floats:
        with np.errstate(over="ignore"):
            working = np.subtract(data, self.centre, dtype=float, order="C")
            working /= self.scale
        return np.clip(working, -LARGEST, LARGEST, out=working)

    def undo(self, working: Floats) -> Floats:
        return working * self.scale + self.centre


def robust_scaling(data: np.ndarray, per_column: bool) -> Scaling:
    """The median, and the standard deviation once values are clipped to a few median deviations.

    The median deviation counts only values that differ from the median, so a column that is mostly zero keeps a scale.
    A constant column takes its size as its scale, or failing that the others' scale.
    """
    columns = np.array(data.T, float, order="C")
    centre = medians(columns)
    deviations = np.abs(np.subtract(columns, centre[:, None], out=columns), out=columns)
    typical = medians(np.where(deviations > 1e-12 * np.abs(centre[:, None]), deviations, np.nan)) / NORMAL_MEDIAN
    varies = typical > 0
    clipped = np.minimum(deviations, WINSOR * typical[:, None], out=deviations)
    clipped /= np.where(varies, typical, 1)[:, None]
    spread = typical * np.sqrt(np.nansum(clipped**2, axis=1) / np.maximum(np.isfinite(clipped).sum(axis=1), 1))
    common = float(np.median(spread[varies])) if varies.any() else float(np.abs(centre).max()) or 1.0
    if not per_column:
        return Scaling(centre, np.full(len(centre), common))
    return Scaling(centre, np.where(varies, spread, np.where(centre != 0, np.abs(centre), common)))


def medians(rows: Floats) -> Floats:
    """Of each row, leaving out NaN; 0 for a row that has nothing else. Much faster than `nanmedian`."""
    ordered = np.sort(rows, axis=1)
    counts = np.count_nonzero(~np.isnan(ordered), axis=1)
    middle = np.take_along_axis(ordered, np.column_stack([np.maximum(counts - 1, 0) // 2, counts // 2]), axis=1)
    return np.nan_to_num(middle[:, 0] / 2 + middle[:, 1] / 2)


def median(values: Floats) -> float:
    """On a stream's few hundred values, `np.median` spends most of its time on its options."""
    ordered = np.sort(values)
    return float(ordered[(len(ordered) - 1) // 2] / 2 + ordered[len(ordered) // 2] / 2)


def cutoff(distances: Floats, freedom: float, false_alarms: float, floor: float = NEGLIGIBLE) -> float:
    """The distance that this share of ordinary rows would exceed.

    The cube root of a squared distance is nearly normal (Wilson and Hilferty), so its median and median deviation give
    the quantile. Ties cannot narrow it below what a round normal cloud in `freedom` dimensions would have. In a feature
    space, where `freedom` is infinite, distances are more skewed, and the upper quartile has a say too.
    """
    roots = np.cbrt(distances) ** 2
    centre = median(roots)
    deviation = median(np.abs(roots - centre))
    if freedom == np.inf:
        deviation = max(deviation, np.quantile(roots, 0.75) - centre)
    spread = max(deviation / NORMAL_MEDIAN, centre * np.sqrt(2 / (9 * max(freedom, 1))), centre * NEGLIGIBLE)
    return max(float((centre - ndtri(false_alarms) * spread) ** 1.5), floor)


def normal_cutoff(level: float, freedom: float, false_alarms: float) -> float:
    """The same for normal noise whose standard deviation is known."""
    return float(level * np.sqrt(chdtri(max(freedom, 1), false_alarms)))


def cutoff_for_count(sizes: Floats, count: int) -> float:
    """Midway between the `count` largest sizes and the rest."""
    flat = sizes.ravel()
    if count == 0:
        return 2 * float(flat.max())
    last = len(flat) - count - 1
    return float(np.partition(flat, (last, last + 1))[last : last + 2].mean())


def some_rows(count: int, most: int, seed: int = 0) -> Ints | slice:
    """All rows, or a seeded sample of them in order."""
    return slice(None) if count <= most else np.sort(np.random.default_rng(seed).choice(count, most, replace=False))
