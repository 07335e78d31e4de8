"""Where each router is drawn."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.linalg import eigh
from scipy.sparse.csgraph import shortest_path
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from netcartography.network.topology import Topology
from netcartography.numerics.arrays import Bools, Floats
from netcartography.report.geography import cut_at_widest_gap, land_path, project

SIZE = 1000
STRESS_WORK = 5e7  # pairs of routers times iterations


@dataclass(frozen=True, eq=False)
class Layout:
    """`points` lie in about a square of side SIZE. `located` marks the routers whose place is geographic."""

    points: Floats
    located: Bools
    land: str = ""


def lay_out(topology: Topology) -> Layout:
    """Routers with coordinates stand there, and the others settle among their neighbours."""
    apart = _hop_distances(topology)
    located = np.array([node in topology.coordinates for node in topology.nodes])
    places = np.array([topology.coordinates[node] for node in topology.nodes if node in topology.coordinates])
    if len(np.unique(places, axis=0)) < 2:
        nowhere = np.zeros_like(located)
        points = _relax(_principal_coordinates(apart), apart, nowhere)
        points = (points - points.mean(axis=0)) @ np.linalg.svd(points - points.mean(axis=0), full_matrices=False)[2].T
        # Screens are wider than tall, and no distance here has a meaning to preserve.
        extent = np.ptp(points, axis=0)
        scale = SIZE * np.array([1, 0.74]) / np.maximum(extent, 0.3 * extent.max())
        return Layout(_separate((points - points.min(axis=0)) * scale, 0.42), nowhere)

    plane = project(cut_at_widest_gap(places))
    origin, span = plane.min(axis=0), float(np.ptp(plane, axis=0).max()) or 1.0
    known = (plane - origin) * SIZE / span
    pull = np.maximum(apart[:, located], 1e-3) ** -4
    points = pull @ known / pull.sum(axis=1, keepdims=True)
    points[located] = known
    if not located.all():
        between = apart[np.ix_(located, located)]
        hop_length = 0.6 * cdist(known, known).sum() / between.sum()
        points = _relax(points, apart * hop_length, located)
    return Layout(_separate(points, 0.2), located, land_path(origin, span, SIZE))


def _hop_distances(topology: Topology) -> Floats:
    """Links between well-connected routers count as longer, which opens up a dense core. Islands stand aside."""
    size = len(topology.nodes)
    tail, head = np.unique(np.sort(topology.ends, axis=1), axis=0).T
    degree = np.bincount(np.concatenate([tail, head]), minlength=size)
    lengths = np.sqrt(np.minimum(degree[tail], degree[head]))
    apart = shortest_path(sparse.csr_array((lengths, (tail, head)), shape=(size, size)), directed=False)
    return np.where(np.isfinite(apart), apart, 0.8 * apart[np.isfinite(apart)].max() + 1)


def _principal_coordinates(apart: Floats) -> Floats:
    squares = apart**2
    gram = (squares.mean(axis=0) + squares.mean(axis=1, keepdims=True) - squares - squares.mean()) / 2
    values, vectors = eigh(gram, subset_by_index=(len(gram) - 2, len(gram) - 1))
    return vectors * np.sqrt(np.maximum(values, 0))


def _relax(points: Floats, apart: Floats, fixed: Bools) -> Floats:
    """Stress majorisation: lower Σ (distance drawn − apart)² / apart² over pairs of routers."""
    weight = np.divide(1, apart**2, out=np.zeros_like(apart), where=apart > 0)
    total, reach = weight.sum(axis=1, keepdims=True), weight * apart
    free = ~fixed[:, None]
    points = points + free * _nudges(len(points)) * 0.05 * apart[apart > 0].min()
    for _ in range(int(np.clip(STRESS_WORK / apart.size, 20, 400))):
        push = reach / np.maximum(cdist(points, points), 1e-9)
        wanted = ((weight - push) @ points + push.sum(axis=1, keepdims=True) * points) / total
        # A full step makes a lone pair of routers swing to and fro for ever.
        points = points + 0.8 * free * (wanted - points)
    return points


def _separate(points: Floats, room: float) -> Floats:
    """Push apart the routers that would hide each other, such as those of one city."""
    least = room * SIZE / np.sqrt(max(len(points), 30))
    points = points + 1e-3 * _nudges(len(points))
    for _ in range(100):
        first, second = KDTree(points).query_pairs(0.98 * least, output_type="ndarray").T
        if not len(first):
            break
        between = points[first] - points[second]
        distance = np.maximum(np.linalg.norm(between, axis=1, keepdims=True), 1e-9)
        crowd = np.bincount(np.concatenate([first, second]), minlength=len(points))[:, None]
        shove = between * (least - distance) / (2 * distance)
        np.add.at(points, first, shove / np.sqrt(crowd[first]))
        np.add.at(points, second, -shove / np.sqrt(crowd[second]))
    return points


def _nudges(count: int) -> Floats:
    """Unit vectors a golden angle apart: they break ties without chance."""
    angles = np.arange(count) * np.pi * (3 - np.sqrt(5))
    return np.column_stack([np.cos(angles), np.sin(angles)])
