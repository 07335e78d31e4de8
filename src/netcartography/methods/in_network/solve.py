"""The in-network solver on arrays: hand each router its own part, run them, and gather what they found."""

import math
from dataclasses import dataclass
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.sparse.csgraph import connected_components, reverse_cuthill_mckee
from threadpoolctl import threadpool_limits

from netcartography.errors import InputError
from netcartography.methods.brief import Brief
from netcartography.methods.in_network.certificate import Certificate
from netcartography.methods.in_network.iterations import Settings
from netcartography.methods.in_network.messages import Port, Ranks, run_routers
from netcartography.methods.in_network.router import Island, RouterFit, run_router
from netcartography.methods.low_rank.batch import check_settings
from netcartography.numerics.arrays import Floats, Ints
from netcartography.numerics.convergence import Convergence
from netcartography.numerics.validation import RoutingLike, checked_training_data, routing_or_identity

MOST_COPIES = 25_000_000  # for each rank; they take about 60 bytes each
MOST_ROUTERS = 10_000
SHORTEST_SIDE = 2_500  # the exact SVDs send its square along every link of the tree


@dataclass(frozen=True)
class Communication:
    """`rounds` is the longest chain of messages. Bytes are those of the messages' numbers, with no headers."""

    rounds: int
    messages: int
    bytes_sent: int
    most_bytes_by_one_router: int


@dataclass(frozen=True, eq=False, repr=False)
class InNetworkFit(Brief):
    """data ≈ low_rank + sparse @ routing.T, as in `LowRankPlusSparse`.

    Each connected part of the network solves its own problem. `islands` has their weights and ranks, largest first.
    `certificate` and `convergence` cover them all.
    """

    low_rank: Floats
    sparse: Floats
    islands: tuple[Island, ...]
    certificate: Certificate
    convergence: Convergence
    communication: Communication

    @property
    def objective(self) -> float:
        return self.certificate.objective


def low_rank_in_network(
    data: ArrayLike,
    routing: RoutingLike | None,
    owners: ArrayLike,
    neighbours: ArrayLike,
    nuclear_weight: float | None = None,
    sparse_weight: float | None = None,
    *,
    tolerance: float = 1e-3,
    max_iterations: int = 1000,
    consensus_rank: int | None = None,
    ranks: Ranks | None = None,
) -> InNetworkFit:
    """Solve the problem of `low_rank_plus_sparse` with routers that hold only their own columns of `data`.

    Routers are numbered from 0. `owners` gives the router of each column, and `neighbours` the pairs of routers that
    can talk, shape (pairs, 2). No `routing` is robust PCA, and an infinite `sparse_weight` is matrix completion.

    The routers stop when they have proved their objective within `tolerance` of the optimum, and the residual's
    spectral norm within ten times that of λ*. They run in this process, or on `ranks` with the same result.

    `consensus_rank` chooses the paper's own iteration, with factors of that width. It needs far more iterations.
    """
    samples = checked_training_data(data)
    matrix = sparse.csr_array(routing_or_identity(routing, samples.shape[1]))
    check_settings(nuclear_weight, sparse_weight, tolerance, max_iterations)
    if nuclear_weight == math.inf:
        raise InputError("nuclear_weight is infinite, so routers would have to send their counters. Give a finite one.")
    if consensus_rank is not None and not (
        isinstance(consensus_rank, Integral) and 0 < consensus_rank <= min(samples.shape)
    ):
        raise InputError(f"consensus_rank is {consensus_rank!r}. Give a whole number from 1 to {min(samples.shape)}.")
    if sparse_weight == math.inf:
        matrix = sparse.csr_array(matrix.shape)
    owner, graph = _checked_network(owners, neighbours, samples.shape[1])
    check_size(samples.shape, _flows_seen(owner, matrix).nnz, ranks)
    _require_paths(matrix, owner, graph)

    settings = Settings(nuclear_weight, sparse_weight, tolerance, max_iterations, consensus_rank)
    links = [np.flatnonzero(owner == number) for number in range(graph.shape[0])]
    # This order keeps neighbours close, so that most messages stay within a rank.
    groups = np.array_split(reverse_cuthill_mckee(graph, symmetric_mode=True), ranks.size if ranks else 1)
    homes = {int(number): rank for rank, group in enumerate(groups) for number in group}

    def part(number: int) -> tuple[Port, Floats, sparse.csr_array]:
        port = Port(number, tuple(graph[[number]].indices.tolist()))
        return port, np.ascontiguousarray(samples[:, links[number]].T), matrix[links[number]]

    shares = [_Share([part(number) for number in group.tolist()], homes, settings) for group in groups]
    hosted = ranks.run(_host, shares) if ranks else [_host(shares[0], None)]
    ports, fits = zip(*sorted((each for rank in hosted for each in rank), key=lambda each: each[0].number), strict=True)

    low_rank, anomalies = np.empty_like(samples), np.zeros((len(samples), matrix.shape[1]))
    for own, fit in zip(links, fits, strict=True):
        low_rank[:, own], anomalies[:, fit.flows] = fit.low_rank.T, fit.anomalies.T.toarray()
    islands = sorted({fit.island.root: fit.island for fit in fits}.values(), key=lambda island: -island.routers)
    proofs = [island.certificate for island in islands]
    certificate = Certificate(
        sum(proof.objective for proof in proofs),
        sum(proof.lower_bound for proof in proofs),
        max(proof.spectral_ratio for proof in proofs),
        max(proof.consensus_error for proof in proofs),
    )
    iterations, violation = max(island.iterations for island in islands), max(proof.violation for proof in proofs)
    convergence = Convergence(iterations, violation, tolerance)
    convergence.warn_unless_converged("The in-network solver")
    rounds, messages, sent = zip(*((port.rounds, port.messages, port.bytes_sent) for port in ports), strict=True)
    communication = Communication(max(rounds), sum(messages), sum(sent), max(sent))
    return InNetworkFit(low_rank, anomalies, tuple(islands), certificate, convergence, communication)


