"""One cause that moved, held and moved back."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from netcartography.methods.changes.causes import Causes
from netcartography.numerics.arrays import Floats

LONGEST_REACH = 240  # samples between the two edges of one change


@dataclass(frozen=True, eq=False)
class Change:
    """The cause moves by `size` over `rise` samples from `first`, and back over `fall` samples from `back`.

    With `fall` zero it does not move back. `odds` are the log odds against nothing having happened, `margin`
    those against every other account, and `certainty` the probability that the sign is right: a sudden drop may
    start a loss or end a slow surge. `rivals` are the other owners that fit, each with its log odds against this.
    """

    column: int
    size: float
    first: int
    rise: int
    back: int
    fall: int
    odds: float
    margin: float
    certainty: float
    deviation: float
    rivals: tuple[tuple[int, float], ...]

    @property
    def lasting(self) -> bool:
        return self.fall == 0

    @property
    def stop(self) -> int:
        """One past the last increment that the change touches."""
        return self.first + self.rise if self.lasting else self.back + self.fall

    @property
    def sharpest_edge(self) -> tuple[int, int]:
        return (self.back, self.fall) if 0 < self.fall < self.rise else (self.first, self.rise)

    def edges(self) -> Iterator[tuple[int, int, float]]:
        yield self.first, self.rise, self.size
        if not self.lasting:
            yield self.back, self.fall, -self.size

    def profile(self, first: int, stop: int) -> Floats:
        """How far the cause is from its usual level at each of these samples."""
        times = np.arange(first, stop) + 1
        rise = np.interp(times, (self.first, self.first + self.rise), (0, self.size))
        return rise if self.lasting else rise - np.interp(times, (self.back, self.stop), (0, self.size))

    def shifted(self, samples: int) -> "Change":
        return replace(self, first=self.first + samples, back=self.back + samples)


def by_owner(changes: Iterable[Change], causes: Causes) -> dict[int, list[Change]]:
    grouped = defaultdict(list)
    for change in changes:
        grouped[int(causes.owner[change.column])].append(change)
    return grouped
