"""Trusted loads as the change pursuit takes them: increments, with no trace of the changes of routing."""

from dataclasses import dataclass

import numpy as np

from netcartography.methods.changes.gaps import usable
from netcartography.numerics.arrays import Floats

WANDERING = 12  # samples; across a longer gap the daily cycle moves traffic more than chance does


@dataclass(frozen=True, eq=False)
class Step:
    """`level` is each counter's last reading, less what the reroutes in force have added to it."""

    increment: Floats
    weight: float
    level: Floats


@dataclass
class Stream:
    """`previous` is the last usable sample, `gap` samples ago. `held` has two rows: the last two levels."""

    previous: Floats
    held: Floats
    offset: Floats
    gap: int = 1
    settling: bool = False

    @classmethod
    def at(cls, usual: Floats) -> "Stream":
        return cls(np.full(len(usual), np.nan), np.nan_to_num([usual, usual]), np.zeros(len(usual)))

    def take(self, reading: Floats, *, failed: bool, rerouted: bool, normal: bool) -> Step:
        """`failed`: a link has just gone down. `rerouted`: the routing has just changed. `normal`: no link is down.

        Links seldom change state just on a poll, so the sample before a failure and the first after a recovery are
        partly rerouted. The caller disregards the increment before a failure.
        """
        increment, weight = reading - self.previous, 1 / (self.gap * max(1, self.gap / WANDERING))
        if rerouted or self.settling or not usable(np.isfinite(increment)):
            weight = 0
        if rerouted:
            self.offset = np.zeros(len(reading)) if normal else np.nan_to_num(reading - self.held[0 if failed else 1])
        if usable(np.isfinite(reading)):
            self.previous, self.gap, self.settling = reading, 1, rerouted and not failed
        else:
            self.gap, self.settling = self.gap + 1, self.settling or rerouted
        level = np.where(np.isnan(reading), self.held[1], reading - self.offset)
        self.held = np.array([self.held[1], level])
        return Step(increment, weight, level)
