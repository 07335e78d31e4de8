"""The report of an influence graph."""

import numpy as np
import pandas as pd

from netcartography.analysis.influence.clock import period_names
from netcartography.analysis.influence.graph import ENDS, Influence
from netcartography.network.topology import Link, Topology
from netcartography.report.findings import findings_context
from netcartography.report.layout import lay_out
from netcartography.report.packing import Json, as_bytes
from netcartography.report.page import render_page

MOST_NODES, MOST_EDGES, MOST_INFLUENCERS = 300, 800, 100
EDGES_PER_NODE = 4  # more cannot be told apart


def influence_report(found: Influence) -> str:
    log, names = found.log, period_names(found.log.starts)
    nodes, edges = _drawn(found)
    data: Json = {
        "periods": [
            {"name": name, **row} for name, row in zip(names, found.periods.iloc[:, 1:].to_dict("records"), strict=True)
        ],
        "graph": _graph_data(found, nodes, edges),
        "delays": _delay_data(found),
    }
    return render_page(
        "influence.html",
        data,
        figures=found.summary(),
        sentences=found.describe(),
        names=names,
        dated=log.clock.origin is not None,
        zone=getattr(log.starts, "tz", None),
        drawn=len(edges),
        has_delays=data["delays"] is not None,
        influencers=found.influencers.head(MOST_INFLUENCERS),
        **findings_context(found.findings),
    )


def _drawn(found: Influence) -> tuple[np.ndarray, pd.DataFrame]:
    """The part of the graph around its strongest edges, with the ends numbered within it."""
    edges = found.overall
    edges = edges.iloc[np.argsort(-edges.get("transmissions", edges["weight"].abs()), kind="stable")]
    nodes = pd.Index(pd.unique(edges[ENDS].to_numpy().ravel())[:MOST_NODES])
    edges = edges.assign(tail=nodes.get_indexer(edges["source"]), head=nodes.get_indexer(edges["target"]))
    most = min(EDGES_PER_NODE * max(len(nodes), 25), MOST_EDGES)
    edges = edges.query("tail >= 0 and head >= 0").head(most)
    drawn, ends = np.unique(edges[["tail", "head"]], return_inverse=True)
    edges[["tail", "head"]] = ends.reshape(-1, 2)
    return nodes.to_numpy()[drawn], edges.reset_index(drop=True)


def _graph_data(found: Influence, nodes: np.ndarray, edges: pd.DataFrame) -> Json | None:
    if edges.empty:
        return None
    names, ends = found.log.names[nodes], edges[["tail", "head"]].to_numpy().tolist()
    links = tuple(Link(str(tail), str(head)) for tail, head in ends)
    points = lay_out(Topology(tuple(map(str, range(len(nodes)))), links)).points.round(1).tolist()
    rows = found.estimate.edges.merge(edges[ENDS].reset_index(names="edge"))
    strength = np.zeros((len(found.log.starts), len(edges)))
    strength[rows["period"], rows["edge"]] = rows.get("probability", rows["weight"])
    confidence = edges["confidence"].round(3).tolist() if "confidence" in edges else [None] * len(edges)
    return {
        "measure": "chance" if "probability" in rows else "weight",
        "routers": [{"name": name, "x": x, "y": y} for name, (x, y) in zip(names, points, strict=True)],
        "links": [
            {
                "name": f"{names[tail]} → {names[head]}",
                "source": tail,
                "target": head,
                "circuit": edge,
                "confidence": sure,
            }
            for edge, ((tail, head), sure) in enumerate(zip(ends, confidence, strict=True))
        ],
        "strength": as_bytes(strength, "f4"),
    }


def _delay_data(found: Influence) -> Json | None:
    """When a typical edge passes a cascade on: the share of its transmissions that come within each delay."""
    law, longest = found.estimate.law, found.log.first.age.max()
    if law is None or found.overall.empty:
        return None
    delays = np.append(law.edges[(law.edges > 0) & (law.edges < longest)], longest)
    passed = -np.expm1(-found.estimate.edges["weight"].median() * law.integral(*law.locate(delays)))
    return {
        "delay": delays.tolist(),
        "label": [found.log.clock.say(delay) for delay in delays],
        "share": (passed / passed[-1]).tolist(),
    }
