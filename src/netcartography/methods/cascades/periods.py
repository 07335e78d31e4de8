"""Each edge's rate in each period t: the survival likelihood, with period τ weighed by forgetting^|t − τ|."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import xlogy

from netcartography.errors import InputError
from netcartography.methods.brief import Brief
from netcartography.methods.cascades.abrupt import changes_in_counts
from netcartography.methods.cascades.contacts import find_contacts
from netcartography.methods.cascades.crowd import Crowd
from netcartography.methods.cascades.external import ExternalRisk
from netcartography.methods.cascades.log import CascadeLog
from netcartography.methods.cascades.sums import sum_by
from netcartography.methods.cascades.survival import InfluenceFit
from netcartography.numerics.arrays import Floats, Ints
from netcartography.numerics.validation import require_forgetting

FORGETTINGS = (1.0, 0.99, 0.97, 0.94, 0.9, 0.8, 0.7, 0.55, 0.4, 0.25, 0.1, 0.02)
PRIOR_COUNT = 0.5  # transmissions' worth of pull towards an edge's rate over the whole log
DORMANT = 0.15  # of its rate while active, below which an edge is off
EM_STEPS = 8
EDGES_JUDGED = 3000
CHANCE_GAIN = 2.0  # in log likelihood; a shorter memory must gain more than this


@dataclass(frozen=True, eq=False, repr=False)
class InfluenceHistory(Brief):
    """`rate` and `transmissions` have a row per period and a column per edge of `fit`. A rate of 0 is no edge.

    The external and crowd arrays have a column per node. A transmission belongs to the period in which its source
    adopted, and any other adoption to that in which its cascade began. `changes` are the abrupt ones.
    """

    fit: InfluenceFit
    rate: Floats
    transmissions: Floats
    external_rate: Floats
    external_adoptions: Floats
    crowd_adoptions: Floats
    forgetting: float
    changes: Ints


def rates_by_period(
    log: CascadeLog, fit: InfluenceFit, boundaries: ArrayLike = (), forgetting: float | None = None
) -> InfluenceHistory:
    """`boundaries` are the times at which the second and later periods start. Nothing is averaged across a jump.

    By default `forgetting` is the factor with which each half of the cascades best predicts the other.
    """
    starts = np.asarray(boundaries, float)
    if starts.ndim != 1 or not np.isfinite(starts).all() or (np.diff(starts) <= 0).any():
        raise InputError("boundaries must be a list of finite times that rise.")
    require_forgetting(1.0 if forgetting is None else forgetting)
    periods, edges, events, external = len(starts) + 1, len(fit.rate), log.by_node[0], fit.external
    period, half = np.searchsorted(starts, log.time, side="right"), log.cascade % 2
    contacts = find_contacts(log, fit.source, fit.target, fit.law, fit.ties, half * periods + period, 2 * periods)
    halves = contacts.exposure.T.reshape(2, periods, edges)
    cell, exposures = period[contacts.cause] * edges + contacts.pair, halves.sum(axis=0)

    risk, began = ExternalRisk(log, external.law), period[log.offsets[:-1]]
    outside = risk.at_events(external.law, external.appeal)[events]
    outside_cell = (began[log.cascade] * log.nodes + log.node)[events]
    outside_exposures = risk.of_nodes(external.law, external.appeal, began, periods).T
    crowd = (Crowd.of(log, fit.law, fit.ties).at_events(fit.law) * fit.crowd_rates[log.node])[events]

    def attribute(rate: Floats, outside_rate: Floats) -> tuple[Floats, ...]:
        unprompted = outside * outside_rate.ravel()[outside_cell]
        shares, hazards = contacts.shares(rate.ravel(), cell, fit.law, unprompted + crowd)
        sums = (
            sum_by(outside_cell, pull / hazards * ~log.seed[events], outside_rate.size) for pull in (unprompted, crowd)
        )
        return shares, *(each.reshape(periods, log.nodes) for each in sums)

    usual = fit.rate / fit.confidence
    shares, adoptions, _ = attribute(np.tile(usual, (periods, 1)), np.tile(external.rates, (periods, 1)))
    split = sum_by(half[contacts.cause] * exposures.size + cell, shares, halves.size).reshape(halves.shape)
    counts = split.sum(axis=0)
    changes = changes_in_counts(counts, exposures)
    if forgetting is None:
        forgetting = _best_forgetting(split, halves, usual, changes)
    for _ in range(EM_STEPS):
        rate = _smoothed_rates(counts, exposures, usual, forgetting, changes)
        outside_rate = _smoothed_rates(adoptions, outside_exposures, external.rates, forgetting, changes)
        shares, adoptions, followings = attribute(rate, outside_rate)
        counts = sum_by(cell, shares, rate.size).reshape(rate.shape)
    active = (counts * rate).sum(axis=0) / np.maximum(counts.sum(axis=0), 1e-9)
    # The periods give each edge's course. Its level is the fit's, which has also learned from the other edges.
    pooled = (counts.sum(axis=0) + PRIOR_COUNT) / (exposures.sum(axis=0) + PRIOR_COUNT / usual)
    rate = np.where(rate < DORMANT * active, 0, rate * fit.rate / pooled)
    return InfluenceHistory(fit, rate, counts, outside_rate, adoptions, followings, forgetting, changes)


def _smoothed_rates(counts: Floats, exposures: Floats, usual: Floats, forgetting: float, changes: Ints) -> Floats:
    carried = np.where(np.isin(np.arange(len(counts)), changes), 0, forgetting)
    sums = np.stack([counts, exposures], axis=1).astype(float)
    past, future = sums.copy(), np.zeros_like(sums[0])
    for period in range(1, len(sums)):
        past[period] += carried[period] * past[period - 1]
    for period in range(len(sums) - 1, 0, -1):
        future = carried[period] * (future + sums[period])
        past[period - 1] += future
    return (past[:, 0] + PRIOR_COUNT) / (past[:, 1] + PRIOR_COUNT / usual)


def _best_forgetting(counts: Floats, exposures: Floats, usual: Floats, changes: Ints) -> float:
    """`counts` and `exposures` have shape (2, periods, edges)."""
    if counts.shape[1] == 1:
        return 1.0
    some = slice(None, None, len(usual) // EDGES_JUDGED + 1)
    counts, exposures = counts[..., some], exposures[..., some]
    # Each half has its own overall rate, since that of the whole log has seen the answer.
    own = (counts.sum(axis=1) + PRIOR_COUNT) / (exposures.sum(axis=1) + PRIOR_COUNT / usual[some])

    def score(forgetting: float) -> float:
        rates = np.array([_smoothed_rates(counts[h], exposures[h], own[h], forgetting, changes) for h in (1, 0)])
        return float((xlogy(counts, rates) - rates * exposures).sum())

    scores = np.array([score(forgetting) for forgetting in FORGETTINGS])
    return FORGETTINGS[np.argmax(scores >= scores.max() - CHANCE_GAIN)]
