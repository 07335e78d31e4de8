"""Learning the links' variances as the probes arrive, where smoothing the past again would take too long.

Let s be a link's score at one step, s′ that at the next, and k the share of a surprise that its level takes. Then
s + (1 − k)s′ speaks of the link's drift, and s − ks′ of its jitter. The innovations are independent, so the variance of
each is known, and the update of `learning` applies to their fading sums.
"""

from dataclasses import dataclass, replace

import numpy as np

from netcartography.methods.delays.learning import pooled_variances
from netcartography.methods.delays.link_model import LinkModel
from netcartography.methods.delays.link_space import Step, Update
from netcartography.numerics.arrays import Bools, Floats

HASTE, LONGEST_MEMORY = 3, 500  # the sums remember a third of the steps so far, as the first had a poorer model
LARGEST = 25.0  # degrees of freedom that one step may bring to a link


@dataclass(eq=False)
class Tally:
    """`links` and `noise` hold sums of squares, then their degrees of freedom; `links` for drift, then for jitter.

    `before` holds the last step's score, information, k, drift and jitter.
    """

    links: Floats
    noise: Floats
    before: Floats
    steps: int

    @classmethod
    def empty(cls, links: int) -> "Tally":
        return cls(np.zeros((2, 2, links)), np.zeros(2), np.zeros((5, links)), 0)

    def add(self, model: LinkModel, step: Step, update: Update, evidence: tuple[Floats, Floats], tame: Bools) -> None:
        """`evidence` is each link's score and information at this step, and `tame` marks the probes to learn from."""
        (score, information), (begins, columns, shares) = evidence, update.rows
        self.steps += 1
        fading = 1 - max(HASTE / (self.steps + HASTE), 1 / LONGEST_MEMORY)
        carried, variances = np.array([1 - self.before[2], -self.before[2]]), self.before[3:]
        seen = np.minimum(variances * (self.before[0] + carried * score) ** 2, LARGEST)
        expected = np.maximum(variances * (self.before[1] + carried**2 * information), 0)
        self.links = fading * self.links + np.stack([seen * [model.drift, model.jitter], expected], axis=1)
        # Probes that were condensed no longer show their noise.
        if len(update.score) == len(tame):
            sums = model.noise * update.score[tame] @ update.score[tame], update.inverse.diagonal()[tame].sum()
            self.noise = fading * self.noise + model.noise * np.array(sums)
        probe = np.repeat(np.arange(len(begins) - 1), np.diff(begins))
        taken = np.bincount(columns, shares * update.gain[probe, columns], len(score))
        self.before = np.array([score, information, np.clip(taken, 0, 1), step.drift, step.jitter])

    def applied_to(self, model: LinkModel) -> LinkModel:
        drift, jitter = (
            np.maximum(pooled_variances(variance, squares / variance, expected), model.least / 100)
            for variance, (squares, expected) in zip((model.drift, model.jitter), self.links, strict=True)
        )
        noise = max((self.noise[0] + model.noise) / (self.noise[1] + 1), model.least)
        return replace(model, drift=drift, jitter=jitter, noise=noise)
