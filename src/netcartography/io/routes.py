"""Explicit paths, as a table with a column `path` and perhaps `share`, `source` and `target`."""

import math
import re
from itertools import pairwise
from pathlib import Path

import numpy as np

from netcartography.io.delimited import read_list
from netcartography.io.numbers import Decimal, Numbers
from netcartography.io.table import Fault
from netcartography.io.topology_csv import ENDS
from netcartography.network.names import Names
from netcartography.network.topology import Route, Topology

PATH = ("path", "route", "hops")


def read_routes(path: Path, topology: Topology, decimal: Decimal | None = None) -> tuple[Route, ...]:
    table = read_list(path, PATH)
    column, shares = table.find(PATH) or 0, np.ones(len(table))
    if (share_column := table.find(["share", "fraction", "weight"])) is not None:
        cells = table.columns[share_column]
        shares = Numbers([cells], table.delimiter, decimal).floats(cells, table.faults_in(share_column))
        if (wrong := (shares <= 0) | np.isinf(shares)).any():
            raise table.fault(int(wrong.argmax()), share_column, "a share must be a positive number. Mend it.")
    sources, targets = (table.texts(table.find(aliases)) for aliases in ENDS.values())
    routes, fault, names = [], table.faults_in(column), Names(topology)
    unshared: dict[tuple[str, str], bool] = {}
    for row, text in enumerate(table.texts(column)):
        hops = _hops(text, names, row, fault)
        routers = [topology.links[hops[0][0]].source, *(topology.links[hop[0]].target for hop in hops)]
        if len(set(routers)) < len(routers):
            raise fault(row, f"{text!r} passes a router twice. Remove the loop.")
        if (sources[row] or routers[0], targets[row] or routers[-1]) != (routers[0], routers[-1]):
            raise fault(row, f"{text!r} does not run from {sources[row]} to {targets[row]}. Give the whole path.")
        if unshared.setdefault((routers[0], routers[-1]), np.isnan(shares[row])) != np.isnan(shares[row]):
            raise fault(row, f"only some paths from {routers[0]} to {routers[-1]} have a share. Give each one.")
        # With this many strands, each hop's parallel links carry equal shares.
        strands = math.lcm(*map(len, hops))
        share = float(np.nan_to_num(shares[row], nan=1.0)) / strands
        routes += [Route(tuple(hop[strand % len(hop)] for hop in hops), share) for strand in range(strands)]
    return tuple(routes)


def _hops(text: str, names: Names, row: int, fault: Fault) -> list[tuple[int, ...]]:
    """The links that each hop may take. A path is its routers, or else its links with ` + ` between them."""
    topology, labels = names.topology, [label.strip() for label in text.split(" + ")]
    links = [topology.counters.get(label, (len(topology.links),)) for label in labels]
    if all(hop[0] < len(topology.links) for hop in links):
        if any(topology.links[one[0]].target != topology.links[other[0]].source for one, other in pairwise(links)):
            raise fault(row, f"the links of {text!r} do not join up. List them in order.")
    else:
        words = re.split(r"\s*(?:->|→|>|;)\s*" if re.search("[>→;]", text) else r"\s+", text)
        routers = [names.router(word) or word for word in words]
        for router in routers:
            if router not in topology.node_number:
                raise fault(row, f"the topology has no router {router!r}. Write the path as A->B->C.")
        for ends in pairwise(routers):
            if ends not in topology.parallel:
                raise fault(row, f"the topology has no link from {ends[0]} to {ends[1]}. List every hop.")
        if not (links := [topology.parallel[ends] for ends in pairwise(routers)]):
            raise fault(row, f"{text!r} is one router. Write the path as A->B->C.")
    weights = topology.weights
    return [tuple(link for link in hop if weights[link] == weights[list(hop)].min()) for hop in links]
