"""Explain the evidence by a few changes: take the strongest edge, name its likeliest cause, remove it, repeat."""

import heapq
import math
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from netcartography.methods.changes.causes import Causes
from netcartography.methods.changes.change import Change, by_owner
from netcartography.methods.changes.evidence import Evidence
from netcartography.methods.changes.pairing import REVERSION, pair_edge, width_prior
from netcartography.numerics.arrays import Floats, Ints

LEAST_GAIN = 12.0  # squared z-score of an edge worth a look
SCREENED, WEIGHED = 32, 10  # columns scored exactly at an edge; those of them that are searched for a partner
STRONG_GAIN, DEEPEST = 20.0, 100  # past this gain, proportionally more columns are scored exactly
BURST_RATE, BURST_TAIL = 0.03, 2.5  # a cause of deviation σ bursts to size s at BURST_RATE (σ / s)^BURST_TAIL
SIZE_LIKENESS = 0.5  # standard deviation in log size within which earlier changes make a habit
FALLS = 0.3  # the odds of a fall against a rise; at even odds, a lone rise waits for its end to be named
RIVAL_ODDS = -5.0


class _Account(NamedTuple):
    """One column's best explanation of an edge. The partner's start counts from the first sample searched."""

    odds: float
    column: int
    deviation: float
    certainty: float
    size: float
    partner: int
    partner_width: int


