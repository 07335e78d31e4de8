"""Seeded graphs, and cascades that spread over them."""

import heapq
from collections.abc import Callable
from dataclasses import dataclass

import networkx as nx
import numpy as np
import pandas as pd

# A delay for each edge, from a strength between 0 and 1. An infinite delay is a failure to pass the cascade on.
Law = Callable[[np.random.Generator, np.ndarray], np.ndarray]


def _by_chance(draw) -> Law:
    return lambda random, strength: np.where(
        random.random(len(strength)) < strength, draw(random, len(strength)), np.inf
    )


LAWS: dict[str, Law] = {
    "exponential": lambda random, strength: random.exponential(7 / strength),
    "rayleigh": lambda random, strength: random.rayleigh(5.5 / np.sqrt(strength)),
    "power law": lambda random, strength: 0.2 * np.exp(np.minimum(random.exponential(3 / strength), 50)),
    "chance, exponential": _by_chance(lambda random, size: random.exponential(1, size)),
    "chance, log-normal": _by_chance(lambda random, size: random.lognormal(-0.5, 1, size)),
    "chance, nearly fixed": _by_chance(lambda random, size: random.gamma(25, 0.04, size)),
}


def kronecker(seed_matrix, power: int, random: np.random.Generator) -> np.ndarray:
    """Each entry of the Kronecker power is the chance of an edge from its row to its column."""
    chances = np.ones((1, 1))
    for _ in range(power):
        chances = np.kron(chances, seed_matrix)
    return (random.random(chances.shape) < chances) & ~np.eye(len(chances), dtype=bool)


def random_graph(kind: str, nodes: int, random: np.random.Generator) -> np.ndarray:
    """Rows of (source, target), two or three for each node."""
    seed = int(random.integers(2**31))
    if kind == "core and periphery":
        return np.argwhere(kronecker([[0.95, 0.55], [0.55, 0.3]], round(np.log2(nodes)), random))
    graph = {
        "random": lambda: nx.gnm_random_graph(nodes, int(2.5 * nodes), seed, directed=True),
        "hubs": lambda: nx.barabasi_albert_graph(nodes, 2, seed).to_directed(),
        "small world": lambda: nx.watts_strogatz_graph(nodes, 4, 0.15, seed).to_directed(),
    }[kind]()
    pairs = np.array(graph.edges)
    return pairs if kind == "random" else pairs[random.random(len(pairs)) < 0.7]


@dataclass(frozen=True)
class Scene:
    """`strength(start)` gives each edge's strength for a cascade that starts then; 0 is no edge."""

    nodes: int
    pairs: np.ndarray
    strength: Callable[[float], np.ndarray]
    law: str = "chance, exponential"
    window: float = 10.0
    outsiders: float = 0.0  # per cascade, the nodes that it reaches from outside

    def events(self, starts, random: np.random.Generator) -> pd.DataFrame:
        leaving = [[] for _ in range(self.nodes)]
        for edge, source in enumerate(self.pairs[:, 0]):
            leaving[source].append(edge)
        rows = []
        for cascade, start in enumerate(starts):
            strength, reached = self.strength(start), set()
            ages = [0.0, *random.uniform(0, self.window, random.poisson(self.outsiders))]
            queue = sorted((age, int(random.integers(self.nodes))) for age in ages)
            while queue and queue[0][0] < self.window:
                age, node = heapq.heappop(queue)
                if node not in reached:
                    reached.add(node)
                    rows.append((cascade, node, start + age))
                    edges = [edge for edge in leaving[node] if strength[edge] > 0]
                    delays = LAWS[self.law](random, strength[edges])
                    for edge, delay in zip(edges, delays.tolist(), strict=True):
                        heapq.heappush(queue, (age + delay, int(self.pairs[edge, 1])))
        return pd.DataFrame(rows, columns=["cascade", "node", "time"])


def steady_scene(kind: str, nodes: int, random: np.random.Generator, strengths=(0.2, 0.7), **settings) -> Scene:
    pairs = random_graph(kind, nodes, random)
    strength = random.uniform(*strengths, len(pairs))
    return Scene(nodes, pairs, lambda start: strength, **settings)


def large_log(nodes: int, events: int, strengths, window: float) -> tuple[pd.DataFrame, np.ndarray]:
    """About this many events, in whole cascades over a random graph, and that graph's edges."""
    random = np.random.default_rng(0)
    scene, parts = steady_scene("random", nodes, random, strengths, window=window), []
    while sum(map(len, parts)) < events:
        part = scene.events(random.uniform(0, 1000, 100), random)
        parts.append(part.assign(cascade=part["cascade"] + 100 * len(parts)))
    log = pd.concat(parts, ignore_index=True)
    return log[log["cascade"] <= log["cascade"][events - 1]], scene.pairs


def edge_scores(source, target, weight, truth) -> dict[str, float]:
    """`break_even` is the share of true edges among as many of the heaviest as there are true ones."""
    true = set(map(tuple, np.asarray(truth).tolist()))
    order = np.argsort(-np.asarray(weight), kind="stable")
    right = [
        pair in true
        for pair in zip(np.asarray(source)[order].tolist(), np.asarray(target)[order].tolist(), strict=True)
    ]
    return {"break_even": sum(right[: len(true)]) / len(true), "f1": 2 * sum(right) / (len(true) + len(right))}


def edgeless_events(kind: str, nodes: int, cascades: int, random: np.random.Generator) -> pd.DataFrame:
    """Cascades with no graph behind them: `independent`, a `craze` that feeds on itself, or a shared `shock`."""
    rows = []
    for cascade in range(cascades):
        size = 1 + random.binomial(nodes - 1, random.beta(1, 3))
        ages = {
            "independent": random.exponential(3, size),
            "craze": np.cumsum(random.exponential(10 / np.arange(1, size + 1))),
            "shock": np.where(
                random.random(size) < 0.3, random.uniform(0, 10, size), random.normal(random.uniform(0, 10), 0.2, size)
            ),
        }[kind]
        rows += zip([cascade] * size, random.permutation(nodes)[:size], 50 * cascade + ages, strict=True)
    return pd.DataFrame(rows, columns=["cascade", "node", "time"])


def sem_times(influence, external, susceptibility, random: np.random.Generator, noise: float = 1.0) -> np.ndarray:
    """One period of the structural equations, with a row per cascade."""
    driven = susceptibility * external + random.normal(0, noise, susceptibility.shape)
    return np.linalg.solve(np.eye(len(influence)) - influence, driven.T).T
