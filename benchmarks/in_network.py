"""The in-network solver beside the central one, the cost of a message, and a projection for 1,000 routers."""

from typing import NamedTuple
from unittest.mock import patch

import networkx as nx
import numpy as np

from benchmarks.data import NETWORKS, measured_backbone
from benchmarks.planted import random_network
from benchmarks.ranks import on_ranks, run_calls
from benchmarks.settings import sized
from benchmarks.tables import figure, memory, seconds, show, target
from benchmarks.timing import timed
from netcartography import build_routing, simulate
from netcartography.analysis.in_network import counter_owners
from netcartography.methods import low_rank_in_network, low_rank_plus_sparse
from netcartography.methods.in_network.messages import Port, run_routers

ACCURACY, LOST = 1e-3, 0.1
SMALL, LARGE = 64, 1_000_000  # bytes
PROJECTED_ROUTERS, DAY = 1000, 288
LINK_SECONDS, LINK_BITS = 0.005, 1e9


class Case(NamedTuple):
    """The arguments of `low_rank_in_network`."""

    data: np.ndarray
    routing: object
    owners: np.ndarray
    neighbours: np.ndarray

    @classmethod
    def of(cls, loads, topology):
        routing, data = build_routing(topology, list(loads)), loads.to_numpy()
        lost = np.random.default_rng(0).random(data.shape) < LOST
        return cls(np.where(lost, np.nan, data), routing.matrix, counter_owners(routing), topology.ends)

    @classmethod
    def simulated(cls, topology, samples):
        return cls.of(simulate(topology, days=1, seed=1, step=f"{86_400 // samples}s").loads, topology)

    def central(self, fit, tolerance=1e-6):
        """The central solution for the weights that the routers chose."""
        weights = fit.islands[0].nuclear_weight, fit.islands[0].sparse_weight
        return low_rank_plus_sparse(self.data, self.routing, *weights, tolerance=tolerance)

    def objective(self, fit):
        """From the returned arrays, and not as the routers report it."""
        misfit = np.nansum((self.data - fit.low_rank - fit.sparse @ self.routing.T) ** 2) / 2
        nuclear = fit.islands[0].nuclear_weight * np.linalg.norm(fit.low_rank, "nuc")
        return misfit + nuclear + fit.islands[0].sparse_weight * np.abs(fit.sparse).sum()


def cases():
    for name, label in NETWORKS.items():
        backbone = measured_backbone(name).first_days(sized(7, 0.5))
        yield f"{label}, measured", Case.of(backbone.loads(), backbone.topology)
    yield "Random, simulated", Case.simulated(random_network(sized(30, 8), seed=7).topology, sized(DAY, 48))


def compare(named):
    """A first, tiny solve loads the compiled code, and is not reported."""
    tiny = Case.simulated(random_network(5).topology, 24)
    calls = [(low_rank_in_network, tuple(case)) for case in (tiny, *named.values())]
    runs = {1: run_calls(calls, None)[1:], 2: on_ranks(2, calls)[1:], 4: on_ranks(4, calls)[1:]}
    accuracy, cost = [], []
    for number, (name, case) in enumerate(named.items()):
        fit = runs[1][number][0]
        optimum, sent = case.central(fit).objective, fit.communication
        gaps = {ranks: abs(case.objective(run[number][0]) / optimum - 1) for ranks, run in runs.items()}
        accuracy.append(
            {
                "network": name,
                "routers, samples": f"{fit.islands[0].routers}, {len(case.data):,}",
                **{f"gap, {_place(ranks)}": f"{gap:.0e}" for ranks, gap in gaps.items()},
                "target": target(f"{ACCURACY:.0e}", max(gaps.values()) <= ACCURACY),
                "proved gap": f"{fit.certificate.duality_gap:.0e}",
                "spectral ratio": f"{fit.certificate.spectral_ratio:.3f}",
                "consensus error": f"{fit.certificate.consensus_error:.0e}",
            }
        )
        cost.append(
            {
                "network": name,
                "iterations": fit.convergence.iterations,
                "rounds": f"{sent.rounds:,}",
                "messages": f"{sent.messages:,}",
                "sent": memory(sent.bytes_sent),
                "a message": f"{figure(sent.bytes_sent / sent.messages / 1e3)} kB",
                "the counters": memory(case.data.nbytes),
                **{_place(ranks): seconds(run[number][1]) for ranks, run in runs.items()},
                "central": seconds(timed(lambda case=case, fit=fit: case.central(fit, ACCURACY))[1]),
            }
        )
    show(
        accuracy, f"A gap is the objective's relative distance from the central optimum. {LOST:.0%} of polls are lost."
    )
    show(cost, "The routers' times are elapsed times, and include choosing the weights.")


