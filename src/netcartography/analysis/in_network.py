"""Incidents as the routers would find them among themselves, with what that cost and how far it can be trusted."""

import warnings
from dataclasses import asdict, dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from netcartography.analysis.detection.fault_log import counter_ends
from netcartography.analysis.incidents import Detection
from netcartography.analysis.observations import Observations
from netcartography.errors import ConvergenceWarning
from netcartography.findings import Finding
from netcartography.methods.in_network.messages import Ranks
from netcartography.methods.in_network.solve import InNetworkFit, check_size, low_rank_in_network
from netcartography.network.routing import Routing
from netcartography.network.topology import Topology
from netcartography.numerics.arrays import Ints
from netcartography.units import counted


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class InNetworkDetection(Detection):
    fit: InNetworkFit
    ranks: int

    def summary(self) -> dict[str, object]:
        certificate, convergence = self.fit.certificate, self.fit.convergence
        figures = {
            "converged": convergence.converged,
            "iterations": convergence.iterations,
            **asdict(certificate),
            "duality_gap": certificate.duality_gap,
            **asdict(self.fit.communication),
            "mpi_ranks": self.ranks,
            "islands": [
                {name: getattr(island, name) for name in ("routers", "nuclear_weight", "sparse_weight", "rank")}
                for island in self.fit.islands
            ],
        }
        return {**super().summary(), "in_network": figures}

    def describe(self) -> list[str]:
        certificate, sent = self.fit.certificate, self.fit.communication
        routers = counted(sum(island.routers for island in self.fit.islands), "router")
        place = f"on {self.ranks} MPI ranks" if self.ranks > 1 else "in one process"
        return [
            *super().describe(),
            f"{routers} {place} sent {sent.bytes_sent / 1e6:,.1f} MB, "
            f"in {sent.messages:,} messages and {sent.rounds:,} rounds.",
            f"Consensus error {certificate.consensus_error:.1e}. The optimality certificate "
            f"{'holds' if self.fit.convergence.converged else 'does not hold'}: "
            f"duality gap {certificate.duality_gap:.1e}, spectral ratio {certificate.spectral_ratio:.3f}.",
        ]


def counter_owners(routing: Routing) -> Ints:
    """A link is counted by the router that sends on it, and an edge counter by its own."""
    topology = routing.topology
    ends = (counter_ends(topology, counter) for counter in routing.counters)
    return np.array([topology.node_number[source or target] for source, target in ends])


def fit_in_network(observations: Observations, ranks: Ranks | None) -> tuple[InNetworkFit, tuple[Finding, ...]]:
    if observations.topology:  # the routing of a network that is far too large is itself slow to build
        check_size(observations.values.shape, _connected_pairs(observations.topology), ranks)
    routing = observations.routing
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        fit = low_rank_in_network(
            observations.values, routing.matrix, counter_owners(routing), routing.topology.ends, ranks=ranks
        )
    message = (
        f"The routers had not proved their result optimal after {fit.convergence.iterations:,} iterations, so the "
        "incidents may be wrong. Look for wild values with `netcarto check`, or use --method low-rank."
    )
    return fit, () if fit.convergence.converged else (Finding("warning", "not_converged", "", message),)


def _connected_pairs(topology: Topology) -> int:
    graph = sparse.coo_array((topology.weights, tuple(topology.ends.T)), shape=(len(topology.nodes),) * 2)
    sizes = np.bincount(connected_components(graph, directed=False)[1])
    return int(sizes @ (sizes - 1))
