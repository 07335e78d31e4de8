"""Where routers' books are off for hours, the mistake in the counters or the topology that would explain it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from netcartography.network.balance import Balance, Edit, median_seen
from netcartography.network.topology import Topology
from netcartography.numerics.arrays import Floats, Ints

FACTORS = (8.0, 1 / 8, 1e3, 1e-3)
SAMPLES_TRIED = 150
PASSES = 3
EVENS_OUT = 12  # samples
PLAIN_FIT = 0.25  # a misfit below this is as good as none
VAGUENESS = 0.7  # what an explanation loses, in log misfit, for fitting any excess that two routers share

Kind = Literal["scaled", "swapped", "exchanged", "misreads", "missing_link", "unbalanced"]


@dataclass(frozen=True)
class Mistake:
    """`counters` and the `others` that they were exchanged with are column numbers. `rows` are the first and last.

    `factor` is what scaled counters read, over the truth. `excess` is how much more enters `routers[0]` than leaves.
    """

    kind: Kind
    routers: tuple[int, ...]
    counters: tuple[int, ...] = ()
    others: tuple[int, ...] = ()
    factor: float = 1.0
    rows: tuple[int, int] = (0, 0)
    excess: float = 0.0


_Guess = tuple[float, Mistake, Edit | None]


def opposites(topology: Topology, counters: Sequence[str]) -> dict[int, int]:
    """The column that counts each column's other direction."""
    links, size = len(topology.links), len(topology.nodes)
    back = {one: other for pair in topology.circuits for one, other in zip(pair, pair[::-1], strict=True)}
    back |= {links + side: links + (side + size) % (2 * size) for side in range(2 * size)}
    columns = {frozenset(topology.counters[counter]): column for column, counter in enumerate(counters)}
    found = {column: columns.get(frozenset(map(back.__getitem__, elements))) for elements, column in columns.items()}
    return {column: other for column, other in found.items() if other is not None and other != column}


