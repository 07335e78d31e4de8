"""The survival model, one period at a time, from the past alone."""

import json
import math

import numpy as np
from numpy.typing import ArrayLike

from netcartography.errors import InputError
from netcartography.methods.cascades.log import CascadeLog, Cells, checked_cells, chosen_cells
from netcartography.methods.cascades.periods import InfluenceHistory, rates_by_period
from netcartography.methods.cascades.survival import LIKELY, fit_influence, require_confidence
from netcartography.numerics.state import StateFile, load_state, save_state
from netcartography.numerics.validation import require_count, require_forgetting

STATE_KIND, STATE_VERSION = "survival tracker", 1
USUAL_MEMORY, LONGEST_MEMORY = 32, 1000  # periods
FORGOTTEN = 0.01


class SurvivalTracker:
    """Keeps the cascades of the last `memory` periods and refits them, so its size does not grow with time.

    `memory` is by default the age at which `forgetting` leaves 1%, or 32 where the factor is chosen from the data.
    Cascades may run on from one period into the next, and new nodes may appear.
    """

    def __init__(
        self, forgetting: float | None = None, *, memory: int | None = None, least_confidence: float = LIKELY
    ) -> None:
        require_count(memory=memory)
        require_confidence(least_confidence=least_confidence)
        usual = USUAL_MEMORY
        if forgetting is not None:
            require_forgetting(forgetting)
            usual = math.ceil(math.log(FORGOTTEN) / min(math.log(forgetting), math.log(FORGOTTEN) / LONGEST_MEMORY))
        self.forgetting, self.memory, self.least_confidence = forgetting, int(memory or usual), least_confidence
        self._events = self._susceptibility = checked_cells((), (), (), "time")
        self._ends, self._nodes = np.zeros(0), 0

    def __repr__(self) -> str:
        return f"SurvivalTracker({self.forgetting}, memory={self.memory}, least_confidence={self.least_confidence})"

    def update(
        self,
        cascade: ArrayLike,
        node: ArrayLike,
        time: ArrayLike,
        until: float,
        susceptibility: tuple[ArrayLike, ArrayLike, ArrayLike] | None = None,
    ) -> InfluenceHistory | None:
        """Take the events of the period that ends at `until`. The result's last row is that period.

        It is None while there are no events to go by. `susceptibility` is kept for the cascades that have begun.
        """
        new = checked_cells(cascade, node, time, "time")
        since = self._ends[-1] if len(self._ends) else -math.inf
        if not since < until < math.inf or (new[2] < since).any() or (new[2] > until).any():
            raise InputError(f"The period runs from {since} to {until}. Give periods in order, each with its events.")
        ends, events = np.append(self._ends, until)[-self.memory - 1 :], _joined(self._events, new)
        stated = _joined(self._susceptibility, checked_cells(*(susceptibility or ((), (), ())), "susceptibility"))
        nodes = max(self._nodes, int(new[1].max(initial=-1)) + 1)
        events = chosen_cells(events, np.lexsort((events[2], events[1], events[0])))
        events = chosen_cells(events, (np.diff(events[0], prepend=-1) != 0) | (np.diff(events[1], prepend=-1) != 0))
        alive = events[0][events[2] >= ends[0]] if len(ends) > self.memory else events[0]
        events, stated = (chosen_cells(cells, np.isin(cells[0], alive)) for cells in (events, stated))
        history = None
        if len(alive):
            log = CascadeLog.from_events(*events, nodes=nodes, until=until, susceptibility=stated)
            fit = fit_influence(log).likely(self.least_confidence)
            history = rates_by_period(log, fit, ends[-self.memory : -1], self.forgetting)
        self._events, self._susceptibility, self._ends, self._nodes = events, stated, ends, nodes
        return history

    def save(self, path: StateFile) -> None:
        settings = {"forgetting": self.forgetting, "memory": self.memory, "least_confidence": self.least_confidence}
        cells = {f"cells{number}": column for number, column in enumerate((*self._events, *self._susceptibility))}
        own: dict[str, ArrayLike] = {
            "settings": json.dumps(settings, default=np.generic.item),
            "ends": self._ends,
            "nodes": np.array(self._nodes),
        }
        save_state(path, STATE_KIND, STATE_VERSION, {**own, **cells})

    @classmethod
    def load(cls, path: StateFile) -> "SurvivalTracker":
        state = load_state(path, STATE_KIND, STATE_VERSION)
        tracker = cls(**json.loads(state["settings"].item()))
        tracker._events = state["cells0"], state["cells1"], state["cells2"]
        tracker._susceptibility = state["cells3"], state["cells4"], state["cells5"]
        tracker._ends, tracker._nodes = state["ends"], int(state["nodes"])
        return tracker


def _joined(old: Cells, new: Cells) -> Cells:
    return np.append(old[0], new[0]), np.append(old[1], new[1]), np.append(old[2], new[2])
