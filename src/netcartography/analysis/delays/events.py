"""Where delay rose, and where paths went round a failure, in an operator's terms."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Literal

import numpy as np
import pandas as pd

from netcartography.analysis.delays.rounds import Rounds
from netcartography.methods.delays.rises import find_rises
from netcartography.methods.delays.routed import LinkMap
from netcartography.network.ambiguity import signatures
from netcartography.units import some_names

COLUMNS = ["start", "end", "kind", "links", "rise_ms", "probes"]


@dataclass(frozen=True)
class DelayEvent:
    """`links` are numbers in the topology. For a rise they are those that the probes cannot tell apart."""

    kind: Literal["slow", "link_down"]
    links: tuple[int, ...]
    names: tuple[str, ...]
    steps: range
    peak: int
    rise_ms: float
    probes: int

    @property
    def headline(self) -> str:
        if self.kind == "link_down":
            return f"Paths went round {some_names(self.names)}"
        where = self.names[0] if len(self.names) == 1 else f"one or more of {some_names(self.names)}"
        return f"Delay rose by {float(f'{self.rise_ms:.3g}'):g} ms on {where}"


def find_events(rounds: Rounds, links: LinkMap) -> tuple[DelayEvent, ...]:
    """Failures first, then the rises by their squared size summed over time."""
    routes, topology = rounds.paths.routes, rounds.paths.topology
    assert routes and topology
    log = replace(rounds.log, delay=rounds.log.delay - links.offset).only(~links.wild)
    events, first = [], 0

    def names(numbers: Sequence[int]) -> tuple[str, ...]:
        return tuple(topology.labels[number] for number in numbers)

    for down, run in groupby(links.down):
        steps = range(first, first := first + len(list(run)))
        if cut := tuple(sorted(down)):
            paths = log.path[log.bounds[steps.start] : log.bounds[steps.stop]]
            moved = np.count_nonzero(routes.matrix[:, cut].sum(axis=1)[paths])
            events.append(DelayEvent("link_down", cut, names(cut), steps, steps[len(steps) // 2], np.nan, int(moved)))
    rises = find_rises(log, routes.crossed(log.path, log.step, links.down), links.delay, signatures) if len(log) else []
    events += [
        DelayEvent("slow", rise.links, names(rise.links), rise.steps, rise.peak, rise.size, rise.probes)
        for rise in rises
    ]
    return tuple(events)


def events_table(events: Sequence[DelayEvent], time: pd.DatetimeIndex) -> pd.DataFrame:
    rows = [
        (
            time[each.steps[0]],
            time[each.steps[-1]],
            each.kind,
            " | ".join(each.names),
            round(each.rise_ms, 3),
            each.probes,
        )
        for each in events
    ]
    kinds = [time.dtype, time.dtype, str, str, float, int]
    return pd.DataFrame(rows, columns=COLUMNS).astype(dict(zip(COLUMNS, kinds, strict=True)))