def against_the_paper():
    """The paper's iteration is told the optimum's rank, and given three to spare."""
    backbone = measured_backbone("abilene").first_days(sized(1, 0.1))
    case = Case.of(backbone.loads(), backbone.topology)
    ours = timed(lambda: low_rank_in_network(*case), 1)
    options = {"consensus_rank": ours[0].islands[0].rank + 3, "max_iterations": 10_000}
    papers = timed(lambda: low_rank_in_network(*case, **options), 1)
    show(
        (
            {
                "the shared factor by": name,
                "gap": f"{abs(case.objective(fit) / case.central(fit).objective - 1):.0e}",
                "proved gap": f"{fit.certificate.duality_gap:.0e}",
                "rounds": f"{fit.communication.rounds:,}",
                "sent": memory(fit.communication.bytes_sent),
                "time": seconds(spent),
            }
            for name, (fit, spent) in {"Sums, the default": ours, "Consensus, as in the paper": papers}.items()
        ),
        "A day of Abilene, in one process. The paper's iteration is told the rank.",
    )


def _place(ranks):
    return f"{ranks} ranks" if ranks > 1 else "one process"


def rally(size, returns, ranks):
    """Two routers pass one message to and fro."""
    shares = [((0,), size, returns), ((1,), size, returns)] if ranks else [((0, 1), size, returns)]
    return ranks.run(_play, shares) if ranks else _play(shares[0], None)


def _play(share, ranks):
    numbers, size, returns = share

    async def player(port):
        other = 1 - port.number
        if port.number:
            port.send(other, [np.zeros(size, np.uint8)])
        for _ in range(returns):
            port.send(other, await port.receive(other))

    ports = [Port(number, (1 - number,)) for number in numbers]
    run_routers({port: player(port) for port in ports}, {0: 0, 1: 1}, ranks)


def message_costs():
    """The seconds for a message and for a byte, between two ranks."""
    from benchmarks.in_network import rally  # under its module's name, by which the ranks find it

    plan = [(SMALL, 1), (SMALL, sized(2000, 50)), (LARGE, sized(200, 5))]
    calls, rows = [(rally, arguments) for arguments in plan], []
    for ranks, outcomes in ((1, run_calls(calls, None)), (2, on_ranks(2, calls))):
        small, large = (spent / (2 * returns) for (_, spent), (_, returns) in zip(outcomes[1:], plan[1:], strict=True))
        rows.append({"between routers": _place(ranks), f"{SMALL} bytes": _micro(small), memory(LARGE): _micro(large)})
    show(rows, "The elapsed time of one message, on one machine.")
    return small, (large - small) / LARGE


def _micro(spent):
    return f"{figure(1e6 * spent)} µs"


def shape_of(neighbours):
    """The depth of the routers' tree, the hops of all flows by the fewest hops, and the pairs of neighbours."""
    graph = nx.Graph(neighbours.tolist())
    root = max(graph, key=lambda router: (graph.degree[router], router))
    return nx.eccentricity(graph, root), 2 * nx.wiener_index(graph), graph.number_of_edges()


def project(case, per_message, per_byte):
    """Scale one measured run. Bytes along the tree grow with its links and the rank, and the rest with flows' hops."""
    send, between_copies = Port.send, np.zeros(2)

    def counting(port, neighbour, parts):
        before = port.bytes_sent
        send(port, neighbour, parts)
        if any(part.dtype == np.uint8 for part in port.outbox[-1].message):  # only these hold bitmaps
            between_copies[:] += 1, port.bytes_sent - before

    with patch.object(Port, "send", counting):
        fit, spent = timed(lambda: low_rank_in_network(*case), 1)
    sent, island = fit.communication, fit.islands[0]
    routers = sized(PROJECTED_ROUTERS, 100)
    larger = np.array(nx.connected_watts_strogatz_graph(routers, 4, 0.4, seed=7).edges)
    deeper, longer, denser = np.divide(shape_of(larger), shape_of(case.neighbours))
    wider = (routers - 1) / (island.routers - 1)
    higher = min(island.rank * wider, len(case.data)) / island.rank
    messages = between_copies[0] * denser + (sent.messages - between_copies[0]) * wider
    volume = between_copies[1] * longer + (sent.bytes_sent - between_copies[1]) * wider * higher

    def row(label, routers, rounds, messages, volume, work):
        return {
            "routers": f"{routers:,}, {label}",
            "rounds": figure(rounds),
            "messages": figure(messages),
            "sent": memory(volume),
            "messaging, a router": seconds((messages * per_message + volume * per_byte) / routers),
            "computing, a router": seconds(work / routers),
            "sending, a router": seconds(8 * volume / LINK_BITS / routers),
            "waiting on links": seconds(rounds * LINK_SECONDS),
        }

    show(
        [
            row("as run", island.routers, sent.rounds, sent.messages, sent.bytes_sent, spent),
            row("**a projection**", routers, sent.rounds * deeper, messages, volume, spent * longer),
        ],
        f"The random network, scaled to {routers:,} routers. **The second row is a projection, and was not run.** "
        "It keeps the number of iterations, which grows with the network, so it is optimistic. Times are those of an "
        f"average router, at the cost of a message between ranks, and on links of {1e3 * LINK_SECONDS:g} ms and "
        f"{LINK_BITS / 1e9:g} Gb/s, which are assumed.",
    )


def main():
    named = dict(cases())
    compare(named)
    against_the_paper()
    project(named["Random, simulated"], *message_costs())


if __name__ == "__main__":
    main()
