"""Readings that traffic cannot have caused: a counter leaps or falls to zero, and its routers' others do not follow.

Only gross cases are judged here, one sample at a time. Subtler ones are left to the change pursuit.
"""

import numpy as np

from netcartography.analysis.detection.recent import KEPT, Recent, typical_load
from netcartography.network.conservation import conservation_of
from netcartography.network.routing import Routing
from netcartography.numerics.arrays import Bools, Floats, Ints

LEAP = 3.0  # times the highest recent reading
UNMATCHED = 0.7  # the share of a counter's change that its routers' other counters must fail to match
BEYOND_BELIEF = 10.0  # times the busiest counter
OCTETS_AS_BITS = 8.0


class MisreadTest:
    def __init__(self, routing: Routing) -> None:
        balance = conservation_of(routing.topology, routing.counters)
        self._balance, self._closed = balance.matrix, balance.closed
        self._by_counter = balance.matrix.tocsc()
        self._touches = abs(balance.matrix)
        self._capacity = np.array([routing.topology.capacity_bps(counter) for counter in routing.counters])

    def __call__(self, reading: Floats, recent: Recent, silent: Bools, run: Ints) -> Bools:
        """`silent` marks the counters that fell to zero, and `run` for how many samples each has been misread."""
        highest = recent.readings.max(axis=0)
        # After a while a high reading is the new normal; a lasting fault of scale is for `check` to report.
        leapt = (reading > LEAP * highest) & (run < KEPT)
        misread = silent & (run > 0)
        if not (leapt.any() or (silent & ~misread).any()):
            return misread
        if silent.sum() > 0.5 * np.count_nonzero(np.isfinite(reading) & (recent.last > 0)):
            return silent  # the collector wrote zeros
        typical = typical_load(recent.last)
        suspects = (silent | leapt) & ~misread & (np.abs(reading - recent.last) > 0.002 * typical)
        unknown = np.isnan(reading) | misread
        change = np.nan_to_num(np.where(unknown, 0, reading - recent.last))
        moved, left_over = self._balance @ change, self._balance @ np.where(unknown, 0, reading)
        whole = self._closed & (self._touches @ unknown == 0)
        impossible = silent | (reading > BEYOND_BELIEF * np.nanmax(highest))
        impossible |= (reading > 1.5 * self._capacity) & (highest <= self._capacity)
        impossible |= (np.abs(reading - OCTETS_AS_BITS * recent.last) < 0.15 * reading) & (change > 2 * typical)
        for counter in np.flatnonzero(suspects):
            ends = slice(*self._by_counter.indptr[counter : counter + 2])
            routers, own = self._by_counter.indices[ends], self._by_counter.data[ends] * change[counter]
            unmatched = np.where(whole[routers], left_over[routers], moved[routers]) / own
            # A router with faults on several counters does not show any one of them cleanly.
            clean = (unmatched > UNMATCHED) & (unmatched < 1 / UNMATCHED)
            noise = 0.02 * (self._touches @ np.nan_to_num(recent.last))[routers] / 2
            proved = whole[routers] & clean & (np.abs(own) > noise)
            cleared = whole[routers] & (np.abs(unmatched) < 1 - UNMATCHED)
            if proved.any() and not cleared.any():
                misread[counter] = True
            elif impossible[counter] and not cleared.any():
                misread[counter] = (unmatched > UNMATCHED).all() or reading[counter] > BEYOND_BELIEF * np.nanmax(
                    highest
                )
        return misread
