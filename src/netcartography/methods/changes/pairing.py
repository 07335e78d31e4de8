"""Given one edge of a column, weigh every place and width of the opposite edge."""

import numpy as np

from netcartography.methods.changes.change import LONGEST_REACH
from netcartography.numerics.arrays import Floats
from netcartography.numerics.compiling import compiled, subroutine

WIDTHS = np.array([1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192])
TEMPERATURE = 1.5  # the background's tails are heavier than the Gaussian likelihood allows
REVERSION = 0.3  # traffic reverts to its mean: the variance of k increments' sum is k^(1 − REVERSION), not k
HOLD_TAIL = 0.3  # a change still holds after n samples with probability (n + 1)^−HOLD_TAIL
LASTING = 0.1  # the share of changes that outlast the search
SPREAD = WIDTHS.astype(np.float64) ** REVERSION
STRIDES = np.maximum(1, WIDTHS // 3)  # a slow edge need not be tried at every sample
HOLDING = np.arange(1.0, 2 * LONGEST_REACH) ** -HOLD_TAIL
HOLD_PRIORS = np.array([np.log(HOLDING[:LONGEST_REACH] - HOLDING[step:][:LONGEST_REACH]) for step in STRIDES])


@subroutine
def width_prior(width: int) -> float:
    """A poll seldom falls exactly on a change, so two samples are common; slow edges are not."""
    return -0.3 if width == 1 else -2.3 if width == 2 else -4.0


@subroutine
def _edge(score: Floats, known: Floats, first: int, width: int, spread: float, drift: float) -> tuple[float, float]:
    """An edge's score and information, from their running sums."""
    information = (known[first + width] - known[first]) * spread / width**2
    share = 1 / (1 + information * ((width - 1) * drift) ** 2)
    return share * (score[first + width] - score[first]) * spread / width, share * information + 1e-12


@compiled
def pair_edge(
    scores: Floats, information: Floats, first: int, width: int, reach: int, fall_prior: float, drift: float
) -> tuple[float, float, float, int, int]:
    """The edge covers `width` increments from `first`. `fall_prior` is the log odds of a fall against a rise.

    The daily cycle moves the column by about `drift` a sample, which a slow edge must stand out from.

    Returns the log evidence summed over all partners, the share of it whose change has the likeliest partner's
    sign, the edge's size, and that partner's start and width. A width of zero means that there is none.
    """
    length = len(scores)
    score, known = np.zeros(length + 1), np.zeros(length + 1)
    for time in range(length):
        score[time + 1], known[time + 1] = score[time] + scores[time], known[time] + information[time]
    own_score, own_known = _edge(score, known, first, width, width**REVERSION, drift)
    alone = 0.5 * own_score**2 / own_known / TEMPERATURE
    # Side 0 looks ahead, so that the edge opens the change. Side 1 looks back, so that it closes it.
    totals, bests = np.zeros(2), np.zeros(2)
    sizes, starts, widths = np.zeros(2), np.zeros(2, np.int64), np.zeros(2, np.int64)
    for side in range(2):
        room = length - first - width if side == 0 else first
        prior = fall_prior if (own_score > 0) == (side == 1) else 0.0
        unseen = HOLDING[room] if room < reach else 0.0
        best = alone + prior + np.log(max(LASTING if side == 0 else LASTING**2, unseen))
        total, sizes[side] = 1.0, own_score / own_known
        for index in range(len(WIDTHS)):
            other = WIDTHS[index]
            stride, base = STRIDES[index], prior + width_prior(other)
            for hold in range(0, min(room, reach) - other + 1, stride):
                start = first + width + hold if side == 0 else first - hold - other
                its_score, its_known = _edge(score, known, start, other, SPREAD[index], drift)
                joint_score, joint_known = own_score - its_score, own_known + its_known
                odds = 0.5 * joint_score**2 / joint_known / TEMPERATURE + base + HOLD_PRIORS[index, hold]
                if odds < best - 7 or joint_score * own_score < 0:
                    continue
                if odds > best:
                    total, best = total * np.exp(best - odds) + 1, odds
                    sizes[side], starts[side], widths[side] = joint_score / joint_known, start, other
                else:
                    total += np.exp(odds - best)
        totals[side], bests[side] = best + np.log(total), best
    side = 0 if totals[0] >= totals[1] else 1
    excess = np.log1p(np.exp(totals[1 - side] - totals[side]))
    return totals[side] + excess + width_prior(width), np.exp(-excess), sizes[side], starts[side], widths[side]
