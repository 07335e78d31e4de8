"""Calm traffic on a small backbone, to which a test adds exactly what it wants found."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.signal import lfilter

import netcartography as nc

# A ring with two chords. Unit weights give many flows more than one shortest path.
RING = nc.Topology.from_links([*map(tuple, ["AB", "BC", "CD", "DE", "EF", "FG", "GH", "HA", "BF", "CG"])])
GB = 1e9


@dataclass
class Scene:
    topology: nc.Topology
    flows: pd.DataFrame
    random: np.random.Generator

    def add(self, flow, first, change):
        self.flows.iloc[first : first + len(change), self.flows.columns.get_loc(flow)] += change
        return self

    def carried(self, topology=None, down=""):
        topology = topology or self.topology
        links = [
            number for number, link in enumerate(topology.links) if down and {link.source, link.target} <= set(down)
        ]
        routing = nc.build_routing(topology, down=links)
        return pd.DataFrame(self.flows.to_numpy() @ routing.matrix.T, self.flows.index, list(routing.counters))

    def polled(self, loads=None, noise=0.005, lost=0.0, edge=True):
        loads = self.carried() if loads is None else loads
        loads = loads * (1 + noise * self.random.normal(size=loads.shape))
        loads = loads.mask(self.random.random(loads.shape) < lost)
        return loads if edge else loads.filter(like="->")


def calm(samples=300, step="5min", seed=0, topology=RING):
    """Flows of about 0.2 Gb/s, which load a link with about 1 Gb/s."""
    random, names = np.random.default_rng(seed), nc.build_routing(topology).flows
    time = pd.date_range("2026-05-04", periods=samples, freq=step, tz="UTC", name="time")
    day = 1 + 0.25 * np.sin(2 * np.pi * ((time - time[0]) / pd.Timedelta("1D")).to_numpy())
    wander = lfilter([1], [1, -0.9], random.normal(0, 0.03, (samples, len(names))), axis=0)
    flows = 0.17 * GB * random.lognormal(0, 0.6, len(names)) * day[:, None] * np.exp(wander)
    return Scene(topology, pd.DataFrame(flows, time, list(names)), random)


def spans(detection):
    """Each incident as (kind, source, target, first sample, last sample)."""
    row = detection.expected.index.get_loc
    return [(each.kind, each.source, each.target, row(each.start), row(each.end)) for each in detection.found]
