"""Random networks and planted decompositions, for the methods' tests and benchmarks."""

from dataclasses import dataclass

import networkx as nx
import numpy as np

from netcartography.network.routing import Routing, build_routing
from netcartography.network.topology import Topology


@dataclass(frozen=True)
class Planted:
    """data = low_rank + sparse @ routing.T + noise, with gaps."""

    data: np.ndarray
    low_rank: np.ndarray
    sparse: np.ndarray


def random_network(routers: int, seed: int = 0) -> Routing:
    """A small world with two circuits a router and IGP costs from 1 to 9, counted on every link and edge."""
    random = np.random.default_rng(seed)
    graph = nx.connected_watts_strogatz_graph(routers, 4, 0.4, seed=seed)
    return build_routing(Topology.from_links((str(a), str(b), float(random.integers(1, 10))) for a, b in graph.edges))


def orthonormal_rows(links: int, flows: int, seed: int = 0) -> np.ndarray:
    """The compression of the paper's recovery experiment: the row space of a random matrix of zeros and ones."""
    return np.linalg.svd(np.random.default_rng(seed).random((links, flows)) < 0.5, full_matrices=False)[2]


def plant(routing, samples, rank, density, noise=0.0, missing=0.0, size=3.0, seed=0) -> Planted:
    """Gaussian low-rank entries of variance 1, and anomalies of either sign, from `size` to twice that."""
    random = np.random.default_rng(seed)
    links = routing.shape[0]
    low_rank = random.standard_normal((samples, rank)) @ random.standard_normal((rank, links)) / np.sqrt(max(rank, 1))
    return add_anomalies(low_rank, routing, density, size, noise, missing, random)


def add_anomalies(low_rank, routing, density, size, noise, missing, random) -> Planted:
    shape = len(low_rank), routing.shape[1]
    sparse = (random.random(shape) < density) * random.choice([-size, size], shape) * random.uniform(1, 2, shape)
    data = low_rank + sparse @ routing.T + noise * random.standard_normal(low_rank.shape)
    return Planted(np.where(random.random(data.shape) < missing, np.nan, data), low_rank, sparse)


def relative_error(estimate, truth) -> float:
    return float(np.linalg.norm(estimate - truth) / np.linalg.norm(truth))
