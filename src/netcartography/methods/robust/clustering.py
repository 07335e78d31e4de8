"""K-means and spectral clustering that set outliers aside."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.metrics import pairwise_distances_argmin
from sklearn.neighbors import NearestNeighbors

from netcartography.errors import InputError
from netcartography.methods.robust.kernel import KernelIterate, kernel_robust_pca
from netcartography.methods.robust.outlier_step import row_norms
from netcartography.methods.robust.reweighting import DEFAULT_RULE, OutlierRule, RobustFit, fit_from_start
from netcartography.methods.robust.scales import NEGLIGIBLE, cutoff, robust_scaling, some_rows
from netcartography.numerics.arrays import Floats, Ints
from netcartography.numerics.validation import require_count

SEEDING_ROWS = 3000
ISOLATED = 0.01  # the share of ordinary rows that may look isolated
SMALLEST_CLUSTER = 0.1  # of the average one; a smaller group is taken for outliers when seeding
STARTS = 10


def nearest_centres(data: Floats, centres: Floats) -> tuple[Ints, Floats]:
    """Each row's nearest centre, and its distance."""
    origin = np.median(centres, axis=0)  # the search expands squares, which a far origin would spoil
    nearest = pairwise_distances_argmin(data - origin, centres - origin)
    return nearest, row_norms(data - centres[nearest])


def robust_k_means(
    data: Floats, clusters: int, rule: OutlierRule = DEFAULT_RULE, starts: int = STARTS, seed: int = 0
) -> RobustFit[Floats]:
    """Minimise Σₙ ‖xₙ − c(n) − oₙ‖² plus the penalty of `rule` on the oₙ. The model is the centres.

    It starts from plain K-means on the rows that have neighbours, since k-means++ would seed on the outliers.
    """
    require_count(clusters=clusters, starts=starts)
    if clusters > len(data):
        raise InputError(f"{clusters} clusters are more than the {len(data)} samples. Give fewer.")
    sample = data[some_rows(len(data), max(SEEDING_ROWS, 30 * clusters), seed)]
    scaling = robust_scaling(sample, per_column=False)
    working = scaling.apply(sample)
    neighbours = min(int(SMALLEST_CLUSTER * len(sample) / clusters) + 2, len(sample))
    reach = NearestNeighbors(n_neighbors=neighbours).fit(working).kneighbors(working)[0][:, -1]
    dense = reach <= max(cutoff(reach, 1, ISOLATED), np.sort(reach)[clusters - 1])
    centres = scaling.undo(KMeans(clusters, n_init=starts, random_state=seed).fit(working[dense]).cluster_centers_)
    nearest, sizes = nearest_centres(data, centres)

    def refit(weights: Floats, last: tuple[Floats, Ints]) -> tuple[tuple[Floats, Ints], Floats]:
        members = sparse.csc_array((weights, last[1], np.arange(len(data) + 1)), (clusters, len(data)))
        totals = members.sum(axis=1)[:, None]
        moved = np.divide(members @ data, totals, out=last[0].copy(), where=totals > 0)
        nearest, sizes = nearest_centres(data, moved)
        return (moved, nearest), sizes

    fit = fit_from_start(refit, (centres, nearest), sizes, rule, data.shape[1], NEGLIGIBLE * scaling.scale[0])
    fit.convergence.warn_unless_converged("Robust K-means")
    return fit.with_model(fit.model[0])


@dataclass(frozen=True, eq=False)
class Communities:
    """`labels` has the nearest community of every node, outliers included."""

    labels: Ints
    fit: RobustFit[KernelIterate]


def graph_kernel(adjacency: ArrayLike | sparse.sparray) -> Any:
    """I + D^(−½)·A·D^(−½), which is positive semidefinite. An edge in one direction counts half in both."""
    edges: Any = adjacency if sparse.issparse(adjacency) else np.asarray(adjacency, float)
    if edges.ndim != 2 or edges.shape[0] != edges.shape[1] or not 0 <= edges.min() <= edges.max() < np.inf:
        raise InputError("The adjacency matrix must be square, with finite weights that are zero or more.")
    edges = sparse.csr_array(edges, dtype=float) if sparse.issparse(edges) else edges
    edges = (edges + edges.T) / 2
    degrees = edges.sum(axis=1)
    scale = sparse.diags_array(1 / np.sqrt(np.where(degrees > 0, degrees, np.inf)))
    return scale @ edges @ scale + sparse.eye_array(len(degrees))


def robust_spectral_clustering(
    adjacency: ArrayLike | sparse.sparray, clusters: int, rule: OutlierRule = DEFAULT_RULE, seed: int = 0
) -> Communities:
    """Kernel robust PCA of the graph's kernel, then K-means on the directions of the nodes that are not outliers."""
    require_count(clusters=clusters)
    # Centring removes one of the directions that tell the communities apart.
    fit = kernel_robust_pca(graph_kernel(adjacency), max(clusters - 1, 1), rule, bounded=True, seed=seed)
    if clusters > np.count_nonzero(~fit.outlying):
        raise InputError(f"{clusters} clusters are more than the nodes that are not outliers. Give fewer.")
    directions = fit.model.scores / np.maximum(row_norms(fit.model.scores), NEGLIGIBLE)[:, None]
    groups = KMeans(clusters, n_init=STARTS, random_state=seed).fit(directions[~fit.outlying])
    return Communities(groups.predict(directions).astype(np.int64), fit)