@dataclass(frozen=True, eq=False)
class _Share:
    """All that one rank is told: its routers' ports, counters and routing rows, and where the others run."""

    routers: list[tuple[Port, Floats, sparse.csr_array]]
    homes: dict[int, int]
    settings: Settings


def _host(share: _Share, ranks: Ranks | None) -> list[tuple[Port, RouterFit]]:
    programs = {port: run_router(port, counters, routing, share.settings) for port, counters, routing in share.routers}
    with threadpool_limits(1):  # threads would fight the other ranks, and make the rounding depend on the machine
        return list(zip(programs, run_routers(programs, share.homes, ranks), strict=True))


def _checked_network(owners: ArrayLike, neighbours: ArrayLike, links: int) -> tuple[Ints, sparse.csr_array]:
    owner, pairs = _router_numbers(owners, "owners"), _router_numbers(neighbours, "neighbours")
    if owner.shape != (links,):
        raise InputError(f"owners has shape {owner.shape}. Give a router for each of data's {links} columns.")
    if pairs.size and pairs.shape[1:] != (2,):
        raise InputError(f"neighbours has shape {pairs.shape}. Give a row of two routers for each link.")
    routers, pairs = max(owner.max(), pairs.max(initial=0)) + 1, pairs.reshape(-1, 2)
    pairs = pairs[pairs[:, 0] != pairs[:, 1]]
    one_way = sparse.csr_array((np.ones(len(pairs)), tuple(pairs.T)), shape=(routers, routers))
    return owner, (one_way + one_way.T).sorted_indices()


def _router_numbers(given: ArrayLike, name: str) -> Ints:
    refusal = InputError(f"{name} must be an array of routers' numbers, whole and from 0 to {MOST_ROUTERS - 1:,}.")
    try:
        numbers = np.asarray(given)
    except ValueError:
        raise refusal from None
    if numbers.size and (numbers.dtype.kind not in "iu" or numbers.min() < 0 or numbers.max() >= MOST_ROUTERS):
        raise refusal
    return numbers.astype(np.int64)


def _flows_seen(group_of_link: Ints, routing: sparse.csr_array) -> sparse.csr_array:
    """A row for each group of links."""
    links = len(group_of_link)
    return sparse.csr_array((np.ones(links), (group_of_link, np.arange(links)))) @ abs(routing)


def _require_paths(routing: sparse.csr_array, owner: Ints, graph: sparse.csr_array) -> None:
    islands = np.bincount(_flows_seen(connected_components(graph)[1][owner], routing).indices)
    if (islands > 1).any():
        raise InputError(
            f"Flow {islands.argmax()} is seen by routers that have no path between them. Join them in neighbours."
        )


def check_size(shape: tuple[int, ...], copies: int, ranks: Ranks | None) -> None:
    """`copies` counts each flow once for every router that sees it."""
    samples, links = shape
    if (values := samples * (links + copies)) > MOST_COPIES * (ranks.size if ranks else 1):
        raise InputError(
            f"The in-network solver would hold at least {values:,} values, and its limit is {MOST_COPIES:,} for each "
            "process. Give a shorter period, more MPI ranks, or another method."
        )
    if min(samples, links) > SHORTEST_SIDE:
        raise InputError(
            f"There are {samples:,} samples of {links:,} counters, and the in-network solver needs one of the two to "
            f"be at most {SHORTEST_SIDE:,}. Give a shorter period, or use another method."
        )
