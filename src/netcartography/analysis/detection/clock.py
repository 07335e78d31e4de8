"""Sample numbers as times."""

from dataclasses import dataclass

import pandas as pd

from netcartography.methods.changes.change import LONGEST_REACH


@dataclass(frozen=True)
class Clock:
    origin: pd.Timestamp
    step: pd.Timedelta

    @classmethod
    def of(cls, time: pd.DatetimeIndex) -> "Clock":
        return cls(time[0], time[1] - time[0])

    @property
    def seconds(self) -> float:
        return self.step.total_seconds()

    @property
    def samples_per_day(self) -> float:
        return 86_400 / self.seconds

    @property
    def reach(self) -> int:
        """How far apart the start and the end of a change may lie and still be fitted together: about six hours."""
        return min(max(round(self.samples_per_day / 4), 36), LONGEST_REACH)

    def time(self, sample: int) -> pd.Timestamp:
        return self.origin + int(sample) * self.step

    def sample(self, time: pd.Timestamp) -> int:
        return round((time - self.origin) / self.step)

    def span(self, first: int, last: int) -> dict:
        """The fields of an incident that say when it was."""
        return {"start": self.time(first), "end": self.time(last), "duration_s": (last - first + 1) * self.seconds}
