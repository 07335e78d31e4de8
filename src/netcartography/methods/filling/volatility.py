"""How much each source moves, and when: a usual variance, times that of the hour, times that of a burst."""

from dataclasses import dataclass

import numpy as np

from netcartography.numerics.arrays import Floats, Singles
from netcartography.numerics.compiling import compiled
from netcartography.numerics.kalman import Evidence

OVERRELAXATION = 1.4  # sources that share counters learn slowly from a plain fixed-point step
HOURS_POOLED = 2.5
HOURLY_PRIOR = 2.0  # in samples' worth of evidence that an hour is like any other
BURST_SAMPLES = 0.8
BURST_PRIOR = 2.0  # the degrees of freedom of a Student's t
USUAL_PRIOR = 0.5
FAINTEST = 1e-9


@dataclass(frozen=True, eq=False)
class Volatility:
    """Variances: `usual` has a value per source, `hourly` and `now` a row per time.

    They are known to a few percent at best, so single precision will do, and takes half the time.
    """

    usual: Singles
    hourly: Singles
    now: Singles

    @classmethod
    def steady(cls, variance: Floats, times: int) -> "Volatility":
        usual = np.maximum(variance, FAINTEST).astype(np.float32)
        return cls(usual, np.tile(usual, (times, 1)), np.tile(usual, (times, 1)))

    def weigh(self, evidence: Evidence) -> tuple[Singles, Singles]:
        """How surprising each disturbance was, and how well it was seen. Where the variance is right, they average
        the same. The first row sets the level, so it says nothing of how sources move."""
        surprise = self.now * np.square(evidence.score, dtype=np.float32)
        leverage = np.clip(self.now * evidence.information.astype(np.float32), 0, 1)
        surprise[0] = leverage[0] = 0
        return surprise, leverage

    def revised(
        self, own: tuple[Singles, Singles], related: tuple[Singles, Singles], busy: Singles, per_day: float
    ) -> "Volatility":
        """One fixed-point step on the likelihood at each of the three scales.

        `own` and `related` come from `weigh`. A source that spikes tends to step too, so each informs the other.
        `busy` is the multiple of its usual variance to expect of each source at each time.
        """
        surprise, leverage = own
        seen = leverage.sum(axis=0) + USUAL_PRIOR
        excess = np.einsum("ts,ts->s", leverage, np.log(self.now / self.usual)) / seen
        change = ((surprise.sum(axis=0) + USUAL_PRIOR) / seen) ** OVERRELAXATION * np.exp(excess)
        usual = np.maximum(self.usual * change, FAINTEST)
        above, below = surprise + related[0] / 2, leverage + related[1] / 2
        samples = HOURS_POOLED * per_day / 24
        hourly = usual * busy * _pooled_ratio(above * self.hourly / (self.usual * busy), below, samples, HOURLY_PRIOR)
        burst = _pooled_ratio(above * self.now * change / hourly, below, BURST_SAMPLES, BURST_PRIOR)
        now = hourly * burst
        # The three scales all answer the same surprise. Left alone, their product would swing from pass to pass.
        moved = np.vdot(leverage, np.log(now / self.now)) / seen.sum()
        damping = (surprise.sum() + USUAL_PRIOR * len(seen)) / seen.sum() * np.exp(-moved)
        return Volatility(usual * damping, hourly * damping, now * damping)


@compiled
def _pooled_ratio(above: Singles, below: Singles, samples: float, prior: float) -> Singles:
    """(prior + Σ above) / (prior + Σ below), where the sums fade exponentially both ways from each row."""
    times, sources = above.shape
    decay = np.exp(-1 / samples)
    ratio, earlier = np.empty_like(above), np.empty_like(above)
    upper, lower = np.zeros(sources), np.zeros(sources)
    for t in range(times):
        for s in range(sources):
            ratio[t, s], upper[s] = decay * upper[s], decay * upper[s] + above[t, s]
        for s in range(sources):
            earlier[t, s], lower[s] = decay * lower[s], decay * lower[s] + below[t, s]
    upper, lower = np.zeros(sources), np.zeros(sources)
    for t in range(times - 1, -1, -1):
        for s in range(sources):
            upper[s], lower[s] = decay * upper[s] + above[t, s], decay * lower[s] + below[t, s]
        for s in range(sources):
            ratio[t, s] = (prior + ratio[t, s] + upper[s]) / (prior + earlier[t, s] + lower[s])
    return ratio
