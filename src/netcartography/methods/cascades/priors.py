"""The spread of a family of rates, learned from their counts."""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln

from netcartography.numerics.arrays import Floats

MOST_SAMPLED = 3000  # members of a family that are enough to tell its shape


@dataclass(frozen=True)
class GammaPrior:
    shape: float
    mean: float

    def scale(self, exposures: Floats) -> Floats:
        """What one more event adds to the mean rate."""
        return 1 / (self.shape / self.mean + exposures)

    def posterior(self, counts: Floats, exposures: Floats) -> Floats:
        """The mean rate after `counts` events in `exposures`."""
        return (self.shape + counts) * self.scale(exposures)

    def draw(self, counts: Floats, exposures: Floats, random: np.random.Generator) -> Floats:
        return np.maximum(random.gamma(self.shape + counts), 1e-12) * self.scale(exposures)

    def chance_of_none(self, exposures: Floats) -> Floats:
        return np.exp(-self.shape * np.log1p(exposures * self.mean / self.shape))

    def refitted(self, counts: Floats, exposures: Floats, shapes: Floats, random: np.random.Generator) -> "GammaPrior":
        """Draw one of `shapes` by its negative binomial likelihood, each with its likeliest mean."""
        if not exposures.sum() > 0:
            return self
        if len(counts) > MOST_SAMPLED:
            some = random.choice(len(counts), MOST_SAMPLED, replace=False)
            counts, exposures = counts[some], exposures[some]
        shape, mean = shapes[:, None], np.full((len(shapes), 1), self.mean)
        for _ in range(6):
            trust = 1 / (1 + mean * exposures / shape)
            # Half an event keeps a family that has had none alive.
            mean = ((trust @ counts + 0.5) / np.maximum(trust @ exposures, 1e-300))[:, None]
        rate = shape / mean
        terms = (
            gammaln(shape + counts)
            - gammaln(shape)
            + shape * np.log(rate)
            - (shape + counts) * np.log(rate + exposures)
        )
        chosen = np.argmax(terms.sum(axis=1) + random.gumbel(size=len(shapes)))
        return GammaPrior(float(shapes[chosen]), float(mean[chosen, 0]))
