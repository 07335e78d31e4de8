"""What the service knows after a poll. The other threads read it, and nothing changes it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from netcartography.network.topology import Topology
from netcartography.service.records import Record


@dataclass(frozen=True, eq=False)
class Snapshot:
    """`records` are the incidents that are open or that reach into the `window`. `ready`: the tracker has warmed up."""

    topology: Topology
    window: pd.DataFrame
    records: list[Record]
    ready: bool

    @property
    def newest(self) -> pd.Timestamp | None:
        return None if self.window.empty else self.window.index[-1]

    @cached_property
    def last_alive(self) -> pd.Timestamp | None:
        """The last sample in which over half of the counters that ever move did so. A frozen poller repeats itself."""
        moved = (self.window.ffill().diff().abs() > 0).sum(axis=1).to_numpy()
        alive = np.flatnonzero(2 * moved > moved.max(initial=0))
        return self.window.index[alive[-1]] if len(alive) else None
