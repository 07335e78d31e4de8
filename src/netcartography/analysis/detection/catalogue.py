"""Everything on a network that can move its counters, as columns for the change pursuit."""

from functools import cached_property
from typing import Literal

import numpy as np
from scipy import sparse

from netcartography.analysis.detection.recent import typical_load
from netcartography.methods.changes.causes import Causes, Signatures
from netcartography.network.branches import Branches
from netcartography.network.rough_flows import rough_flows
from netcartography.network.routing import Routing
from netcartography.numerics.arrays import Floats, Ints

Family = Literal["flow", "counter", "source", "target", "network"]
FAMILIES: tuple[Family, ...] = ("flow", "counter", "source", "target", "network")
# Changes a day and per e-fold of size that a whole family is expected to have, habits aside.
DAILY_RATES = np.array([3.0, 0.03, 0.1, 0.1, 0.01])
# A counter alone can look just like a one-hop flow. Traffic is then the likelier cause, whatever the variances say.
HABIT_SHARES = np.array([1.0, 0.01, 1.0, 1.0, 1.0])
ONE_BRANCH = 0.2  # the odds that a change in a split flow takes a single path
MOST_BRANCHES, BRANCH_COLUMNS = 16, 200_000
DAILY_SWING = 0.25  # of a flow's level
VARIANCE_POWER = 1.3  # a flow's variance grows as this power of its mean
LEAST_NOISE = 1e-3  # relative; no counter is trusted further, which also keeps the covariance well conditioned


def typical_link_load(usual: Floats, routing: Routing) -> float:
    topology = routing.topology
    on_links = np.array([topology.counters[counter][0] < len(topology.links) for counter in routing.counters])
    return typical_load(usual[on_links] if (usual[on_links] > 0).any() else usual)


def branches_kept(routing: Routing) -> Ints:
    """How many of each flow's ECMP paths get a column."""
    counts = Branches(routing).counts
    most = np.clip(BRANCH_COLUMNS // max(1, int((counts > 1).sum())), 2, MOST_BRANCHES)
    return np.where(counts > 1, np.minimum(counts, most), 0).astype(np.int64)


class Catalogue:
    """The columns are the flows, each counter alone, all traffic from each router, all traffic to each router,
    all traffic, and then the single ECMP paths, which their flows own.

    `loads` are the counters' usual values under `routing`, in units of a typical load; NaN where unknown.
    """

    def __init__(self, routing: Routing, loads: Floats, samples_per_day: float, branches: Ints) -> None:
        self.routing, self.samples_per_day, self.branches = routing, samples_per_day, branches
        self.measured, self.levels = loads, rough_flows(routing.matrix, loads)
        self.loads = np.where(np.isnan(loads), routing.matrix @ self.levels, loads)
        self.typical = typical_link_load(self.loads, routing)
        flows, nodes = len(routing.pairs), len(routing.topology.nodes)
        self._sizes = np.array([flows, len(routing.counters), nodes, nodes, 1])
        groups = np.concatenate([routing.pairs[:, 0], nodes + routing.pairs[:, 1], np.full(flows, 2 * nodes)])
        cells = np.tile(np.arange(flows), 3), groups
        members = sparse.csc_array((np.tile(self.levels, 3), cells), (flows, 2 * nodes + 1))
        self._group_levels = members.sum(axis=0) + 1e-6
        self._groups = members @ sparse.diags_array(1 / self._group_levels)
        self._branch_flows = np.repeat(np.arange(flows), branches)

    def signatures(self, routing: Routing) -> Signatures:
        flows = self._branch_flows
        places = (np.arange(len(flows)) - np.searchsorted(flows, flows) + 0.5) / self.branches[flows]
        alone = sparse.eye_array(len(routing.counters), format="csc")
        parts = [routing.matrix, alone, routing.matrix @ self._groups, Branches(routing).matrix(flows, places)]
        return Signatures(sparse.hstack(parts, format="csc"))

    @cached_property
    def causes(self) -> Causes:
        family = np.repeat(np.arange(len(FAMILIES)), self._sizes)
        rate = (DAILY_RATES / self._sizes / self.samples_per_day)[family]
        branch_share = ONE_BRANCH / self.branches[self._branch_flows]
        noise = (LEAST_NOISE * (self.loads + 0.1)) ** 2
        return Causes(
            owner=np.concatenate([np.arange(len(family)), self._branch_flows]),
            rate=np.concatenate([rate, branch_share * rate[0]]),
            habit_share=np.concatenate([HABIT_SHARES[family], branch_share]),
            level=np.concatenate([self.levels, self.loads + 1e-6, self._group_levels]),
            drift=DAILY_SWING * 2 * np.pi / self.samples_per_day,
            family=family,
            shape=np.concatenate([self.levels**VARIANCE_POWER, 1e4 * noise, 1e-3 * self._group_levels**2]),
            floor=np.concatenate([np.full(len(self.levels), 1e-14), noise, np.full(len(self._group_levels), 1e-14)]),
        )

    def identify(self, owner: int) -> tuple[Family, int]:
        """An owner's family, and its number there: that of a flow, a counter or a router."""
        family = int(self.causes.family[owner])
        return FAMILIES[family], int(owner - self._sizes[:family].sum())
