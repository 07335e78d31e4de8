"""An influence graph for other programs: networkx and GraphML."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

import pandas as pd

if TYPE_CHECKING:
    import networkx as nx

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def to_digraph(nodes: pd.DataFrame, edges: pd.DataFrame) -> nx.DiGraph:
    """The columns other than `node`, `source` and `target` become attributes."""
    import networkx as nx

    graph = nx.DiGraph()
    graph.add_nodes_from((row.pop("node"), row) for row in nodes.to_dict("records"))
    graph.add_edges_from((row.pop("source"), row.pop("target"), row) for row in edges.to_dict("records"))
    return graph


def graphml_text(graph: nx.DiGraph) -> str:
    """XML cannot hold control characters, so a name's are spelled out."""
    import networkx as nx

    text = "\n".join(nx.generate_graphml(nx.relabel_nodes(graph, _spelled), named_key_ids=True))
    return f'<?xml version="1.0" encoding="utf-8"?>\n{text}\n'


def _spelled(name: str) -> str:
    return _NOT_IN_XML.sub(lambda found: ascii(found[0])[1:-1], name)
