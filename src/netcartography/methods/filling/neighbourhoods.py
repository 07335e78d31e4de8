"""Cut a large network into overlapping groups of counters, each small enough to smooth exactly."""

import numpy as np
from scipy import linalg, sparse

from netcartography.numerics.arrays import Bools, Floats, Ints

FLOWS_PER_COUNTER = 3


def neighbourhoods(covariance: Floats, wanted: Bools, size: int) -> list[Ints]:
    """Groups of `size` counters. Each wanted counter is in one with those that say most about it, given all others."""
    precision = np.linalg.inv(covariance)
    ties = precision**2 / np.outer(np.diag(precision), np.diag(precision))
    np.fill_diagonal(ties, 0)
    ties = (ties + 1e-12) / (ties + 1e-12).sum(axis=1, keepdims=True)
    groups, waiting = [], wanted.copy()
    while waiting.any():
        core: list[int] = []
        pull = np.zeros(len(ties))
        while waiting.any() and len(core) < size // 2:
            core.append(int(np.where(waiting, pull + ties[:, core].sum(axis=1), -1).argmax()))
            waiting[core[-1]] = False
            pull += ties[core[-1]]
        pull[core] = np.inf
        groups.append(np.sort(np.argsort(-pull, kind="stable")[:size]))
    return groups


def leading_flows(routing: sparse.csc_array, variance: Floats) -> tuple[Floats, Floats]:
    """The flows that matter most to a group, with their variances. Flows that look alike to it are merged.

    Enough small ones are kept to span the same loads as all flows do, so the sums between counters stay as they are.
    """
    fingerprint = np.random.default_rng(0).random(routing.shape[0]) @ routing
    _, first, kind = np.unique(fingerprint.round(12), return_index=True, return_inverse=True)
    flows, merged = routing[:, first].toarray(), np.bincount(kind, variance).astype(float)
    lengths = np.linalg.norm(flows, axis=0)
    kept = np.argsort(-merged * lengths**2, kind="stable")[
        : min(FLOWS_PER_COUNTER * len(flows), lengths.astype(bool).sum())
    ]
    unspanned = linalg.null_space(flows[:, kept].T, 1e-9).T @ flows / np.where(lengths > 0, lengths, 1)
    if unspanned.size:
        triangle, order = linalg.qr(unspanned, mode="r", pivoting=True)
        kept = np.concatenate([kept, order[: np.count_nonzero(np.abs(np.diag(triangle)) > 1e-7)]])
    return flows[:, kept], merged[kept]
