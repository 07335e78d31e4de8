"""Each link's usual delay, from the median of each path's probes.

The probes seldom fix every link. What they leave open follows a prior that is learned from the rest: delay may grow
with the IGP weight, and the two directions of a circuit may be alike.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.linalg import inv
from scipy.optimize import nnls

from netcartography.methods.delays.probe_log import group_medians
from netcartography.methods.delays.routes import Routes
from netcartography.numerics.arrays import Floats

ROUNDS = 4
FINEST = 1e-3  # of the usual delay; no probe is trusted to be more exact


@dataclass(frozen=True, eq=False)
class Resting:
    """`spread` is the robust standard deviation of a probe about its path's usual delay, and `finest` its floor."""

    delay: Floats
    covariance: Floats
    spread: float
    finest: float


def robust_spread(errors: Floats) -> float:
    """The standard deviation of normal errors with this median size."""
    return 1.4826 * float(np.median(np.abs(errors)))


def resting_delays(probed: sparse.csr_array, delays: Floats, routes: Routes) -> Resting:
    """`probed` holds the links that each of the probes crossed."""
    links, reverse = routes.links, routes.reverse
    _, first, group = np.unique(probed @ np.sqrt(2 + np.arange(links)), return_index=True, return_inverse=True)
    paths, medians, counts = probed[first], group_medians(group, delays, len(first)), np.bincount(group)
    finest = FINEST * (float(np.median(np.abs(delays))) or 1.0)
    trends = np.column_stack([np.ones(links), routes.cost / routes.cost.mean()])
    hops = np.maximum(paths.sum(axis=1), 1e-9)
    guess = max(float(np.median(medians / hops)), finest) ** 2
    # Variances of the mean of a circuit's directions, of half their difference, and of a path's median.
    alike, unlike, misfit = guess, guess / 4, guess / 10
    weights, mean = np.ones(len(medians)), np.full(links, np.sqrt(guess))
    for _ in range(ROUNDS):
        weights /= 1 + ((medians - paths @ mean) / hops) ** 2 / (100 * guess)
        roots = np.sqrt(weights / hops)
        prior = trends @ nnls(paths @ trends * roots[:, None], medians * roots)[0]
        weighted = paths.T @ sparse.diags_array(weights / misfit)
        precision = (weighted @ paths).toarray()
        precision[np.arange(links), np.arange(links)] += (1 / alike + 1 / unlike) / 2
        precision[np.arange(links), reverse] += (1 / alike - 1 / unlike) / 2
        covariance = inv(precision, overwrite_a=True, assume_a="pos")
        apart = covariance @ (weighted @ (medians - paths @ prior))
        mean, own, mutual = prior + apart, covariance.trace(), covariance[np.arange(links), reverse].sum()
        single = np.count_nonzero(reverse == np.arange(links))
        known = [
            max((links + sign * single - (own + sign * mutual) / variance) / 2, 0)
            for sign, variance in ((1, alike), (-1, unlike))
        ]
        alike = (((apart + apart[reverse]) ** 2).sum() / 4 + guess) / (known[0] + 2)
        unlike = (((apart - apart[reverse]) ** 2).sum() / 4 + guess / 20) / (known[1] + 1)
        errors, spare = medians - paths @ mean, max(len(medians) - sum(known), 0)
        squares = len(errors) * robust_spread(errors) ** 2
        misfit = max((squares + misfit / 10) / (spare + 1), finest**2)
        weights = 1 / (1 + errors**2 / (9 * misfit))
    # A path's only probe lies on its median, so the errors are widened by what the fit has used up.
    freedom = np.sqrt(len(delays) / max(len(delays) - sum(known), 1))
    spread = robust_spread(delays - probed @ mean) * freedom
    if counts.sum() < sum(known) + 5:
        spread = max(spread, np.sqrt(guess) / 5)
    return Resting(mean, np.ascontiguousarray(covariance + covariance.T) / 2, max(float(spread), finest), finest)
