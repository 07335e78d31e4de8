"""The table of what was planted, and how it lines up with what a detector found."""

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


def match_incidents(found: pd.DataFrame, planted: pd.DataFrame) -> pd.DataFrame:
    """Every pair of row positions, in columns `planted` and `found`, that describe the same event.

    The two overlap in time and agree in kind, ends and sign. A link has neither direction nor sign, and a misread
    is known by its counter, which is the first of the found incident's evidence.
    """
    found = found.assign(counter=[evidence.split("; ")[0] for evidence in found["evidence"]])
    pairs = _identities(planted, "planted").merge(_identities(found, "found"), on="identity", suffixes=("", "_found"))
    overlap = (pairs["start"] <= pairs["end_found"]) & (pairs["start_found"] <= pairs["end"])
    return pairs.loc[overlap, ["planted", "found"]].reset_index(drop=True)


def _identities(incidents: pd.DataFrame, position: str) -> pd.DataFrame:
    identities = [
        {
            "link_down": (row.kind, frozenset((row.source, row.target))),
            "bad_counter": (row.kind, row.counter, row.peak_bps > 0),
        }.get(row.kind, (row.kind, row.source, row.target, row.peak_bps > 0))
        for row in incidents.itertuples()
    ]
    times = incidents[["start", "end"]].reset_index(drop=True)
    return times.assign(identity=pd.Series(identities, dtype=object), **{position: np.arange(len(incidents))})
