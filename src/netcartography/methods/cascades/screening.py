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
        (log.cascade, log.node.astype(np.uint32), log.age, log.offsets, log.entry),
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
            first, stop = offsets[cascade[event]], offsets[cascade[event] + 1]
            last = event + 1
            while last < stop and age[last] == now:
                last += 1
            # Unsigned indices spare numba its test for negative ones.
            for other in range(np.uint64(last), np.uint64(stop)):
                sums[node[other], 2] += unanswered[other]
            while last > first:
                begin = first + np.searchsorted(age[first:last], now - edges[at + 1], side="right")
                height, ratio = heights[at], heights[at] * inverse * (now > 0)
                waited = cumulative[at] + height * (now - edges[at])
                for other in range(np.uint64(begin), np.uint64(last)):
                    sums[node[other], 0] += ratio
                    sums[node[other], 1] += ratio * ratio
                    sums[node[other], 2] += unanswered[other] - waited + height * age[other]
                last, at = begin, at + 1
        sums[target, 1] = 0
        sources = np.flatnonzero(sums[:, 1])
        gains = np.empty(len(sources))
        for number, source in enumerate(sources):
            first, stop = node_offsets[source], node_offsets[source + 1]
            if entry[target]:
                first += np.searchsorted(cascades_of[first:stop], entry[target])
            total, squares, spared = sums[source, 0], sums[source, 1], sums[source, 2]
            share = max((earlier[stop] - earlier[first] - spared) / total, 1e-12)
            gains[number] = total**2 / squares * (share - 1 - np.log(share)) if share < 1 else 1 - share
        if len(sources) > most:
            sources = sources[gains >= -np.partition(-gains, most - 1)[most - 1]][:most]
        chosen[target, : len(sources)] = sources
        sums[:] = 0
    return chosen
