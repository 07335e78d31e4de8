"""The table of what was planted."""

import numpy as np
import pandas as pd

from netcartography.network.routing import Routing
from netcartography.numerics.arrays import Floats
from netcartography.simulation.background import Flows
from netcartography.simulation.events import Failure, FlowChange
from netcartography.simulation.polling import Misread


def planted_table(
    routing: Routing,
    time: pd.DatetimeIndex,
    changes: list[FlowChange],
    flows: Flows,
    failures: list[Failure],
    usual_loads: Floats,
    misreads: list[Misread],
    true_loads: Floats,
) -> pd.DataFrame:
    """The leading columns of incidents.csv, and the `counter` that a misread struck. Sizes are those carried."""
    topology, rows = routing.topology, []

    def add(span: slice, kind: str, source: str, target: str, change: Floats, counter: str = "") -> None:
        # A change to a flow that a failure had cut off never reached the network.
        if len(felt := span.start + np.flatnonzero(change)):
            rows.append((time[felt[0]], time[felt[-1]], kind, source, target, change[abs(change).argmax()], counter))

    for change in changes:
        source, target = (topology.nodes[end] for end in routing.pairs[change.flow])
        add(change.span, "flow", source, target, change.share * flows[change.flow, change.span])
    for failure in failures:
        link = topology.links[failure.circuit[0]]
        displaced = usual_loads[list(failure.circuit), failure.span].max(axis=0)
        add(failure.span, "link_down", link.source, link.target, -displaced)
    ends = [(link.source, link.target) for link in topology.links]
    ends += [(node, "") for node in topology.nodes] + [("", node) for node in topology.nodes]
    for misread in misreads:
        error = (misread.factor - 1) * true_loads[misread.counter, misread.span]
        add(misread.span, "bad_counter", *ends[misread.counter], error, routing.counters[misread.counter])
    types = {"start": time.dtype, "end": time.dtype, "kind": str, "source": str, "target": str}
    types |= {"peak_bps": float, "counter": str}
    return pd.DataFrame(rows, columns=list(types)).astype(types).sort_values("start", kind="stable", ignore_index=True)
