"""Readings that traffic cannot have caused: a counter leaps or falls to zero, and its routers' others do not follow.

Only gross cases are judged here, one sample at a time. Subtler ones are left to the change pursuit.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from netcartography.analysis.detection.recent import KEPT, Recent, typical_load
from netcartography.network.conservation import conservation_of
from netcartography.network.routing import Routing
from netcartography.numerics.arrays import Bools, Floats, Ints

LEAP = 3.0  # times the highest recent reading
UNMATCHED = 0.7  # the share of a counter's change that its routers' other counters must fail to match
BOOKS_NOISE = 0.02  # of a router's traffic
BEYOND_BELIEF = 10.0  # times the busiest counter
OCTETS_AS_BITS = 8.0


class Audit(NamedTuple):
    """What the books of a counter's routers say of its change.

    `proved`: full books are out by that much. `cleared`: full books balance. `alone`: no other counter followed.
    """

    proved: bool
    cleared: bool
    alone: bool


class MisreadTest:
    def __init__(self, routing: Routing) -> None:
        books = conservation_of(routing.topology, routing.counters)
        self._books, self._closed = books.matrix, books.closed
        self._by_counter, self._touches = books.matrix.tocsc(), abs(books.matrix)
        self._capacity = np.array([routing.topology.capacity_bps(counter) for counter in routing.counters])
        numbers = np.arange(1, len(books.closed) + 1)
        self._from, self._to = (books.matrix < 0).T @ numbers, (books.matrix > 0).T @ numbers

    def __call__(self, reading: Floats, recent: Recent, silent: Bools, run: Ints) -> Bools:
        """`silent` marks the counters that fell to zero, and `run` for how many samples each has been misread."""
        # After a while a high reading is the new normal; a lasting fault of scale is for `check` to report.
        leapt = leaps(reading, recent) & (run < KEPT)
        misread = silent & (run > 0)
        if misread.any() and not collector_failed(reading, recent):
            # A true zero looks false while the counter that would bear it out is lost, so each is judged again.
            zeros = np.flatnonzero(misread)
            audits = self._audit(zeros, reading, recent, silent, np.isnan(reading))
            misread[zeros] = [audit.proved or not audit.cleared for audit in audits]
        if not (leapt.any() or (silent & ~misread).any()):
            return misread
        if collector_failed(reading, recent):
            return reading == 0
        suspects = (silent | leapt) & (np.abs(reading - recent.last) > 0.002 * typical_load(recent.last))
        # One misread can hide another at the same router, so look again after each that is found.
        while found := list(self._misread(np.flatnonzero(suspects & ~misread), reading, recent, silent, misread)):
            misread[found] = True
        return misread

    def _misread(self, suspects: Ints, reading: Floats, recent: Recent, silent: Bools, known: Bools) -> Iterator[int]:
        if not len(suspects):
            return
        highest, eightfold = recent.highest, OCTETS_AS_BITS * recent.last
        impossible = silent | (reading > BEYOND_BELIEF * np.nanmax(highest))
        impossible |= (reading > 1.5 * self._capacity) & (highest <= self._capacity)
        impossible |= (abs(reading - eightfold) < 0.15 * reading) & (
            reading > recent.last + 2 * typical_load(recent.last)
        )
        audits = self._audit(suspects, reading, recent, silent, np.isnan(reading) | known)
        for counter, (proved, cleared, alone) in zip(suspects, audits, strict=True):
            if (proved and (silent[counter] or not cleared)) or (alone and impossible[counter]):
                yield counter

    def _audit(self, suspects: Ints, reading: Floats, recent: Recent, silent: Bools, unknown: Bools) -> Iterator[Audit]:
        change = np.nan_to_num(np.where(unknown, 0, reading - recent.last))
        whole = self._closed & (self._touches @ unknown == 0)
        left_over = np.where(whole, self._books @ np.where(unknown, 0, reading), self._books @ change)
        noise = BOOKS_NOISE * (self._touches @ np.nan_to_num(recent.last)) / 2
        for counter in suspects:
            ends = slice(*self._by_counter.indptr[counter : counter + 2])
            routers, signs = self._by_counter.indices[ends], self._by_counter.data[ends]
            # Traffic does not turn round, so silence in the other direction accounts for nothing.
            opposite = silent & (self._from == self._to[counter]) & (self._to == self._from[counter])
            unmatched = (left_over[routers] * signs + change[opposite].sum()) / change[counter]
            clean = whole[routers] & (unmatched > UNMATCHED) & (unmatched < 1 / UNMATCHED)
            telling = abs(change[counter]) > noise[routers]
            yield Audit(
                proved=(clean & telling).any(),
                cleared=(whole[routers] & telling & (np.abs(unmatched) < 1 - UNMATCHED)).any(),
                alone=len(routers) > 0 and ((unmatched > UNMATCHED) & (telling | ~silent[counter])).all(),
            )


def leaps(reading: Floats, recent: Recent) -> Bools:
    return reading > LEAP * recent.highest


def collector_failed(reading: Floats, recent: Recent) -> bool:
    """Zeros on nearly every busy counter at once say more about the poller than about the network."""
    busy = reading[(recent.last > 0) & np.isfinite(reading)]
    return bool(len(busy) > 4 and np.mean(busy == 0) > 0.9)
