"""For chosen pairs of nodes: when the source may have passed a cascade on, and how long the target held out."""

from dataclasses import dataclass

import numpy as np
from numba import njit
from numpy.typing import NDArray

from netcartography.methods.cascades.delay_law import DelayLaw
from netcartography.methods.cascades.log import CascadeLog
from netcartography.numerics.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Contacts:
    """The possible parents of the k-th event of `log.by_node` are the contacts `offsets[k]` up to `offsets[k + 1]`.

    A contact has a `pair`, the source's event as its `cause`, and the `bin` of its delay. `at_risk` is each pair's
    time in each bin, and `exposure` is its integral of the law in each group of causes.
    """

    offsets: Ints
    pair: NDArray[np.int32]
    cause: NDArray[np.int32]
    bin: NDArray[np.uint8]
    at_risk: Floats
    exposure: Floats

    def shares(self, rates: Floats, cell: np.ndarray, law: DelayLaw, outside: Floats) -> tuple[Floats, Floats]:
        """Each contact's chance of being the cause, if its rate is `rates[cell]`; and each event's whole hazard.

        `outside` holds the external hazards. Events are in the order of `log.by_node`.
        """
        return _share(self.offsets, rates, cell, law.heights, self.bin, outside)


@njit(cache=True, fastmath=True)
def _share(
    offsets: Ints, rates: Floats, cell: np.ndarray, heights: Floats, bins: np.ndarray, outside: Floats
) -> tuple[Floats, Floats]:
    shares, hazards = np.empty(len(cell)), outside.copy()
    for k in range(len(outside)):
        for slot in range(offsets[k], offsets[k + 1]):
            shares[slot] = rates[cell[slot]] * heights[bins[slot]]
            hazards[k] += shares[slot]
        for slot in range(offsets[k], offsets[k + 1]):
            shares[slot] /= hazards[k]
    return shares, hazards


def find_contacts(
    log: CascadeLog, source: Ints, target: Ints, law: DelayLaw, ties: bool, group: Ints | None = None, groups: int = 1
) -> Contacts:
    """The pairs are sorted by target. With `ties`, an event at the same time is a possible parent too."""
    events, node_offsets = log.by_node
    cascade, age = log.cascade[events], log.age[events]
    last_bin, last_rest = law.locate(np.maximum(log.watched[cascade] - age, 0))
    grouped = np.zeros(len(events), np.int64) if group is None else group[events]
    ended, rest = np.zeros((2, len(source), len(law.edges)))
    exposure = np.zeros((len(source), groups))
    found = _walk(
        (events, node_offsets, cascade, age, log.entry, grouped, last_bin, last_rest),
        (source, target, ties),
        (law.edges, law.heights, law.cumulative),
        (ended, rest, exposure),
    )
    offsets, pair, cause, bins = found
    return Contacts(offsets, pair, cause, bins, law.time_in_bins(ended, rest), exposure)


@njit(cache=True)
def _walk(log: tuple, pairs: tuple, law: tuple, sums: tuple) -> tuple:
    """Two passes over each pair's source events: one counts the contacts, and one files them."""
    events, node_offsets, cascade, age, entry, group, last_bin, last_rest = log
    (source, target, ties), (edges, heights, cumulative), (ended, rest, exposure) = pairs, law, sums
    offsets = np.zeros(len(events) + 2, np.int64)
    adoption = np.full(cascade.max() + 1, -1)  # the target's latest event in each cascade
    pair, cause, bins = np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0, np.uint8)
    for filing in (False, True):
        if filing:
            offsets = np.cumsum(offsets)
            size = offsets[-1]
            pair, cause, bins = np.empty(size, np.int32), np.empty(size, np.int32), np.empty(size, np.uint8)
        for number in range(len(source)):
            first, stop = node_offsets[target[number]], node_offsets[target[number] + 1]
            if number == 0 or target[number] != target[number - 1]:
                for k in range(first, stop):
                    adoption[cascade[k]] = k
            joined = entry[target[number]]
            for k in range(node_offsets[source[number]], node_offsets[source[number] + 1]):
                effect = adoption[cascade[k]]
                if first <= effect < stop:
                    delay = age[effect] - age[k]
                    if delay < 0 or (delay == 0 and not (ties and age[k] > 0)):
                        continue
                    if not filing:
                        offsets[effect + 2] += 1
                        continue
                    at = np.searchsorted(edges, delay, side="right") - 1
                    reach, slot = delay - edges[at], offsets[effect + 1]
                    pair[slot], cause[slot], bins[slot] = number, events[k], at
                    offsets[effect + 1] += 1
                elif filing and cascade[k] >= joined:
                    at, reach = last_bin[k], last_rest[k]
                else:
                    continue
                ended[number, at] += 1
                rest[number, at] += reach
                exposure[number, group[k]] += cumulative[at] + heights[at] * reach
    return offsets[:-1], pair, cause, bins
