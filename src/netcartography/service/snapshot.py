"""What the service knows after a poll. The other threads read it, and nothing changes it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from netcartography.network.topology import Topology
from netcartography.service.records import Record
from netcartography.units import some_names

SILENT_SAMPLES, SILENT_SHARE = 6, 0.1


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
    def silence(self) -> str | None:
        """What to say if a good part of the counters have stopped, though the rest go on."""
        lately = self.window.iloc[-SILENT_SAMPLES:]
        silent = lately.columns[lately.isna().all()]
        if len(lately) < SILENT_SAMPLES or len(silent) <= SILENT_SHARE * lately.shape[1]:
            return None
        return f"{len(silent)} of {lately.shape[1]} counters have no recent reading: {some_names(silent, 5)}."

    @cached_property
    def last_alive(self) -> pd.Timestamp | None:
        """The last sample in which over half as many counters moved as in the liveliest. A frozen poller moves none."""
        moved = (self.window.ffill().diff().abs() > 0).sum(axis=1).to_numpy()
        alive = np.flatnonzero(2 * moved > moved.max(initial=0))
        return self.window.index[alive[-1]] if len(alive) else None
