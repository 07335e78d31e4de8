"""The ordered pairs whose delays are mapped and, with a topology, the links that their probes cross."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
import pandas as pd
from scipy import sparse

from netcartography.errors import InputError
from netcartography.io.probe_names import require_topology, router_names
from netcartography.methods.delays.routes import Down, Routes
from netcartography.network import limits
from netcartography.network.routing import build_routing
from netcartography.network.topology import Topology, arrow
from netcartography.numerics.arrays import Ints

MOST_LINKS, MOST_PATHS = 4_000, 1_000_000


@dataclass(frozen=True, eq=False)
class Paths:
    """`pairs` holds each path's two positions in `hosts`, in rising order."""

    hosts: tuple[str, ...]
    pairs: Ints
    round_trip: bool
    topology: Topology | None = None
    routes: Routes | None = None

    def __len__(self) -> int:
        return len(self.pairs)

    @classmethod
    def through(cls, topology: Topology, round_trip: bool) -> "Paths":
        """Every pair that has a path. A round trip crosses the links of both directions."""
        require_topology(topology)
        mend = "Map one part of the network at a time."
        limits.refuse_above(MOST_LINKS, len(topology.links), "one-way links", mend)
        limits.refuse_above(MOST_PATHS, len(topology.nodes) * (len(topology.nodes) - 1), "pairs of routers", mend)
        routing = build_routing(topology, topology.labels[: len(topology.links)])
        back = cls(topology.nodes, routing.pairs, round_trip).reverse

        @lru_cache(32)
        def without(down: Down) -> sparse.csr_array:
            matrix = sparse.csr_array(routing.without(down).matrix.T)
            return (matrix + matrix[back]).sorted_indices() if round_trip else matrix

        routes = Routes(without, topology.circuits, topology.weights)
        return cls(topology.nodes, routing.pairs, round_trip, topology, routes)

    @classmethod
    def between(cls, sources: Sequence[str], targets: Sequence[str], round_trip: bool) -> "Paths":
        """Every pair of hosts; or, where the senders are mostly not the targets, each sender to each target."""
        hosts = tuple(sorted({*sources, *targets}))
        sends, answers = (pd.Index(hosts).isin(names) for names in (sources, targets))
        if 2 * np.count_nonzero(sends & answers) >= len(hosts):
            sends = answers = np.ones(len(hosts), bool)
        limits.refuse_above(MOST_PATHS, sends.sum() * answers.sum(), "pairs of hosts", "Map fewer hosts at a time.")
        pairs = np.stack(np.meshgrid(np.flatnonzero(sends), np.flatnonzero(answers), indexing="ij"), -1).reshape(-1, 2)
        return cls(hosts, pairs[pairs[:, 0] != pairs[:, 1]], round_trip)

    def _find(self, source: Ints, target: Ints) -> Ints:
        """-1 where there is no such path."""
        found = self._keys.get_indexer(source * len(self.hosts) + target)
        return np.where((source < 0) | (target < 0), -1, found)

    @cached_property
    def _keys(self) -> pd.Index:
        return pd.Index(self.pairs @ [len(self.hosts), 1])

    @cached_property
    def reverse(self) -> Ints:
        return self._find(self.pairs[:, 1], self.pairs[:, 0])

    def numbers(self, sources: Sequence[str] | pd.Series, targets: Sequence[str] | pd.Series) -> Ints:
        """The path between each source and its target."""
        ends = []
        for names in (sources, targets):
            codes, distinct = pd.factorize(pd.Series(names), use_na_sentinel=False)
            texts = list(map(str, distinct))
            texts = router_names(texts, self.topology) if self.topology else texts
            ends.append(pd.Index(self.hosts).get_indexer(texts)[codes])
        if (missing := (found := self._find(*ends)) < 0).any():
            source, target = (list(names)[missing.argmax()] for names in (sources, targets))
            where = "the topology has no path" if self.topology else "the mesh has no such pair"
            raise InputError(f"A probe goes from {source!r} to {target!r}, but {where}. Mend that, or leave it out.")
        return found

    def ends(self, path: Ints | slice) -> dict[str, pd.Categorical]:
        """The columns `source` and `target` of a table with a row for each of these paths."""
        source, target = (pd.Categorical.from_codes(end, list(self.hosts)) for end in self.pairs[path].T)
        return {"source": source, "target": target}

    def name(self, path: int) -> str:
        return arrow(*(self.hosts[end] for end in self.pairs[path]))
