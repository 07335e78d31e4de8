"""Paths that have left their known routes, as a tracker meets them.

One such path shows as a probe that is wild twice running, by the same amount. A change of weights moves many at once.
The links then contradict each other, and a path's last probe foretells its next better than they do.
"""

from dataclasses import dataclass

import numpy as np

from netcartography.methods.delays.wild import CLOSE, SURPRISING
from netcartography.numerics.arrays import Bools, Floats, Ints

ALARM = 7  # clear wins of the last probe over errors of each sign, less half of its losses
RESTLESS = 10  # standard deviations
STILL = 0.2  # of the links' error
FOLLOWING = 0.8  # the share of a stray path's error that its offset takes


@dataclass(eq=False)
class Strays:
    """Each path's `offset` from its links. One that is `astray` is followed on its own, and says nothing of them."""

    offset: Floats
    last_probe: Floats
    last_wild: Floats
    astray: Bools
    in_doubt: Bools
    wins: Floats

    @classmethod
    def none(cls, paths: int) -> "Strays":
        astray, in_doubt = np.zeros((2, paths), bool)
        return cls(np.zeros(paths), np.full(paths, np.nan), np.zeros(paths), astray, in_doubt, np.zeros(2))

    def untrusted(self, path: Ints) -> Bools:
        return self.astray[path] | self.in_doubt[path]

    def routes_changed(self, path: Ints, delay: Floats, errors: Floats, deviations: Floats) -> bool:
        """Page's test on the links' `errors`. If it fires, every path is in doubt until its next probe."""
        moved = np.abs(delay - self.last_probe[path])
        lead = (np.abs(errors) - moved) / deviations
        # Long queues also mislead the links. But then the paths do not hold still, and the errors have one sign.
        won = errors[(lead > SURPRISING) & (moved < STILL * np.abs(errors))]
        lost = np.count_nonzero(lead < -SURPRISING) + np.count_nonzero(moved > RESTLESS * deviations)
        self.wins = np.maximum(self.wins + np.array([np.sum(won < 0), np.sum(won > 0)]) - lost / 2, 0)
        self.last_probe[path] = delay
        if changed := bool(self.wins.min() >= ALARM):
            self.in_doubt[:], self.wins = True, np.zeros(2)
        return changed

    def follow(self, path: Ints, errors: Floats, deviations: Floats, wild: Bools) -> Bools:
        """Take a step's errors into the offsets. Returns the probes that are on stray paths."""
        surprising, was = np.abs(errors) > SURPRISING * deviations, self.astray[path]
        again = wild & (np.abs(errors - self.last_wild[path]) < (1 - CLOSE) * np.abs(errors))
        leaves = again | (surprising & self.in_doubt[path])
        returns = was & (np.abs(errors + self.offset[path]) < np.minimum(2 * deviations, np.abs(errors)))
        self.offset[path] += np.where(leaves, 1, FOLLOWING * (was & ~wild)) * errors
        self.offset[path[returns]] = 0
        self.astray[path], self.in_doubt[path] = (was | leaves) & ~returns, False
        self.last_wild[path] = (wild & ~leaves) * errors
        return was | leaves
