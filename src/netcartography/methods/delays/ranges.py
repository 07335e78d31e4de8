"""Ranges that are calibrated on probes which the estimate did not see."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from netcartography.methods.delays.probe_log import TAILS, Estimate
from netcartography.numerics.arrays import Bools, Floats

HELD_OUT = 0.1
NORMAL_TAILS = np.array([-1.645, 1.645])
ASSUMED = 50  # errors' worth of trust in the assumed tails
SKEWS, MOST_SKEWED = (0.0, 0.1, 0.2, 0.3), 30.0


def held_out(probes: int) -> Bools:
    """Whether a probe is chosen depends on its position alone."""
    return np.random.default_rng(0).random(probes) < HELD_OUT


def range_factors(errors: Floats, assumed: Floats = NORMAL_TAILS) -> Floats:
    """The ends of the 90% range of these errors, drawn towards the `assumed` ones while they are few."""
    if len(errors) < ASSUMED / 2:
        return assumed
    ends = (len(errors) * np.quantile(errors, TAILS) + ASSUMED * assumed) / (len(errors) + ASSUMED)
    return np.array([min(ends[0], 0), max(ends[1], 0)])


def combined(opinions: Sequence[tuple[Floats, Floats]]) -> tuple[Floats, Floats]:
    """The mean and the variance of an even mixture of these."""
    mean = sum(each for each, _ in opinions) / len(opinions)
    return np.asarray(mean), np.asarray(
        sum(variance + (each - mean) ** 2 for each, variance in opinions) / len(opinions)
    )


@dataclass(frozen=True, eq=False)
class Ranges:
    """The ends of a 90% range are `tails` standard deviations from the estimate.

    Queues are skewed, most of all when they are restless. So the upper end also grows as the power `skew` of the
    standard deviation over its `usual` size.
    """

    tails: Floats
    skew: float = 0.0
    usual: float = 1.0

    def reach(self, variance: Floats) -> tuple[Floats, Floats]:
        deviation = np.sqrt(variance)
        return deviation, deviation * np.clip(deviation / self.usual, 1, MOST_SKEWED) ** self.skew

    def around(self, delay: Floats, variance: Floats) -> Estimate:
        delay, (below, above) = np.maximum(delay, 0), self.reach(variance)
        return Estimate(delay, np.maximum(delay + self.tails[0] * below, 0), delay + self.tails[1] * above)


def calibrate(errors: Floats, variances: Floats) -> Ranges:
    """The ranges under which these errors have the least quantile loss."""
    if len(errors) < ASSUMED:
        return Ranges(range_factors(errors / np.sqrt(variances)))
    trials = []
    for skew in SKEWS:
        shape = Ranges(NORMAL_TAILS, skew, float(np.sqrt(np.median(variances))))
        below, above = shape.reach(variances)
        tails = np.array([range_factors(errors / below)[0], range_factors(errors / above)[1]])
        misses = errors - tails[1] * above
        trials.append((np.maximum(TAILS[1] * misses, (TAILS[1] - 1) * misses).sum(), replace(shape, tails=tails)))
    return min(trials, key=lambda trial: trial[0])[1]
