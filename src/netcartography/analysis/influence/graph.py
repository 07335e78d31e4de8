"""The hidden influence graph of an event log, period by period."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from netcartography.analysis.influence.clock import period_names
from netcartography.analysis.influence.log import EventLog
from netcartography.analysis.influence.models import Estimate
from netcartography.analysis.result import Result
from netcartography.errors import InputError
from netcartography.io.influence_graph import graphml_text, to_digraph
from netcartography.io.output import Outputs
from netcartography.units import counted, some_names

if TYPE_CHECKING:
    import networkx as nx

LEADERS = 5
ENDS = ["source", "target"]


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Influence(Result):
    """The tables name a period by its start. A source influences its target."""

    tables = ("edges", "external", "influencers", "periods")

    log: EventLog
    estimate: Estimate

    @cached_property
    def edges(self) -> pd.DataFrame:
        """Within a period the heaviest come first."""
        table = self.estimate.edges.sort_values(["period", "weight"], ascending=[True, False], ignore_index=True)
        return self._named(table.assign(period=self.log.starts[table["period"]]))

    @cached_property
    def external(self) -> pd.DataFrame:
        """Each node's external influence in each period, and the cascades that it `started`."""
        log, first = self.log, self.log.first
        periods, nodes = len(log.starts), len(log.names)
        started = np.bincount((log.period_of(first.time) * nodes + first.node)[first.seed], minlength=periods * nodes)
        columns = {name: values.ravel() for name, values in self.estimate.external.items()}
        where = {"period": log.starts.repeat(nodes), "node": log.names[np.tile(np.arange(nodes), periods)]}
        return pd.DataFrame({**where, **columns, "started": started})

    @cached_property
    def overall(self) -> pd.DataFrame:
        """Every edge once, by numbers of nodes, the heaviest first. A period in which it is absent counts as 0."""
        groups = self.estimate.edges.drop(columns="period").groupby(ENDS)
        table = groups.sum().assign(periods=groups.size())
        shares = table.columns.intersection(["weight", "probability"])
        table[shares] /= len(self.log.starts)
        if "confidence" in table:
            table["confidence"] /= table["periods"]
        return table.reset_index().sort_values("weight", ascending=False, kind="stable", ignore_index=True)

    @cached_property
    def influencers(self) -> pd.DataFrame:
        """`influence` is the number of adoptions that a node caused; for `sem`, the sum of its weights' sizes."""
        first, edges, nodes = self.log.first, self.overall, len(self.log.names)
        table = pd.DataFrame(
            {
                "node": self.log.names,
                "influence": np.bincount(edges["source"], edges.get("transmissions", edges["weight"].abs()), nodes),
                "influences": np.bincount(edges["source"], minlength=nodes),
                "influenced_by": np.bincount(edges["target"], minlength=nodes),
                "adoptions": np.bincount(first.node, minlength=nodes),
                "started": np.bincount(first.node[first.seed], minlength=nodes),
            }
        )
        if "adoptions" in self.estimate.external:
            unprompted = table["started"] + self.estimate.external["adoptions"].sum(axis=0)
            table["external_share"] = np.minimum(unprompted / table["adoptions"], 1)
            table["crowd_share"] = self.estimate.external["crowd"].sum(axis=0) / table["adoptions"]
        return table.sort_values("influence", ascending=False, kind="stable", ignore_index=True)

    @cached_property
    def periods(self) -> pd.DataFrame:
        """How busy each period was, how its edges differ from those before, and whether the change was `abrupt`."""
        log, edges, count = self.log, self.estimate.edges, len(self.log.starts)
        keys = (edges["source"] * len(log.names) + edges["target"]) * (count + 1) + edges["period"]
        present = np.bincount(edges["period"], minlength=count)
        kept = np.bincount(edges["period"][np.isin(keys - 1, keys)], minlength=count)
        return pd.DataFrame(
            {
                "period": log.starts,
                "events": np.bincount(log.period_of(log.events[2]), minlength=count),
                "cascades": np.bincount(log.period_of(log.first.start), minlength=count),
                "edges": present,
                "appeared": np.append(0, present[1:] - kept[1:]),
                "vanished": np.append(0, present[:-1] - kept[1:]),
                "abrupt": np.isin(np.arange(count), self.estimate.changes),
            }
        )

    @property
    def changes(self) -> pd.Index:
        """The starts of the periods in which the graph changed abruptly."""
        return self.log.starts[self.estimate.changes]

    def to_networkx(self, period: Any = None) -> nx.DiGraph:
        """The graph of the period that starts at `period`, or else the mean over all periods."""
        if period is None:
            return to_digraph(self.influencers, self._named(self.overall))
        names = period_names(self.log.starts)
        chosen = [number for number, start in enumerate(self.log.starts) if period in (start, names[number])]
        if not chosen:
            raise InputError(f"No period starts at {period!r}. They start at {some_names(names)}.")
        edges = self.estimate.edges.query(f"period == {chosen[0]}").drop(columns="period")
        return to_digraph(self.influencers, self._named(edges))

    def to_graphml(self, period: Any = None) -> str:
        return graphml_text(self.to_networkx(period))

    def _named(self, edges: pd.DataFrame) -> pd.DataFrame:
        return edges.assign(**{end: self.log.names[edges[end]] for end in ENDS})

    def outputs(self) -> Outputs:
        return {**{name: getattr(self, name) for name in self.tables}, "influence.graphml": self.to_graphml()}

    def summary(self) -> dict[str, Any]:
        log, estimate, names = self.log, self.estimate, period_names(self.log.starts)
        return {
            "method": estimate.method,
            "events": len(log.events[0]),
            "cascades": len(log.first.start),
            "nodes": len(log.names),
            "periods": len(names),
            "edges": len(self.overall),
            "forgetting": float(estimate.forgetting),
            "penalty": estimate.penalty,
            "influencers": self.influencers.query("influence > 0")["node"].head(LEADERS).tolist(),
            "abrupt_changes": [names[period] for period in estimate.changes],
        }

    def describe(self) -> list[str]:
        figures = self.summary()
        edges, nodes, events, cascades = (
            counted(figures[f"{noun}s"], noun) for noun in ("edge", "node", "event", "cascade")
        )
        lines = [f"Found {edges} among {nodes}, from {events} in {cascades}."]
        if figures["influencers"]:
            lines.append(f"Main influencers: {some_names(figures['influencers'], LEADERS)}.")
        if figures["periods"] > 1:
            changes = some_names(figures["abrupt_changes"], LEADERS)
            tracked = (
                f"Tracked over {figures['periods']} periods, with a forgetting factor of {figures['forgetting']:g}."
            )
            lines += [tracked, f"The graph changed abruptly at {changes}." if changes else "No abrupt change was seen."]
        return lines
