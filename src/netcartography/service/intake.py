"""Which of the fetched samples to take now. A sample is taken once, so one that may still fill up must wait."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from netcartography.errors import InputError
from netcartography.network.topology import Topology
from netcartography.service.config import Config
from netcartography.service.feeds import Feed
from netcartography.service.problems import log
from netcartography.units import format_duration

OVERLAP = 12  # samples read again, as wraps and false readings are judged by the polls around them
NEARLY_ALL = 0.8
LATE_STEPS, WARNED_STEPS = 3, 12
LEFT_OUT = ("bad_line", "unknown_counters")


def require_usable(loads: pd.DataFrame, config: Config) -> None:
    if loads.attrs.get("unit") == "percent":
        raise InputError("The loads are percent of capacity. Give capacity_bps in the topology.")
    waits = loads.dropna(how="all").index.diff()[1:][-OVERLAP:]
    if len(waits) > 2 and waits.min() > config.step:
        poll = format_duration(waits.min().total_seconds())
        raise InputError(f"The loads come every {poll}. Set step to that, or longer.")


@dataclass
class Intake:
    """`warning` is what the source said of its last answer, if samples are held back because of it."""

    config: Config
    feed: Feed
    warning: str | None = None
    _warned_since: pd.Timestamp | None = None
    _said: frozenset[str] = frozenset()
    _last: tuple[pd.Timestamp, int] | None = None

    def is_due(self, taken: pd.DataFrame, now: pd.Timestamp) -> bool:
        return taken.empty or now >= taken.index[-1] + self.config.step + self.config.delay

    def fetch(self, topology: Topology, taken: pd.DataFrame, now: pd.Timestamp) -> pd.DataFrame:
        """The samples that follow those `taken`, and are as whole as they will get."""
        config, after = self.config, now - self.config.history
        after = after if taken.empty else max(after, taken.index[-1])
        fetched = self.feed(topology, after - OVERLAP * config.step, now)
        require_usable(fetched, config)
        self._say_what_was_left_out(fetched)
        if not taken.empty:
            # A reader lays its grid by the polls that it sees, so two answers may differ by part of a step.
            steps = np.floor((fetched.index - taken.index[-1]) / config.step + 0.5).astype(int)
            fetched = fetched.set_axis(taken.index[-1] + steps * pd.Timedelta(config.step))
        # Whole bits, so that the rounding in a long answer and in a short one comes to the same.
        new = fetched[(fetched.index > after) & (fetched.index + config.delay <= now)].round()
        seen = new.notna().sum(axis=1).to_numpy()
        usual = seen.max(initial=0) if taken.empty else taken.notna().any().sum()
        thin = seen < NEARLY_ALL * (usual if taken.empty else taken.iloc[-1].count())
        if self._holds_for_warning(fetched, thin.any(), now):
            return new.iloc[: thin.argmax()].dropna(how="all")
        waited = new.index + config.delay + LATE_STEPS * config.step <= now
        # With no lag, the last sample may be half written. It is taken when it is full, or looks the same twice.
        before, self._last = self._last, (fetched.index[-1], int(fetched.iloc[-1].count()))
        growing = self._last != before and config.delay == config.step
        filling = (new.index == fetched.index[-1]) & (seen < usual) & growing
        ready = np.flatnonzero((~(thin | filling) | waited) & (seen > 0))
        return new.iloc[: ready.max(initial=-1) + 1].dropna(how="all")

    def _say_what_was_left_out(self, fetched: pd.DataFrame) -> None:
        messages = {each.message for each in fetched.attrs.get("findings", ()) if each.kind in LEFT_OUT}
        for message in sorted(messages - self._said):
            log.warning("loads: %s", message)
        self._said = frozenset(messages)

    def _holds_for_warning(self, fetched: pd.DataFrame, lacking: bool, now: pd.Timestamp) -> bool:
        """A server that could not reach some of its storage says so, and may have the rest later."""
        warnings = [each.message for each in fetched.attrs.get("findings", ()) if each.kind == "server_warning"]
        self._warned_since = (self._warned_since or now) if warnings and lacking else None
        holds = self._warned_since is not None and now - self._warned_since < WARNED_STEPS * self.config.step
        self.warning = f"The answer lacks counters. {warnings[0]}" if holds else None
        return holds
