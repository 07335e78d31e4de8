"""Where the counters gave no sign of life."""

import numpy as np

from netcartography.analysis.observations import Observations

SILENT_SECONDS = 1800
SILENT_SAMPLES = 3


class Liveness:
    """A reading that repeats the one before is no sign of life: a frozen poller sends those, or zeros."""

    def __init__(self, observations: Observations) -> None:
        self.observations = observations
        self.patience = max(round(SILENT_SECONDS / observations.step_seconds), SILENT_SAMPLES)
        self._answered = ~np.isnan(observations.values)
        self._fresh = np.zeros_like(self._answered)
        for readings, answered, fresh in zip(observations.values.T, self._answered.T, self._fresh.T, strict=True):
            fresh[answered] = np.diff(readings[answered], prepend=np.nan) != 0
        edges = np.flatnonzero(np.diff(~self._fresh.any(axis=1), prepend=False, append=False))
        self._lulls = [range(first, stop) for first, stop in edges.reshape(-1, 2).tolist()]

    @property
    def stop(self) -> int | None:
        """The sample from which every counter is dead to the end. One empty last row is only a poll in progress."""
        last = self._lulls[-1] if self._lulls else range(0)
        dead = len(last) >= SILENT_SAMPLES or not self._answered[-2:].any()
        return last.start if dead and last.stop == len(self._fresh) else None

    @property
    def blackouts(self) -> list[range]:
        """The long runs of samples in which every counter was dead."""
        return [lull for lull in self._lulls if len(lull) >= self.patience]

    @property
    def silent(self) -> list[str]:
        """The counters that are dead at the end. One that often repeats itself is idle or coarse, and may do so."""
        up_to_last_change = np.logical_or.accumulate(self._fresh[::-1])[::-1]
        polls = (up_to_last_change & self._answered).sum(axis=0)
        lively = self._fresh.sum(axis=0) > np.maximum(0.9 * polls, self.patience)
        signs = np.where(lively, self._fresh[-self.patience :], self._answered[-self.patience :])
        return [self.observations.counters[column] for column in np.flatnonzero(~signs.any(axis=0))]
