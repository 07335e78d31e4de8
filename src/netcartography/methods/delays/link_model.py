"""How the links' delays move."""

from dataclasses import dataclass

import numpy as np

from netcartography.numerics.arrays import Floats

CALM = 0.3  # of the usual queue; an empty queue still moves a little
LONGEST_QUEUE = 30  # of the usual queue; the variance grows no further
MEMORY = 100  # steps; the least time in which a link forgets its level


@dataclass(frozen=True, eq=False)
class LinkModel:
    """A link's level wanders about `centre`: by the variance `drift` in each `interval`, and with the other links by
    `factors`. `jitter` is the variance that lasts for one step only, and `noise` that of a probe.

    A long queue is a restless one: all the link's variances grow as the `power` of its level above `floor`, relative
    to `queue`. Left unprobed, its variance approaches `ceiling`. `misfit` is the variance of a path's own offset,
    and `least` the smallest noise that is believed.
    """

    centre: Floats
    interval: float
    drift: Floats
    factors: Floats
    jitter: Floats
    noise: float
    floor: Floats
    queue: Floats
    power: float
    ceiling: Floats
    least: float
    misfit: float = 0.0
    wild_rate: float = 0.01

    def crowding(self, level: Floats) -> Floats:
        """1 at the usual queue. `level` is measured from `centre`."""
        return (np.clip((level - self.floor) / self.queue, 0, LONGEST_QUEUE) + CALM) / (1 + CALM)

    def unrest(self, level: Floats) -> Floats:
        return self.crowding(level) ** self.power

    def passing(self, waits: Floats | float, endless: bool) -> tuple[Floats, Floats]:
        """The decay over each wait, and how many intervals' drift it brings. An `endless` walk has no ceiling."""
        if endless:
            elapsed = np.multiply.outer(waits / self.interval, np.ones(len(self.drift)))
            return np.ones_like(elapsed), elapsed
        moving = self.drift + (self.factors**2).sum(axis=0)
        rate = moving / (self.ceiling + MEMORY * moving)
        fading = np.multiply.outer(waits / self.interval, rate)
        return np.exp(-fading / 2), -np.expm1(-fading) / rate
