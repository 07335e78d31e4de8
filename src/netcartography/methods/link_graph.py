"""The graph whose vertices are links, joined by the flows that they share."""

from typing import Literal

import numpy as np
from scipy.sparse.csgraph import connected_components

from netcartography.errors import InputError
from netcartography.numerics.arrays import Bools, Floats
from netcartography.numerics.validation import RoutingLike, checked_routing

LaplacianKind = Literal["plain", "normalised"]


def shared_flows(routing: RoutingLike, links: int | None = None) -> Floats:
    """RRᵀ: how many flows each two links have in common."""
    matrix = checked_routing(routing, links)
    if (matrix.data < 0).any():
        raise InputError("routing has a negative entry. Give the share of each flow that each link carries.")
    return (matrix @ matrix.T).toarray()


def link_laplacian(routing: RoutingLike | None, links: int, kind: LaplacianKind = "plain") -> Floats:
    """D − G for the off-diagonal part G of RRᵀ, or D^-½ (D − G) D^-½ when normalised. Zero with no routing."""
    if kind not in ("plain", "normalised"):
        raise InputError(f"laplacian is {kind!r}. Give 'plain' or 'normalised'.")
    shared = np.zeros((links, links)) if routing is None else shared_flows(routing, links)
    np.fill_diagonal(shared, 0)
    degree = shared.sum(axis=1)
    laplacian = np.diag(degree) - shared
    if kind == "plain":
        return laplacian
    root = np.sqrt(np.where(degree > 0, degree, 1))
    return laplacian / np.outer(root, root)


def extend_smoothly(loads: Floats, known: Bools, laplacian: Floats) -> Floats:
    """Give the other links the loads that minimise xᵀLx; NaN where the graph joins them to no known link."""
    if known.all():
        return loads
    component = connected_components(laplacian != 0, directed=False)[1]
    free = ~known & np.isin(component, component[known])
    extended = np.where(known, loads, np.nan)
    extended[..., free] = -loads[..., known] @ np.linalg.solve(laplacian[free][:, free], laplacian[free][:, known]).T
    return extended
