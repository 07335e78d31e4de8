"""The subspace test for traffic anomalies (Lakhina, Crovella and Diot), a baseline."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from netcartography.errors import InputError
from netcartography.methods.interpolation import complete_with_interpolation
from netcartography.numerics.arrays import Bools, Floats, Ints
from netcartography.numerics.validation import (
    RoutingLike,
    checked_data,
    checked_training_data,
    require_count,
    routing_or_identity,
)

NORMAL_SHARE = 0.9  # of the variance, held by the default number of components
CHUNK = 256  # samples scored against all flows at once


@dataclass(frozen=True, eq=False)
class PcaScores:
    """A row per sample. `residual` is what lies off the normal subspace, and `energy` is its squared length.

    `flow` is the flow whose change explains most of the residual, or -1 where none explains any. `size` is that signed
    change, and `explained` is the share of the energy that it accounts for.
    """

    residual: Floats
    energy: Floats
    threshold: float
    flow: Ints
    size: Floats
    explained: Floats

    @property
    def alarms(self) -> Bools:
        return self.energy > self.threshold


@dataclass(frozen=True, eq=False)
class PcaTest:
    """`axes`, (components, links), span normal traffic about `mean`, which is NaN for a link with no history."""

    mean: Floats
    axes: Floats
    threshold: float

    @classmethod
    def fit(cls, data: ArrayLike, components: int | None = None, false_alarm_rate: float = 1e-3) -> "PcaTest":
        """Gaps are interpolated. By default `components` is the fewest that hold nine tenths of the variance."""
        samples = complete_with_interpolation(checked_training_data(data))
        require_count(components=components)
        if not 0 < false_alarm_rate < 0.5:
            raise InputError(f"false_alarm_rate is {false_alarm_rate}. Give a share of samples between 0 and 0.5.")
        mean = samples.mean(axis=0)
        most = min(len(samples) - 1, np.isfinite(mean).sum()) - 1
        if most < (components or 1):
            needed = (components or 1) + 1
            raise InputError(f"The PCA test needs at least {needed + 1} samples and {needed} measured links.")
        _, values, axes = np.linalg.svd(np.nan_to_num(samples - mean), full_matrices=False)
        variances = values**2 / (len(samples) - 1)
        count = components or min(np.searchsorted(variances.cumsum(), NORMAL_SHARE * variances.sum()) + 1, most)
        rounding = 1e-20 * (np.nansum(mean**2) + variances.sum())
        return cls(mean, axes[:count], max(q_statistic(variances[count:], false_alarm_rate), rounding))

    def apply(self, data: ArrayLike, routing: RoutingLike | None = None) -> PcaScores:
        """Score each sample on its own. One with gaps is fitted on the links it has, so its energy is no higher."""
        centred = checked_data(data, len(self.mean)) - self.mean
        by_flow = routing_or_identity(routing, len(self.mean)).T
        squares = by_flow.power(2)
        residual, flow, size, gain = np.zeros_like(centred), np.full(len(centred), -1), *np.zeros((2, len(centred)))
        patterns, pattern_of = np.unique(~np.isnan(centred), axis=0, return_inverse=True)
        for number, seen in enumerate(patterns):
            left, values, _ = np.linalg.svd(self.axes.T * seen[:, None], full_matrices=False)
            normal = left[:, values > 1e-10] * seen[:, None]
            lengths = squares @ seen
            off_normal = lengths - ((by_flow @ normal) ** 2).sum(axis=1)
            inverse = np.divide(1, off_normal, out=np.zeros_like(lengths), where=off_normal > 1e-9 * lengths)
            alike = np.flatnonzero(pattern_of == number)
            for rows in np.split(alike, range(CHUNK, len(alike), CHUNK)):
                shown = np.nan_to_num(centred[rows])
                residual[rows] = shown - shown @ normal @ normal.T
                pull = (by_flow @ residual[rows].T).T
                best = flow[rows] = (pull**2 * inverse).argmax(axis=1)
                best_pull = pull[np.arange(len(rows)), best]
                size[rows], gain[rows] = best_pull * inverse[best], best_pull**2 * inverse[best]
        energy = (residual**2).sum(axis=1)
        residual[np.isnan(centred)], flow[gain == 0] = np.nan, -1
        return PcaScores(residual, energy, self.threshold, flow, size, gain / np.where(energy > 0, energy, 1))

    def state(self) -> dict[str, np.ndarray]:
        return {"mean": self.mean, "axes": self.axes, "threshold": np.array(self.threshold)}

    @classmethod
    def from_state(cls, state: dict[str, np.ndarray]) -> "PcaTest":
        return cls(state["mean"], state["axes"], float(state["threshold"]))


def q_statistic(variances: Floats, false_alarm_rate: float) -> float:
    """Jackson and Mudholkar's bound on the squared length of a normal vector with these principal variances."""
    total = variances.sum()
    if not total:
        return 0.0
    second, third = (((variances / total) ** power).sum() for power in (2, 3))
    # A few dominant variances make the exponent zero or negative. Then use its limit at zero, a log-normal.
    exponent = max(1 - 2 * third / (3 * second**2), 1e-3)
    spread = -ndtri(false_alarm_rate) * exponent * np.sqrt(2 * second)
    return float(total * (1 + spread + second * exponent * (exponent - 1)) ** (1 / exponent))
