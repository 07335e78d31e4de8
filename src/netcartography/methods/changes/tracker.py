"""Change pursuit on a stream: each sample is judged against a background that was learned from the past alone."""

import json
from dataclasses import astuple

import numpy as np
from scipy import sparse

from netcartography.methods.changes.background import NEIGHBOURHOOD, Block, first_steady, refit_local, refit_steady
from netcartography.methods.changes.causes import Causes, Signatures
from netcartography.methods.changes.change import Change
from netcartography.methods.changes.evidence import Background, Evidence
from netcartography.methods.changes.gaps import standardised
from netcartography.methods.changes.pursuit import Pursuit
from netcartography.numerics.arrays import Floats

MEMORY = 576  # increments from which the long-run variances are learned
SETTLING = 3  # samples after its end for which a change may still be revised
STIRRING = 0.3  # the share of a change that the newest samples must undo for it to be fitted again
MOST_REMEMBERED = 5000


class ChangeTracker:
    """Samples are numbered from the first that was given.

    `live` changes may be fitted afresh. `settled` ones are final, and are kept for `remembered` samples
    as evidence of habits.
    """

    def __init__(
        self, residual: Floats, weights: Floats, count: int, steady: Block, blocks: dict[int, Block], remembered: int
    ) -> None:
        self.residual, self.weights, self.count, self.remembered = residual, weights, count, remembered
        self.steady, self._blocks = steady, blocks
        self.live: list[Change] = []
        self.settled: list[Change] = []
        self.upheavals: dict[int, float] = {}
        self._background: Background | None = None
        # A block costs an inverse, so large networks renew theirs less often.
        self._period = max(6, residual.shape[1] // 100)

    @classmethod
    def warmed_up(
        cls, increments: Floats, weights: Floats, signatures: Signatures, causes: Causes, remembered: int
    ) -> "ChangeTracker":
        """No change is looked for in these first increments."""
        variances = first_steady(signatures, causes, standardised(increments, weights))
        steady = Block(signatures, variances)
        return cls(increments.copy(), weights.copy(), len(weights), steady, {0: steady}, remembered)

    def update(self, increment: Floats, weight: float, signatures: Signatures, causes: Causes, reach: int) -> None:
        self._learn(signatures, causes)
        self.residual = np.vstack([self.residual[1 - MEMORY :], increment])
        self.weights = np.append(self.weights[1 - MEMORY :], weight)
        self.count += 1
        first = max(0, self.count - reach - SETTLING)
        self._settle(first)
        evidence = self._evidence(first)
        live = [change.shifted(-first) for change in self.live]
        pursuit = Pursuit(evidence, causes, reach, min(self.count, self.remembered), live, self.settled)
        # The newest sample keeps its full weight at first, or a change in it would count against itself.
        evidence.reweigh(len(evidence) - 1)
        stirred = [change for change in live if _stirred(change, evidence)]
        for change in stirred:
            pursuit.release(change)
        pursuit.search(len(evidence) - 1, [change.sharpest_edge for change in stirred])
        if fresh := [change for change in pursuit.changes if change not in live]:
            pursuit.refine(fresh)
        evidence.reweigh()
        kept = {time: size for time, size in self.upheavals.items() if self.count - self.remembered <= time < first}
        self.upheavals = kept | {first + time: size for time, size in evidence.upheavals().items()}
        self.live = [change.shifted(first) for change in pursuit.changes]

    def disregard_last(self) -> None:
        self.weights[-1] = 0

    def _learn(self, signatures: Signatures, causes: Causes) -> None:
        """The two kinds of step take turns, to spread their cost."""
        latest, phase = self._blocks[max(self._blocks)], self.count % self._period
        if phase == self._period // 2 and self.weights.any():
            rows = standardised(self.residual, self.weights)
            self.steady = Block(signatures, refit_steady(signatures, causes, self.steady.variances, rows, 1))
        if signatures is not latest.signatures:
            self._blocks[self.count], self._background = Block(signatures, latest.variances), None
        elif phase == 0:
            recent, weights = self.residual[-3 * NEIGHBOURHOOD :], self.weights[-3 * NEIGHBOURHOOD :]
            nearness = np.exp(-np.arange(len(weights))[::-1] / NEIGHBOURHOOD)[weights > 0]
            renewed = refit_local(latest, causes, self.steady.variances, standardised(recent, weights), nearness)
            self._blocks[self.count], self._background = renewed, None

    def _settle(self, first: int) -> None:
        done = [c for c in self.live if c.first < first or (not c.lasting and c.stop + SETTLING < self.count)]
        self.live = [change for change in self.live if change not in done]
        kept = (change for change in self.settled if change.first >= self.count - self.remembered)
        self.settled = [*kept, *done][-MOST_REMEMBERED:]

    def _evidence(self, first: int) -> Evidence:
        if self._background is None:
            oldest = max(start for start in self._blocks if start <= first)
            self._blocks = {start: block for start, block in self._blocks.items() if start >= oldest}
            self._background = Background(list(self._blocks.values()))
        numbers = np.searchsorted(list(self._blocks), np.arange(first, self.count), "right") - 1
        rows = slice(first - self.count, None)
        return Evidence(self.residual[rows], self.weights[rows], self._background, numbers)

    @property
    def signatures(self) -> Signatures:
        return self._blocks[max(self._blocks)].signatures

    def state(self) -> dict[str, np.ndarray]:
        blocks = [self.steady, *self._blocks.values()]
        routings = list(dict.fromkeys(block.signatures for block in blocks))
        matrix = sparse.hstack([each.matrix for each in routings], format="csc")
        changes = [[astuple(change) for change in group] for group in (self.live, self.settled)]
        return {
            "residual": self.residual,
            "weights": self.weights,
            "counts": np.array([self.count, self.remembered, routings[0].causes]),
            "block_starts": np.array(list(self._blocks)),
            "block_routings": np.array([routings.index(block.signatures) for block in blocks]),
            "block_variances": np.array([block.variances for block in blocks]),
            "upheavals": np.array(list(self.upheavals.items())),
            "shares": matrix.data,
            "share_rows": matrix.indices,
            "share_starts": matrix.indptr,
            "changes": np.array(json.dumps(changes, default=np.generic.item).encode()),
        }

    @classmethod
    def from_state(cls, state: dict[str, np.ndarray]) -> "ChangeTracker":
        count, remembered, causes = state["counts"].tolist()
        shape = state["residual"].shape[1], len(state["share_starts"]) - 1
        matrix = sparse.csc_array((state["shares"], state["share_rows"], state["share_starts"]), shape)
        routings = [Signatures(matrix[:, first : first + causes]) for first in range(0, shape[1], causes)]
        steady, *blocks = map(Block, [routings[each] for each in state["block_routings"]], state["block_variances"])
        by_start = dict(zip(state["block_starts"].tolist(), blocks, strict=True))
        tracker = cls(state["residual"], state["weights"], count, steady, by_start, remembered)
        tracker.upheavals = {int(time): size for time, size in state["upheavals"].tolist()}
        for group, saved in zip((tracker.live, tracker.settled), json.loads(state["changes"].item()), strict=True):
            group += [Change(*fields[:-1], rivals=tuple(map(tuple, fields[-1]))) for fields in saved]  # type: ignore[misc]
        return tracker


def _stirred(change: Change, evidence: Evidence) -> bool:
    """Whether the newest samples bear on a change: its last edge may go on, or its cause is moving back."""
    if not change.lasting:
        return change.stop == len(evidence) - 1
    scores, information = evidence.series(
        np.array([change.column]), max(change.stop, len(evidence) - SETTLING), len(evidence)
    )
    moved = (scores / (information + 1e-12))[0, ::-1].cumsum() / change.size
    return change.stop == len(evidence) - 1 or bool((moved < -STIRRING).any())
