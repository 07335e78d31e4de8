"""Which of all pairs of nodes are worth a closer look."""

import numpy as np
from numba import njit

from netcartography.methods.cascades.delay_law import DelayLaw
from netcartography.methods.cascades.log import CascadeLog
from netcartography.numerics.arrays import Floats, Ints


def promising_pairs(log: CascadeLog, law: DelayLaw, hazards: Floats, most: int) -> Ints:
    """For each target, the `most` sources that would add most to the likelihood, as keys target·nodes + source.

    `hazards` are those of the events under the present model. The time is that of the pairs of events within
    cascades, and no table of all pairs of nodes is made.
    """
    events, node_offsets = log.by_node
    unanswered = law.integral(*law.locate(np.maximum(log.watched[log.cascade] - log.age, 0)))
    earlier = np.concatenate([[0], np.cumsum(unanswered[events])])
    chosen = _screen(
        (log.cascade, log.node, log.age, log.offsets, log.entry),
        (events, node_offsets, log.cascade[events], earlier),
        (np.append(law.edges, np.inf), law.heights, law.cumulative),
        unanswered,
        hazards,
        most,
    )
    return (np.arange(log.nodes)[:, None] * log.nodes + chosen)[chosen >= 0]


@njit(cache=True, fastmath={"contract", "arcp", "reassoc"})
def _screen(log: tuple, by_node: tuple, law: tuple, unanswered: Floats, hazards: Floats, most: int) -> Ints:
    """With r a contact's hazard over its event's, S = Σr, V = Σr² and E the exposure, an edge's gain is about
    (S²/V)(log(S/E) − 1 + E/S). That is exact when all r are equal.
    """
    (cascade, node, age, offsets, entry), (events, node_offsets, cascades_of, earlier) = log, by_node
    edges, heights, cumulative = law
    nodes = len(entry)
    chosen = np.full((nodes, most), -1)
    sums = np.zeros((nodes, 3))  # S, V, and the exposure that the target's adoptions cut short
    for target in range(nodes):
        for event in events[node_offsets[target] : node_offsets[target + 1]]:
            at, now, inverse = 0, age[event], 1 / hazards[event]
            for other in range(offsets[cascade[event] + 1] - 1, event, -1):
                sums[node[other], 2] += unanswered[other]
                if age[other] == now and now > 0:
                    sums[node[other], 0] += heights[0] * inverse
                    sums[node[other], 1] += (heights[0] * inverse) ** 2
            for other in range(event - 1, offsets[cascade[event]] - 1, -1):
                delay, source = now - age[other], node[other]
                while delay >= edges[at + 1]:
                    at += 1
                ratio = heights[at] * inverse * (now > 0)
                sums[source, 0] += ratio
                sums[source, 1] += ratio * ratio
                sums[source, 2] += unanswered[other] - cumulative[at] - heights[at] * (delay - edges[at])
        sources = np.flatnonzero(sums[:, 1])
        gains = np.empty(len(sources))
        for number, source in enumerate(sources):
            first, stop = node_offsets[source], node_offsets[source + 1]
            if entry[target]:
                first += np.searchsorted(cascades_of[first:stop], entry[target])
            total, squares, spared = sums[source]
            share = max((earlier[stop] - earlier[first] - spared) / total, 1e-12)
            gains[number] = total**2 / squares * (share - 1 - np.log(share)) * (1 if share < 1 else -1)
        if len(sources) > most:
            sources = sources[gains >= -np.partition(-gains, most - 1)[most - 1]][:most]
        chosen[target, : len(sources)] = sources
        sums[:] = 0
    return chosen
