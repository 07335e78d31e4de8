"""How a hazard changes with the time since its cause: a step function on bins that widen geometrically."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from netcartography.methods.brief import Brief
from netcartography.methods.cascades.log import CascadeLog
from netcartography.numerics.arrays import Floats, Ints

MOST_BINS = 40
BINS_PER_DOUBLING = 2.5
# Penalties on the log hazard against the log delay. Constant, Rayleigh and power-law hazards do not bend there.
BENDING, SLOPE = 10.0, 0.05
FARTHEST = 1000.0  # times the duration of a long cascade
DEEPEST = 30.0  # the log of the largest ratio of two heights


@dataclass(frozen=True, eq=False, repr=False)
class DelayLaw(Brief):
    """Bin b runs from `edges[b]` to the next edge, and the last has no end."""

    edges: Floats
    heights: Floats

    @classmethod
    def first_guess(cls, log: CascadeLog) -> "DelayLaw":
        """Bins that span the log's delays, and a hazard that fades slowly."""
        gaps = np.diff(log.time)[np.diff(log.cascade) == 0]
        if not (gaps > 0).any():
            return cls(np.zeros(1), np.ones(1))
        # One wrong date must not stretch the bins until all true delays share the first.
        durations = np.maximum.reduceat(log.age, log.offsets[:-1])
        longest = min(durations.max(), FARTHEST * np.quantile(durations[durations > 0], 0.9))
        shortest = max(np.quantile(gaps[gaps > 0], 0.03), 1e-7 * longest)
        count = int(np.clip(BINS_PER_DOUBLING * np.log2(longest / shortest), 1, MOST_BINS - 2))
        edges = np.geomspace(shortest, longest, count, endpoint=False) * 0.999  # off the delays themselves
        if np.mean(gaps == 0) > 0.01:
            # Rounded times: each bin is centred on whole ticks, and the first holds the ties.
            tick = np.diff(np.unique(log.time)).min()
            edges = np.union1d(np.floor(edges / tick) + 0.5, [0.5]) * tick
        edges = np.concatenate([[0], edges])
        return cls(edges, 1 / (1 + edges / np.median(log.age[~log.seed])))

    @cached_property
    def cumulative(self) -> Floats:
        """The integral up to each edge."""
        return np.concatenate([[0], np.cumsum(self.heights[:-1] * np.diff(self.edges))])

    def locate(self, delays: Floats) -> tuple[Ints, Floats]:
        """Each delay's bin, and how far into it the delay reaches."""
        bins = np.searchsorted(self.edges, delays, side="right") - 1
        return bins, delays - self.edges[bins]

    def integral(self, bins: Ints, rest: Floats) -> Floats:
        return self.cumulative[bins] + self.heights[bins] * rest

    def time_in_bins(self, ended: Floats, rest: Floats) -> Floats:
        """The time that waits spent in each bin, from how many ended in each and how far into it they reached."""
        passed = np.cumsum(ended[..., :0:-1], axis=-1)[..., ::-1]
        return rest + np.concatenate([passed * np.diff(self.edges), np.zeros_like(rest[..., :1])], axis=-1)

    def refitted(self, counts: Floats, exposures: Floats) -> "DelayLaw":
        """Maximise Σ counts·log h − exposures·h less the roughness of log h. The mean over the counts is then 1."""
        if not counts.sum() or not exposures @ self.heights > 0:
            return self
        identity = np.eye(len(counts))
        bends, slopes = np.diff(identity, 2, axis=0), np.diff(identity, axis=0)
        roughness = BENDING * bends.T @ bends + SLOPE * slopes.T @ slopes
        logs = np.log(self.heights * counts.sum() / (exposures @ self.heights))
        for _ in range(30):
            expected = exposures * np.exp(logs)
            step = np.linalg.solve(roughness + np.diag(expected + 1e-9), counts - expected - roughness @ logs)
            logs += step / max(1, np.abs(step).max())
            if np.abs(step).max() < 1e-3:
                break
        heights = np.exp(np.maximum(logs - logs.max(), -DEEPEST))
        return replace(self, heights=heights * counts.sum() / (counts @ heights))
