"""Find the changes in a whole history, a segment at a time, so that time and memory stay in proportion."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from netcartography.methods.changes.background import NEIGHBOURHOOD, Block, first_steady, refit_local, refit_steady
from netcartography.methods.changes.causes import Causes, Signatures
from netcartography.methods.changes.change import Change
from netcartography.methods.changes.evidence import Background, Evidence
from netcartography.methods.changes.gaps import standardised
from netcartography.methods.changes.pursuit import Pursuit
from netcartography.numerics.arrays import Floats

LATER_STEPS, LOCAL_STEPS = 9, 3
LONGEST_SEGMENT = 4096
SEGMENT_BYTES = 400e6


def block_length(counters: int) -> int:
    """A block costs an inverse, so large networks take longer ones."""
    return max(12, counters**2 // 7000)


@dataclass(frozen=True)
class Segment:
    """The changes that begin in these rows, and the long-run background there."""

    rows: range
    changes: list[Change]
    upheavals: dict[int, float]
    steady: Block


def find_changes(
    increments: Floats, weights: Floats, signatures: Sequence[Signatures], causes: Causes, reach: int
) -> Iterator[Segment]:
    """`signatures` has an entry per sample. A change's two edges lie at most `reach` samples apart."""
    for core in _segments(increments, weights, reach):
        rows = slice(max(0, core.start - 2 * reach), core.stop + 2 * reach)
        if weights[rows].any():
            found = _pursue(increments[rows].copy(), weights[rows], signatures[rows], causes, reach)
            changes = [change.shifted(rows.start) for change in found.changes if change.first + rows.start in core]
            upheavals = {time + rows.start: size for time, size in found.upheavals.items() if time + rows.start in core}
            yield Segment(core, changes, upheavals, found.steady)


def _segments(increments: Floats, weights: Floats, reach: int) -> Iterator[range]:
    samples, counters = increments.shape
    lost = np.isnan(increments).sum(axis=1) * (weights > 0)
    sample_bytes = 8 * counters**2 / block_length(counters) + 4 * np.mean(lost**2) + 40 * counters
    longest = max(8 * reach, min(LONGEST_SEGMENT, SEGMENT_BYTES / sample_bytes))
    bounds = np.linspace(0, samples, int(np.ceil(samples / longest)) + 1).astype(int)
    return (range(first, stop) for first, stop in pairwise(bounds.tolist()))


def _pursue(residual: Floats, weights: Floats, signatures: Sequence[Signatures], causes: Causes, reach: int) -> Segment:
    """Find the changes against a steady background, learn a local one from what they leave, and find them again."""
    routings = list(dict.fromkeys(signatures))
    routing = np.array([routings.index(each) for each in signatures])
    commonest = np.bincount(routing, weights).argmax()
    main, main_weights = routings[commonest], weights * (routing == commonest)
    rerouted = np.diff(routing, prepend=-1) != 0

    steady = first_steady(main, causes, standardised(residual, main_weights))
    blocks = [Block(signatures[first], steady) for first in np.flatnonzero(rerouted).tolist()]
    pursuit = Pursuit(
        Evidence(residual, weights, Background(blocks), rerouted.cumsum() - 1), causes, reach, len(weights)
    )
    pursuit.search()
    pursuit.refine(pursuit.changes)

    steady = refit_steady(main, causes, steady, standardised(residual, main_weights), LATER_STEPS)
    times = np.arange(len(weights))
    opens, blocks = rerouted | (times % block_length(main.counters) == 0), []
    for first, stop in pairwise([*np.flatnonzero(opens), len(weights)]):
        distance = (times - (first + stop - 1) / 2) / max(NEIGHBOURHOOD, (stop - first) / 2)
        near = (np.abs(distance) < 2.5) & (routing == routing[first]) & (weights > 0)
        increments, block = standardised(residual[near], weights[near]), Block(signatures[first], steady)
        for _ in range(LOCAL_STEPS):
            block = refit_local(block, causes, steady, increments, np.exp(-0.5 * distance[near] ** 2))
        blocks.append(block)
    pursuit.evidence = Evidence(residual, weights, Background(blocks), opens.cumsum() - 1)
    pursuit.refine(pursuit.changes)
    pursuit.search()
    pursuit.refine(pursuit.changes)
    pursuit.evidence.reweigh()
    return Segment(range(len(weights)), pursuit.changes, pursuit.evidence.upheavals(), Block(main, steady))
