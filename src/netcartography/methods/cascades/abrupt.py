"""The periods in which a graph changed abruptly: by more than chance, and by far more than it usually drifts."""

import numpy as np
from scipy.special import chdtrc, ndtri

from netcartography.numerics.arrays import Floats, Ints

WIDTHS = (1, 2, 4, 8, 16)  # periods compared on each side of a boundary
FALSE_ALARM = 1e-4  # for a whole log, at each width
TIMES_USUAL, DEVIATIONS = 3, 4
LEAP = 7.5  # times the median step, which is five standard deviations


def changes_in_counts(counts: Floats, exposures: Floats) -> Ints:
    """The first periods after each jump, from transmissions and exposures of shape (periods, edges)."""
    periods, found = len(counts), list[int]()
    counted, exposed = [
        np.concatenate([np.zeros_like(each[:1]), np.cumsum(each, axis=0)]) for each in (counts, exposures)
    ]
    boundaries = np.arange(1, periods)
    for width in WIDTHS if periods > 1 else ():
        excess, size, chance = np.transpose([_contrast(counted, exposed, at, width) for at in range(1, periods)])
        for at in boundaries[chance < FALSE_ALARM / periods]:
            apart = np.abs(boundaries - at)
            others = size[(apart >= width) & np.isfinite(size)]
            alone = excess[at - 1] >= excess[apart <= width].max() and all(abs(at - old) > width for old in found)
            if alone and (_stands_out(size[at - 1], others) if len(others) > 1 else width == 1):
                found.append(int(at))
    return np.array(sorted(found), np.int64)


def changes_in_errors(errors: Floats) -> Ints:
    """The periods whose error, as predicted from the period before, leaps. NaN is a period with no prediction."""
    known = np.flatnonzero(errors > 0)
    leaps = np.diff(np.log(errors[known]))
    if len(leaps) < 5:
        return known[:0]
    return known[1:][leaps > LEAP * np.median(np.abs(leaps))]


def _stands_out(size: float, others: Floats) -> bool:
    usual = np.median(others)
    return size > max(TIMES_USUAL * usual, usual + DEVIATIONS * np.median(np.abs(others - usual)) / ndtri(0.75))


def _contrast(counts: Floats, exposures: Floats, at: int, width: int) -> tuple[float, float, float]:
    """Pearson's statistic for equal rates on both sides: its excess, that per transmission, and its p-value."""
    first, stop = max(at - width, 0), min(at + width, len(counts) - 1)
    total, exposed = counts[stop] - counts[first], exposures[stop] - exposures[first]
    share = np.divide(exposures[at] - exposures[first], exposed, out=np.zeros_like(total), where=exposed > 0)
    variance = total * share * (1 - share)
    # With less variance than this, one transmission would pass for a jump.
    used = variance >= 0.4
    if not used.any():
        return 0.0, np.nan, 1.0
    statistic = ((counts[at] - counts[first] - total * share)[used] ** 2 / variance[used]).sum()
    excess = statistic - used.sum()
    return excess, excess / variance[used].sum(), chdtrc(used.sum(), statistic)