class Pursuit:
    """`changes` are already taken out of the evidence. `history` are earlier ones, over `span` samples."""

    def __init__(
        self,
        evidence: Evidence,
        causes: Causes,
        reach: int,
        span: int,
        changes: Iterable[Change] = (),
        history: Sequence[Change] = (),
    ) -> None:
        self.evidence, self.causes, self.reach, self.span = evidence, causes, reach, span
        self.history = history
        self.widths = np.array([width for width in (1, 2, 4, 8, 16, 32) if width <= max(4, reach // 6)])
        self._by_owner = by_owner(changes, causes)

    @property
    def changes(self) -> list[Change]:
        found = (change for changes in self._by_owner.values() for change in changes)
        return sorted(found, key=lambda change: (change.first, change.column, change.size))

    @cached_property
    def _history_by_owner(self) -> dict[int, list[Change]]:
        return by_owner(self.history, self.causes)

    def _add(self, change: Change) -> None:
        self._by_owner[self.causes.owner[change.column]].append(change)
        for first, width, size in change.edges():
            self.evidence.take_out(change.column, first, width, size)

    def release(self, change: Change) -> None:
        self._by_owner[self.causes.owner[change.column]].remove(change)
        for first, width, size in change.edges():
            self.evidence.take_out(change.column, first, width, -size)

    def refine(self, changes: Iterable[Change]) -> None:
        """Choose each of these again, now that the others are out of its way and the samples can be weighed."""
        self.evidence.reweigh()
        for change in sorted(changes, key=lambda change: -change.odds):
            self.release(change)
            if better := self._explain(*change.sharpest_edge, self.evidence.gains(*change.sharpest_edge)):
                self._add(better)

    def search(self, since: int = 0, also: Iterable[tuple[int, int]] = ()) -> None:
        """Look at the edges that reach sample `since` or later, and at those in `also`."""
        first = max(0, since - int(self.widths[-1]) + 1)
        by_edge = self.evidence.best_gains(first, self.widths)
        queue = [(-math.inf, start, width) for start, width in set(also)]
        for width, gains in zip(self.widths.tolist(), by_edge, strict=True):
            promise = _promise(gains, width)
            starts = [start for start in np.flatnonzero(promise > LEAST_GAIN) if first + start + width > since]
            queue += [(-promise[start], first + int(start), width) for start in starts]
        heapq.heapify(queue)
        dismissed = np.zeros(len(self.evidence), bool)
        while queue:
            promised, start, width = heapq.heappop(queue)
            # A stronger edge among these samples came to nothing, and this one would only be that edge, blurred.
            if dismissed[start : start + width].any() and promised > -math.inf:
                continue
            gains = self.evidence.gains(start, width)
            promise = _promise(gains.max(), width)
            if promise < LEAST_GAIN:
                continue
            if promise < -0.95 * promised:
                heapq.heappush(queue, (-promise, start, width))
            elif change := self._explain(start, width, gains):
                self._add(change)
                # An edge that its own change does not shrink would come back for ever.
                if (left := _promise(self.evidence.gains(start, width).max(), width)) < 0.95 * promise:
                    heapq.heappush(queue, (-left, start, width))
            else:
                dismissed[start] |= width == 1

    def _shortlist(self, start: int, width: int, gains: Floats) -> tuple[Ints, Floats, Floats]:
        """The columns that fit an edge best, lost counters allowed for, with its size and its uncertainty for each."""
        # Lost counters can hide the true column far down the rough gains, and a strong edge misread leaves a storm.
        depth = min(max(1, gains.max() / STRONG_GAIN), DEEPEST) if self.evidence.has_gaps(start, width) else 1
        columns, screened = np.flatnonzero(gains > 0.15 * gains.max() / depth), round(SCREENED * depth)
        if len(columns) > screened:
            columns = np.sort(columns[np.argpartition(-gains[columns], screened)[:screened]])
        scores, known = (part.sum(axis=1) for part in self.evidence.series(columns, start, start + width))
        known += 1e-12
        exact = scores**2 / known
        best = np.argsort(-exact, kind="stable")[:WEIGHED]
        best = best[exact[best] > max(0.4 * exact.max(initial=0), 1)]
        return columns[best], np.abs(scores / known * width)[best], np.sqrt(width ** (2 - REVERSION) / known[best])

    def _explain(self, start: int, width: int, gains: Floats) -> Change | None:
        if np.count_nonzero(self.evidence.weights[start : start + width]) < 0.75 * width:
            return None  # a slow edge that is mostly unseen would be extrapolated from a single jump
        first, stop = max(0, start - self.reach), min(len(self.evidence), start + width + self.reach)
        columns, sizes, blurs = self._shortlist(start, width, gains)
        series = self.evidence.series(columns, first, stop)
        accounts: list[_Account] = []
        for column, size, blur, scores, information in zip(
            columns.tolist(), sizes.tolist(), blurs.tolist(), *series, strict=True
        ):
            prior, level, deviation = self._prior(column, size, blur, start)
            if not accounts:
                drift = level * self.causes.drift  # the best fit's serves for all, so that their odds compare
            fall_prior = math.log(FALLS / (1 + (size / level) ** 3))
            odds, *shape = pair_edge(scores, information, start - first, width, self.reach, fall_prior, drift)
            accounts.append(_Account._make((odds + prior, column, deviation, *shape)))
        best = max(accounts, default=None)
        if best is None or best.odds <= 0:
            return None
        size, edges = best.size, (start, width, first + best.partner, best.partner_width)
        if best.partner_width and first + best.partner < start:
            size, edges = -size, (first + best.partner, best.partner_width, start, width)
        margin, rivals = self._rivalry(best, accounts)
        return Change(best.column, size, *edges, best.odds, margin, best.certainty, best.deviation, rivals)

    def _rivalry(self, best: _Account, accounts: list[_Account]) -> tuple[float, tuple[tuple[int, float], ...]]:
        owners: dict[int, float] = {}
        for account in accounts:
            owner = int(self.causes.owner[account.column])
            owners[owner] = float(np.logaddexp(owners[owner], account.odds)) if owner in owners else account.odds
        own = owners.pop(int(self.causes.owner[best.column]))
        margin = own - float(np.logaddexp.reduce([0.0, *owners.values()]))
        return margin, tuple((owner, odds - own) for owner, odds in owners.items() if odds - own > RIVAL_ODDS)

    def _prior(self, column: int, size: float, blur: float, time: int) -> tuple[float, float, float]:
        """The log prior of a change of this size, and the cause's level and usual deviation."""
        causes, owner = self.causes, int(self.causes.owner[column])
        deviation = math.sqrt(self.evidence.block_at(time).variances[owner])
        likeness = raised = 0.0
        for past, changes in ((True, self._history_by_owner), (False, self._by_owner)):
            for other in changes.get(owner, ()):
                likeness += math.exp(-0.5 * (math.log(size / abs(other.size)) / SIZE_LIKENESS) ** 2)
                raised += other.size * (other.lasting and (past or other.first < time))
        habit = likeness / (SIZE_LIKENESS * math.sqrt(2 * math.pi) * self.span)
        bursts = BURST_RATE * min(1.0, deviation / size) ** BURST_TAIL
        rate = causes.rate[column] + causes.habit_share[column] * (habit + bursts)
        level = causes.level[owner] + max(raised, 0.0)
        resolved = min(1.0, math.sqrt(2 * math.pi) * blur / size)
        return math.log(rate * resolved), level, deviation


def _promise(gain: Any, width: int) -> Any:
    """Gains of different widths, made comparable."""
    return gain * width**REVERSION + 2 * (width_prior(width) - width_prior(1))
