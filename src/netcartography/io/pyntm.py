"""A model file for pyNTM, the network traffic modeler: tables of tab-separated text, whose numbers are integers."""

from collections.abc import Iterable

import numpy as np

from netcartography.errors import InputError
from netcartography.io.planning import Demand, circuits, plain_names
from netcartography.network.topology import Topology

# Line breaks and tabs would end a cell, and a spreadsheet would run or unquote a cell that starts with the others.
FORBIDDEN = r"""[^\S ]|[\x00-\x1f]|^[=+\-@"]"""
MOST_DECIMALS = 6


def pyntm_model(topology: Topology, demands: Iterable[Demand]) -> str:
    """Traffic and capacity are in bit/s. Fractional IGP costs are all multiplied by one power of ten."""
    names = plain_names(topology.nodes, FORBIDDEN)
    factors = 10 ** np.arange(MOST_DECIMALS + 1)
    whole = [np.allclose(factor * topology.weights, np.rint(factor * topology.weights), 1e-9, 0) for factor in factors]
    factor = factors[whole.index(True) if any(whole) else -1]
    interfaces = []
    for number, (links, capacity) in enumerate(circuits(topology), 1):
        if len(links) == 1:
            raise InputError(f"pyNTM needs both directions of the link from {links[0].source} to {links[0].target}.")
        for link in links:
            source, target, cost = names[link.source], names[link.target], max(round(factor * link.weight), 1)
            interfaces.append((source, target, f"{source}-to-{target}_{number}", cost, round(capacity), number))
    nodes = [(names[node], *map(round, topology.coordinates.get(node, (0, 0)))) for node in topology.nodes]
    traffic = [
        (names[one.source], names[one.target], round(one.bps), f"demand_{n}") for n, one in enumerate(demands, 1)
    ]
    tables: list[list[tuple]] = [
        [
            ("INTERFACES_TABLE",),
            ("node_object_name", "remote_node_object_name", "name", "cost", "capacity", "circuit_id"),
            *interfaces,
        ],
        [("NODES_TABLE",), ("name", "lon", "lat"), *nodes],
        [("DEMANDS_TABLE",), ("source", "dest", "traffic", "name"), *traffic],
    ]
    return "\n".join("".join("\t".join(map(str, row)) + "\n" for row in table) for table in tables)
