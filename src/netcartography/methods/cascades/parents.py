"""Gibbs sampling of who passed each cascade to whom, with the rates integrated out."""

import numpy as np
from numba import njit

from netcartography.numerics.arrays import Ints

CROWD, EXTERNAL = -2, -1  # the causes that are not one event; they index the two rows of `others`


@njit(cache=True, fastmath=True)
def sweep_parents(
    log: tuple, contacts: tuple, edges: tuple, others: tuple, parent: Ints, sweeps: int, seed: int, sums: tuple
) -> None:
    """Redraw each event's `parent` event in place, `sweeps` times.

    A pair with n transmissions has the mean rate (shape + n)·scale, and one with none has that times `doubt`, its
    chance of being an edge all the same. A parent is drawn in proportion to that rate times the delay law.

    `sums` start at zero. They get the last draw's transmissions by pair and by bin; each pair's chance of being an
    edge and its rate, summed over the sweeps; and each event's hazard.
    """
    (events, node_offsets, age), (offsets, pair, cause, bins, pair_offsets) = log, contacts
    (heights, shape, scale, doubt), (pulls, shapes) = edges, others
    counts, by_bin, inclusion, summed_rate, hazards = sums
    rate, running, held = np.empty(len(scale)), np.empty(len(scale) + 1), np.empty(len(events), np.int64)
    unexplained = np.empty(2)
    np.random.seed(seed)  # noqa: NPY002  (numba's own generator, which compiles far sooner than numpy's)

    def move(slot: int, change: int) -> None:
        if slot < 0:
            unexplained[slot] += change
        else:
            edge = pair[slot]
            counts[edge] += change
            by_bin[bins[slot]] += change
            rate[edge] = (shape + counts[edge]) * scale[edge] * (1.0 if counts[edge] else doubt[edge])

    def descends(event: int, ancestor: int) -> bool:
        """Among events at one time any may be the parent, but none may be its own ancestor."""
        while event >= 0 and event != ancestor and age[event] == age[ancestor]:
            event = parent[event]
        return event == ancestor

    # All of one node's sweeps run together, while its contacts are in the cache.
    for node in range(len(node_offsets) - 1):
        unexplained[CROWD], unexplained[EXTERNAL] = shapes[CROWD], shapes[EXTERNAL]
        for edge in range(pair_offsets[node], pair_offsets[node + 1]):
            rate[edge] = shape * scale[edge] * doubt[edge]
        for k in range(node_offsets[node], node_offsets[node + 1]):
            held[k] = min(parent[events[k]], EXTERNAL)
            for slot in range(offsets[k], offsets[k + 1]):
                if cause[slot] == parent[events[k]]:
                    held[k] = slot
            if age[events[k]] > 0:
                move(held[k], 1)
        for _ in range(sweeps):
            for k in range(node_offsets[node], node_offsets[node + 1]):
                first, event = offsets[k], events[k]
                if age[event] == 0:
                    continue
                move(held[k], -1)
                crowd = pulls[CROWD, event] * unexplained[CROWD]
                total = running[0] = crowd + pulls[EXTERNAL, event] * unexplained[EXTERNAL]
                for slot in range(first, offsets[k + 1]):
                    total += rate[pair[slot]] * heights[bins[slot]]
                    running[slot - first + 1] = total
                drawn, slot = np.random.random() * total, first  # noqa: NPY002
                if drawn <= running[0]:
                    held[k] = parent[event] = CROWD if drawn < crowd else EXTERNAL
                else:
                    while running[slot - first + 1] < drawn:
                        slot += 1
                    if slot != held[k] and not descends(cause[slot], event):
                        held[k], parent[event] = slot, cause[slot]
                move(held[k], 1)
                hazards[event] = total
            for edge in range(pair_offsets[node], pair_offsets[node + 1]):
                inclusion[edge] += 1.0 if counts[edge] else doubt[edge]
                summed_rate[edge] += rate[edge]
