"""Which of all pairs of nodes are worth a closer look."""

import numpy as np
from numba import njit

from netcartography.methods.cascades.delay_law import DelayLaw
from netcartography.methods.cascades.log import CascadeLog
from netcartography.numerics.arrays import Floats, Ints

WIDE = 8  # a cascade that reaches one node in so many is added up as a dense row


def promising_pairs(log: CascadeLog, law: DelayLaw, hazards: Floats, most: int) -> Ints:
    """For each target, the `most` sources that would add most to the likelihood, as keys target·nodes + source.

    `hazards` are those of the events under the present model. The time is that of the pairs of events within
    cascades, and no table of all pairs of nodes is made.
    """
    events, node_offsets = log.by_node
    unanswered = law.integral(*law.locate(np.maximum(log.watched[log.cascade] - log.age, 0)))
    unanswered = unanswered.astype(np.float32)
    earlier = np.concatenate([[0], np.cumsum(unanswered[events], dtype=float)])
    wide = np.diff(log.offsets) * WIDE >= log.nodes
    row = np.where(wide, np.cumsum(wide) - 1, -1)
    by_source, within = np.zeros((wide.sum(), log.nodes), np.float32), wide[log.cascade]
    by_source[row[log.cascade[within]], log.node[within]] = unanswered[within]
    chosen = _screen(
        (log.cascade, log.node.astype(np.uint32), log.age, log.offsets, log.entry),
        (events, node_offsets, log.cascade[events], earlier),
        (np.append(law.edges, np.inf), law.heights, law.cumulative),
        (unanswered, row, by_source),
        hazards,
        most,
    )
    return (np.arange(log.nodes)[:, None] * log.nodes + chosen)[chosen >= 0]


@njit(cache=True, fastmath={"contract", "arcp", "reassoc"})
def _screen(log: tuple, by_node: tuple, law: tuple, waits: tuple, hazards: Floats, most: int) -> Ints:
    """With r a contact's hazard over its event's, S = Σr, V = Σr² and E the exposure, an edge's gain is about
    (S²/V)(log(S/E) − 1 + E/S). That is exact when all r are equal.
    """
    (cascade, node, age, offsets, entry), (events, node_offsets, cascades_of, earlier) = log, by_node
    (edges, heights, cumulative), (unanswered, row, by_source) = law, waits
    nodes = len(entry)
    chosen = np.full((nodes, most), -1)
    sums = np.zeros(3 * nodes)  # for each source: S, V, and the exposure until the target adopted
    spared = np.zeros(nodes)  # the exposure in the target's cascades, had it never adopted
    one, two, three = np.uint64(1), np.uint64(2), np.uint64(3)  # unsigned indices spare numba a test for their sign
    for target in range(nodes):
        for event in events[node_offsets[target] : node_offsets[target + 1]]:
            at, now, inverse = 0, age[event], 1 / hazards[event]
            first, stop = offsets[cascade[event]], offsets[cascade[event] + 1]
            if row[cascade[event]] >= 0:
                whole = by_source[row[cascade[event]]]
                for each in range(nodes):
                    spared[each] += whole[each]
            else:
                for other in range(np.uint64(first), np.uint64(stop)):
                    spared[node[other]] += unanswered[other]
            last = event + 1
            while last < stop and age[last] == now:
                last += 1
            while last > first:
                begin = first + np.searchsorted(age[first:last], now - edges[at + 1], side="right")
                height, ratio = heights[at], heights[at] * inverse * (now > 0)
                waited = cumulative[at] + height * (now - edges[at])
                for other in range(np.uint64(begin), np.uint64(last)):
                    slot, exposed = three * node[other], waited - height * age[other]
                    sums[slot] += ratio
                    sums[slot + one] += ratio * ratio
                    sums[slot + two] += exposed
                last, at = begin, at + 1
        sums[3 * target + 1] = 0
        sources = np.flatnonzero(sums[1::3])
        gains = np.empty(len(sources))
        for number, source in enumerate(sources):
            first, stop = node_offsets[source], node_offsets[source + 1]
            if entry[target]:
                first += np.searchsorted(cascades_of[first:stop], entry[target])
            total, squares, exposed = sums[3 * source], sums[3 * source + 1], sums[3 * source + 2]
            share = max((earlier[stop] - earlier[first] - spared[source] + exposed) / total, 1e-12)
            gains[number] = total**2 / squares * (share - 1 - np.log(share)) if share < 1 else 1 - share
        if len(sources) > most:
            sources = sources[gains >= -np.partition(-gains, most - 1)[most - 1]][:most]
        chosen[target, : len(sources)] = sources
        sums[:], spared[:] = 0, 0
    return chosen