def find_mistakes(balance: Balance, opposite: dict[int, int]) -> list[Mistake]:
    """Each mistake is mended in `balance` once it is found, so that another at the same router can show."""
    faulty = {router: balance.faulty_rows(router) for router in np.flatnonzero(balance.whole).tolist()}
    faulty = {router: rows for router, rows in faulty.items() if len(rows)}
    found: list[Mistake] = []
    for _ in range(PASSES):
        known = len(found)
        # A small router has few suspects, and shows a mistake most clearly.
        for router in sorted(faulty, key=lambda router: np.count_nonzero(balance.signs[router])):
            if router not in faulty:
                continue
            rows = faulty[router][:: len(faulty[router]) // SAMPLES_TRIED + 1]
            guesses = [*_edits(balance, router, rows, faulty, opposite), *_shared(balance, router, rows, faulty)]
            if not guesses:
                continue
            _, mistake, edit = max(guesses, key=lambda guess: guess[0])
            mistake = _dated(mistake, balance, faulty[router])
            if edit:
                mistake = replace(mistake, rows=tuple(np.flatnonzero(balance.apply(edit))[[0, -1]].tolist()))
                left = {
                    other: balance.faulty_rows(other) for other in balance.routers_of(edit.columns) if other in faulty
                }
            else:
                left = {other: np.setdiff1d(faulty[other], faulty[router]) for other in mistake.routers}
            faulty = {other: rows for other, rows in (faulty | left).items() if len(rows)}
            found.append(mistake)
        if len(found) == known:
            break
    lasting = {router: rows for router, rows in faulty.items() if not _is_skew(balance, router, rows)}
    return found + [_dated(Mistake("unbalanced", (router,)), balance, rows) for router, rows in lasting.items()]


def _is_skew(balance: Balance, router: int, rows: Ints) -> bool:
    """While traffic is bursty, counters that are polled at different moments disagree to and fro, and even out."""
    excess = np.nan_to_num(balance.books([router], rows).excess)
    over_a_while = np.add.reduceat(excess, np.arange(0, len(excess), EVENS_OUT))
    return bool(np.abs(over_a_while).sum() < np.abs(excess).sum() / 2)


def _dated(mistake: Mistake, balance: Balance, rows: Ints) -> Mistake:
    excess = balance.books(mistake.routers[:1], rows).excess
    size = np.copysign(median_seen(np.abs(excess)), median_seen(excess))
    return replace(mistake, rows=(int(rows[0]), int(rows[-1])), excess=float(size))


def _gain(before: float, after: float) -> float:
    return float(np.nan_to_num(np.log(np.maximum(before, PLAIN_FIT) / np.maximum(after, PLAIN_FIT))))


def _edits(
    balance: Balance, router: int, rows: Ints, faulty: dict[int, Ints], opposite: dict[int, int]
) -> Iterator[_Guess]:
    """The edits that balance this router and unbalance no other."""
    was = balance.books([router], rows)
    for mistake, edit in _likely_edits(balance, router, rows, faulty, opposite):
        now = balance.books([router], rows, edit)
        if not (now.misfit() <= 1 and now.typical_excess < was.typical_excess / 2):
            continue
        fits = {
            other: [balance.books([other], rows, tried).misfit() for tried in (None, edit)]
            for other in balance.routers_of(edit.columns)
        }
        gain = sum(_gain(*fit) for fit in fits.values())
        if gain > 0 and not any(after > 1 and other not in faulty for other, (_, after) in fits.items()):
            yield gain - 0.1 * len(edit.columns), mistake, edit


def _likely_edits(
    balance: Balance, router: int, rows: Ints, faulty: dict[int, Ints], opposite: dict[int, int]
) -> list[tuple[Mistake, Edit]]:
    """Try every edit of one counter, or of both directions, on this router alone. Keep the best few."""
    excess, signs = balance.books([router], rows).excess, balance.signs[router]
    values = balance.loads.at(rows[~np.isnan(excess)], range(len(signs)))[0].T
    excess = excess[~np.isnan(excess)]
    elsewhere = np.flatnonzero(balance.signs[list(faulty)].any(axis=0) & (signs == 0))
    paired = np.array([column for column in elsewhere if column in opposite], np.int64)
    backs = np.array([opposite[column] for column in paired], np.int64)
    tried: list[tuple[float, Mistake, Edit]] = []

    def leftover(change: np.ndarray) -> np.ndarray:
        return np.median(np.nan_to_num(np.abs(excess + change), nan=np.inf), axis=-1)

    for column in np.flatnonzero(signs).tolist() if len(excess) else ():
        choices: list[tuple[tuple[int, ...], Floats, list[Ints], Floats]]
        choices = [((column,), signs[column] * values[column], [elsewhere], signs[column] * values[elsewhere])]
        if signs[column] < 0 and column in opposite and signs[back := opposite[column]]:
            net = values[back] - values[column]
            choices.append(((column, back), net, [paired, backs], values[backs] - values[paired]))
            swap = Edit((column, back), (back, column))
            tried.append((float(leftover(-2 * net)), Mistake("swapped", (router,), swap.columns), swap))
        for own, share, rivals, their_shares in choices:
            for factor in FACTORS:
                mistake = Mistake("scaled", (router,), own, factor=factor)
                tried.append((float(leftover((1 / factor - 1) * share)), mistake, Edit(own, own, 1 / factor)))
            if len(their_shares):
                left = leftover(their_shares - share)
                other = tuple(int(side[left.argmin()]) for side in rivals)
                tried.append((left.min(), Mistake("exchanged", (router,), own, other), Edit(own + other, other + own)))
    return [(mistake, edit) for _, mistake, edit in sorted(tried, key=lambda each: each[0])[:6]]


def _shared(balance: Balance, router: int, rows: Ints, faulty: dict[int, Ints]) -> Iterator[_Guess]:
    """Another router that lacks just what this one has too much of: the fault lies between them."""
    own = balance.books([router], rows)
    for other in faulty.keys() - {router}:
        theirs = balance.books([other], rows)
        if not median_seen(np.abs(own.excess + theirs.excess)) < min(own.typical_excess, theirs.typical_excess) / 2:
            continue
        if not (joint := balance.books([router, other], rows).misfit()) <= 1:
            continue
        gain = _gain(own.misfit(), joint) + _gain(theirs.misfit(), joint) - VAGUENESS
        between = np.flatnonzero(balance.signs[router] * balance.signs[other]).tolist()
        # The wrong counter's own ups and downs show in the excess.
        moves = np.sign(np.diff(balance.loads.at(rows, between)[0].T)) * np.sign(np.diff(own.excess))
        likeness = np.nansum(moves, axis=1) * balance.signs[router, between]
        between = [between[place] for place in np.argsort(-likeness, kind="stable")]
        yield gain, Mistake("misreads" if between else "missing_link", (router, other), tuple(between)), None
