"""Public data sets. They are not part of the project; NETCARTO_DATA names the folder that holds them."""

import os
import sys
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.settings import CHECKOUT, sized
from netcartography.io.topology import read_topology
from netcartography.network.routing import build_routing
from netcartography.network.topology import Link, Topology

DATA = CHECKOUT / (os.environ.get("NETCARTO_DATA") or "data")
NETWORKS = {"abilene": "Abilene", "geant": "GÉANT"}
PAIRS = f"Each cell is {' / '.join(NETWORKS.values())}."


def public(name: str) -> Path:
    """A file or folder of the public data. Its absence ends the benchmark."""
    if not (DATA / name).exists():
        print(f"There is no {DATA / name}. Set NETCARTO_DATA; see docs/development.md.", file=sys.stderr)
        sys.exit(os.EX_NOINPUT)
    return DATA / name


def rocketfuel(routers: int) -> Topology:
    return read_topology(public(f"topologies/rocketfuel-{routers}.csv"))


@dataclass(frozen=True)
class Backbone:
    """Measured flows in bit/s, with a column per flow in the routing's order."""

    topology: Topology
    flows: pd.DataFrame

    def loads(self, edge_counters: bool = True) -> pd.DataFrame:
        counters = self.topology.labels if edge_counters else self.topology.labels[: len(self.topology.links)]
        matrix = build_routing(self.topology, counters).matrix
        return pd.DataFrame(self.flows.to_numpy() @ matrix.T, self.flows.index, list(counters))

    def first_days(self, days: float) -> "Backbone":
        return replace(self, flows=self.flows[self.flows.index < self.flows.index[0] + pd.Timedelta(days=days)])


def measured_backbone(name: str) -> Backbone:
    """`abilene` or `geant`."""
    saved = np.load(public(f"traffic/{name}.npz"))
    nodes = tuple(map(str, saved["nodes"]))
    links = [
        Link(nodes[a], nodes[b], float(cost)) for (a, b), cost in zip(saved["links"], saved["weight"], strict=True)
    ]
    topology = Topology.from_links(links, nodes)
    time = pd.DatetimeIndex(saved["time"], tz="UTC", name="time")
    whole = Backbone(topology, pd.DataFrame(saved["flows"].astype(float), time, list(build_routing(topology).flows)))
    return sized(whole, whole.first_days(3))
