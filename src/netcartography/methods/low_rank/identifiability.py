"""Whether link loads can tell a low-rank part from sparse flow anomalies, and one flow from another."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg
from scipy.sparse import csc_array, csr_array, diags_array
from scipy.sparse.linalg import LinearOperator, eigsh

from netcartography.errors import InputError
from netcartography.methods.low_rank.weights import column_lengths
from netcartography.numerics.arrays import Floats, Ints
from netcartography.numerics.validation import RoutingLike, checked_data, checked_routing, routing_or_identity

CHUNK = 512  # flows compared with all others at once


@dataclass(frozen=True, eq=False)
class FlowSimilarity:
    """`coherence` is the largest cosine between two columns of the routing.

    `pairs`, (count, 2), are the flows whose columns are equal or nearly so, with their `cosines`, closest first.
    No link sees the flows in `unseen`.
    """

    coherence: float
    pairs: Ints
    cosines: Floats
    unseen: Ints


@dataclass(frozen=True, eq=False)
class Identifiability:
    """The paper's measures for links-by-time loads UΣVᵀ and anomalies A. Smaller is better in each.

    link_coherence: μ_R(U), the largest share of a flow's column, by length, that lies in the span of U.
    time_coherence: μ(V), the same for a single sample and the span of V.
    joint_coherence: μ_R(U, V), the largest entry of RᵀUVᵀ.
    subspace_coherence: μ(Ω_R, Φ), the cosine of the smallest angle between the changes that keep A's support and those
        that keep the rank. At 1 the split is not unique.
    most_per_line: k, the most anomalies in one sample or one flow.
    isometry_bound: (k − 1) times the coherence, for R with its columns scaled to length 1. It is only an upper
        bound on the restricted isometry constant δ_k, which is intractable. From 1 up it proves nothing.
    """

    rank: int
    link_coherence: float
    time_coherence: float
    joint_coherence: float
    subspace_coherence: float
    most_per_line: int
    isometry_bound: float
    flows: FlowSimilarity


def flow_similarity(routing: RoutingLike, near: float = 0.99) -> FlowSimilarity:
    """Compare every two flows. Those with a cosine of `near` or more count as nearly equal."""
    if not 0 < near <= 1:
        raise InputError(f"near is {near}. Give a cosine above 0 and at most 1.")
    unit = _unit_columns(checked_routing(routing))
    coherence, found, closeness = 0.0, [], []
    for first in range(0, unit.shape[1], CHUNK):
        block = (unit[:, first : first + CHUNK].T @ unit[:, first:]).tocoo()
        cosines = np.minimum(np.abs(block.data), 1) * (block.col > block.row)
        close = cosines >= near * (1 - 1e-12)
        coherence = max(coherence, cosines.max(initial=0))
        found.append(np.column_stack([block.row[close], block.col[close]]).astype(np.int64) + first)
        closeness.append(cosines[close])
    pairs, cosines = np.vstack(found), np.concatenate(closeness)
    order = np.lexsort((pairs[:, 1], pairs[:, 0], -cosines))
    return FlowSimilarity(float(coherence), pairs[order], cosines[order], np.flatnonzero(np.diff(unit.indptr) == 0))


def identifiability(low_rank: ArrayLike, sparse: ArrayLike, routing: RoutingLike | None = None) -> Identifiability:
    """Measure a decomposition, fitted or planted: `low_rank` is (samples, links) and `sparse` is (samples, flows)."""
    loads, support = checked_data(low_rank), checked_data(sparse) != 0
    matrix = routing_or_identity(routing, loads.shape[1])
    if np.isnan(loads).any() or support.shape != (len(loads), matrix.shape[1]):
        raise InputError(f"low_rank must have no gaps, and sparse must have the shape {(len(loads), matrix.shape[1])}.")
    left, values, right = np.linalg.svd(loads, full_matrices=False)
    rank = int(np.count_nonzero(values > 1e-9 * values[0]))
    over_time, over_links = left[:, :rank], right[:rank].T
    flows = flow_similarity(matrix)
    most = int(max(support.sum(axis=0).max(), support.sum(axis=1).max()))
    return Identifiability(
        rank=rank,
        link_coherence=float(np.linalg.norm(_unit_columns(matrix).T @ over_links, axis=1).max()),
        time_coherence=float(np.linalg.norm(over_time, axis=1).max()),
        joint_coherence=float(np.abs(matrix.T @ over_links @ over_time.T).max()),
        subspace_coherence=_subspace_coherence(over_time, over_links, support, matrix),
        most_per_line=most,
        isometry_bound=max(most - 1, 0) * flows.coherence,
        flows=flows,
    )


def _subspace_coherence(over_time: Floats, over_links: Floats, support: np.ndarray, routing: csc_array) -> float:
    """The root of the top eigenvalue of the projection on Φ, written in an orthonormal basis of Ω_R."""
    samples = np.flatnonzero(support.any(axis=1))
    bases = [linalg.orth(routing[:, support[sample]].toarray()).T for sample in samples]
    size = sum(map(len, bases))
    if not size or not over_time.size:
        return 0.0
    basis, sample_of = np.vstack(bases), np.repeat(samples, [len(each) for each in bases])

    def project(weights: Floats) -> Floats:
        change = csr_array((weights.ravel(), (sample_of, np.arange(size))), (len(support), size)) @ basis
        on_links = change @ over_links @ over_links.T
        return np.einsum("ij,ij->i", basis, (on_links + over_time @ (over_time.T @ (change - on_links)))[sample_of])

    start = np.random.default_rng(0).standard_normal(size)
    if size == 1 or not project(start).any():  # ARPACK accepts neither
        top = project(start)[0] / start[0]
    else:
        top = eigsh(LinearOperator((size, size), project, dtype=float), 1, v0=start, tol=1e-8)[0][0]
    return float(np.sqrt(np.clip(top, 0, 1)))


def _unit_columns(routing: csc_array) -> csc_array:
    lengths = column_lengths(routing, routing.shape[0])
    return csc_array(routing @ diags_array(1 / np.where(lengths > 0, lengths, 1)))
