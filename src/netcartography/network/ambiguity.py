"""The flows that a set of counters cannot tell apart, and the further counter that would help most."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from netcartography.network.routing import Routing, build_routing
from netcartography.numerics.arrays import Ints


@dataclass(frozen=True)
class Ambiguity:
    """Flows are column numbers of the routing. With `best_counter` as well, `resolved` more flows would stand alone."""

    twins: tuple[tuple[int, ...], ...]
    unseen: tuple[int, ...]
    best_counter: str | None = None
    resolved: int = 0


def signatures(matrix: sparse.csc_array) -> Ints:
    """A number for each column, shared by the columns that are multiples of each other; 0 for an empty one.

    A flow's size is unknown, so half of one flow on a counter looks the same as the whole of another.
    """
    columns = sparse.csc_array(matrix, copy=True)
    columns.eliminate_zeros()
    shares = columns.data / np.repeat(columns.sum(axis=0), np.diff(columns.indptr))
    # The offset keeps shares such as 1/2048 away from the point at which rounding would tip them.
    whole = (shares * 1e9 + 0.3183).astype(np.uint64)
    salt = np.random.default_rng(0).integers(2**64, size=matrix.shape[0], dtype=np.uint64)
    running = np.append(np.uint64(0), np.cumsum(whole * salt[columns.indices]))
    return np.diff(running[columns.indptr]).view(np.int64)


def _confused(signature: Ints) -> np.ndarray:
    _, group, sizes = np.unique(signature, return_inverse=True, return_counts=True)
    return (sizes[group] > 1) | (signature == 0)


def find_ambiguity(routing: Routing) -> Ambiguity:
    signature = signatures(routing.matrix)
    confused = np.flatnonzero(_confused(signature))
    if not len(confused):
        return Ambiguity((), ())
    groups: dict[int, list[int]] = {}
    for flow in confused.tolist():
        groups.setdefault(int(signature[flow]), []).append(flow)
    unseen = tuple(groups.pop(0, ()))
    twins = tuple(sorted(map(tuple, groups.values()), key=len, reverse=True))
    return Ambiguity(twins, unseen, *_best_counter(routing, confused, signature[confused]))


def _best_counter(routing: Routing, confused: Ints, signature: Ints) -> tuple[str | None, int]:
    """The counter that parts the most pairs of confused flows, and how many flows it leaves with no twin."""
    candidates = [label for label in routing.topology.labels if label not in routing.counters]
    shares = sparse.csr_array(build_routing(routing.topology, candidates).matrix[:, confused])
    _, group, sizes = np.unique(signature, return_inverse=True, return_counts=True)
    seen = routing.matrix.sum(axis=0)[confused]
    # The unseen flows also have to be told from no traffic at all.
    sizes[group[signature == 0][:1]] += 1
    best, most, alone = None, 0, 0
    for row, label in enumerate(candidates):
        span = slice(shares.indptr[row], shares.indptr[row + 1])
        flows = shares.indices[span]
        ratio = shares.data[span] / np.where(seen[flows] > 0, seen[flows], shares.data[span])
        parts, counts = np.unique(group[flows] + 1j * ratio.round(9), return_counts=True)
        touched, whose = np.unique(parts.real.astype(int), return_inverse=True)
        rest = sizes[touched] - np.bincount(whose, counts)
        parted = (sizes[touched] ** 2).sum() - (counts**2).sum() - (rest**2).sum()
        if parted > most:
            visible = np.isin(touched, group[signature != 0])
            best, most, alone = label, parted, int((counts == 1).sum() + ((rest == 1) & visible).sum())
    return best, alone
