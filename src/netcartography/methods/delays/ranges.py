"""Ranges that are calibrated on probes which the estimate did not see."""

import numpy as np

from netcartography.methods.delays.probe_log import TAILS, Estimate
from netcartography.numerics.arrays import Bools, Floats

HELD_OUT = 0.1
NORMAL_TAILS = np.array([-1.645, 1.645])
ASSUMED = 50  # errors' worth of trust in the assumed tails


def held_out(probes: int) -> Bools:
    """Whether a probe is chosen depends on its position alone."""
    return np.random.default_rng(0).random(probes) < HELD_OUT


def range_factors(errors: Floats, assumed: Floats = NORMAL_TAILS) -> Floats:
    """The ends of the 90% range of these errors, drawn towards the `assumed` ones while they are few."""
    if len(errors) < ASSUMED / 2:
        return assumed
    ends = (len(errors) * np.quantile(errors, TAILS) + ASSUMED * assumed) / (len(errors) + ASSUMED)
    return np.array([min(ends[0], 0), max(ends[1], 0)])


def with_range(delay: Floats, variance: Floats, tails: Floats) -> Estimate:
    deviation = np.sqrt(variance)
    return Estimate(*(np.maximum(delay + factor * deviation, 0) for factor in (0, *tails)))
