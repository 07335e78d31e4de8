"""Learn each cause's variance from the covariance of the counters' increments.

With variances v the increments have covariance D diag(v) Dᵀ, whose inverse is P. A column d then has the score
dᵀPe, of variance dᵀPd. Each step scales v by the ratio of the scores' observed and expected energy (MacKay's
update), under an inverse-gamma prior.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import qr

from netcartography.methods.changes.causes import Causes, Signatures
from netcartography.methods.changes.gaps import completed
from netcartography.numerics.arrays import Floats
from netcartography.numerics.sparse_products import inverse_covariance, quadratic_diagonal

DAMPING = 0.75  # exponent on each step; correlated columns would overshoot together
STEADY_PRIOR = 1.0  # the priors' weights, in samples
LOCAL_PRIOR = 3.0
STARTING_VARIANCE = 0.01
FIRST_STEPS, STEPS_PER_DRAW = 20, 3
NEIGHBOURHOOD = 24  # samples; the standard deviation of the window for local variances
WILD = 12.0  # increments beyond this many typical ones do not teach the first estimate


@dataclass(frozen=True, eq=False)
class Block:
    """The routing and the background variances that hold for some consecutive samples."""

    signatures: Signatures
    variances: Floats

    @cached_property
    def precision(self) -> Floats:
        return inverse_covariance(self.signatures.columns, self.variances)

    @cached_property
    def information(self) -> Floats:
        return np.maximum(quadratic_diagonal(self.signatures.columns, self.precision), 0)

    def gauge(self, column: int) -> Floats:
        """The weights on the counters that measure this cause with the least variance, and no bias."""
        rows, shares = self.signatures.column(column)
        response = shares @ self.precision[rows]
        return response / (response[rows] @ shares + 1e-30)


def _tamed(increments: Floats) -> Floats:
    """Shrink the samples in which some counter jumped wildly, keeping their direction."""
    sizes = np.nan_to_num(np.abs(increments))
    typical = np.quantile(sizes, 0.9, axis=0)
    worst = (sizes / (typical + typical.mean() + 1e-9)).max(axis=1, keepdims=True)
    return increments * (WILD / np.maximum(worst, WILD))


def _energies(
    signatures: Signatures, variances: Floats, precision: Floats, rows: Floats, samples: float
) -> tuple[Floats, Floats]:
    """The observed and expected energy of each column's score, times its variance."""
    scores = rows @ precision
    observed = quadratic_diagonal(signatures.columns, scores.T @ scores, len(variances))
    expected = samples * quadratic_diagonal(signatures.columns, precision, len(variances))
    return variances * np.maximum(observed, 0), variances * np.maximum(expected, 0)


def _step(variances: Floats, observed: Floats, expected: Floats, prior: Floats, strength: float) -> Floats:
    ratio = (observed + strength * prior / variances) / (expected + strength)
    return variances * np.clip(ratio, 1e-3, 1e3) ** DAMPING


def refit_steady(signatures: Signatures, causes: Causes, variances: Floats, increments: Floats, steps: int) -> Floats:
    """The long-run variances. Each family's prior scale follows its well-determined members."""
    for step in range(steps):
        precision = inverse_covariance(signatures.columns, variances)
        if step == 0 or (step % STEPS_PER_DRAW == 0 and np.isnan(increments).any()):
            rows = completed(increments, precision)
            if steps > 1 and len(rows) > signatures.counters:
                rows = qr(rows, mode="r")[0][: signatures.counters]  # the same scatter in fewer rows
        observed, expected = _energies(signatures, variances, precision, rows, len(increments))
        say = expected**2 + 1e-30
        scale = np.bincount(causes.family, say * np.log(variances / causes.shape)) / np.bincount(causes.family, say)
        prior = causes.shape * np.exp(scale[causes.family])
        variances = np.maximum(_step(variances, observed, expected, prior, STEADY_PRIOR), causes.floor)
    return variances


def first_steady(signatures: Signatures, causes: Causes, increments: Floats) -> Floats:
    """Long-run variances from increments that still hold their changes."""
    start = STARTING_VARIANCE * causes.shape + causes.floor
    return refit_steady(signatures, causes, start, _tamed(increments), FIRST_STEPS)


def refit_local(block: Block, causes: Causes, steady: Floats, increments: Floats, nearness: Floats) -> Block:
    """One step for the variances around one time, from increments weighted by their nearness to it."""
    rows = completed(increments, block.precision) * np.sqrt(nearness)[:, None]
    observed, expected = _energies(block.signatures, block.variances, block.precision, rows, nearness.sum())
    variances = _step(block.variances, observed, expected, steady, LOCAL_PRIOR)
    return Block(block.signatures, np.maximum(variances, causes.floor))
