"""Smooth a group of counters again and again, and learn the model from what each pass leaves unexplained.

Loads here are in units of each counter's usual step. The sources are the flows, a few patterns that many flows follow
together, and one source per counter for whatever the topology does not explain.
"""

from dataclasses import dataclass

import numpy as np

from netcartography.methods.filling.rhythms import repeating_part
from netcartography.methods.filling.volatility import OVERRELAXATION, Volatility
from netcartography.methods.interpolation import complete_with_interpolation
from netcartography.numerics.arrays import Bools, Floats, Singles
from netcartography.numerics.kalman import Evidence, Smoother, weigh_rows

MEMORY_DAYS = 2  # a lost counter drifts back to its mean over this time
SPIKE_SHARE = 0.45  # of the variance of a step, at first
BUSY_POWER = 1.4
COMMON_PATTERNS = 3
PATTERN_HOURS = 2
FIRST_NOISE = 0.01
LEAST_NOISE = 1e-4
PASSES_FOR_SHAPES = 3
FEW_READINGS = 5
QUICK_PASSES = 2
QUICK_TRUST = 0.7  # the power to which the bursts that they find are believed


@dataclass(frozen=True, eq=False)
class Posterior:
    mean: Floats
    variance: Floats
    noise: Floats


def learn_and_smooth(
    loads: Floats, held_out: Bools, flows: Floats | None, flow_variance: Floats | None, per_day: float, passes: int
) -> Posterior:
    """Only the last pass sees the `held_out` readings. At those, the result is that of the pass before.

    `flows` has a column per flow, and `flow_variance` is a first guess at the variance of its steps.
    """
    training = np.where(held_out, np.nan, loads)
    decay = float(np.exp(-1 / (MEMORY_DAYS * per_day)))
    estimate = complete_with_interpolation(training)
    if flows is None or flow_variance is None:
        estimate = _smooth_without_flows(training, estimate, decay)
        flows, flow_variance, own_variance = _principal_steps(estimate)
        # A counter with few readings looks still, though nothing shows that it is.
        own_variance += 1.5 / (1 + (np.count_nonzero(~np.isnan(training), axis=0) / FEW_READINGS) ** 2)
    else:
        estimate, misfit = _nearest_consistent(estimate, flows, (~np.isnan(training)).mean(axis=0))
        own_variance = 1e-5 + (1 - decay**2) * misfit
    patterns, pattern_variance = _common_patterns(estimate, per_day)
    shapes = np.hstack([flows, patterns, np.eye(len(flows))])
    variance = np.concatenate([flow_variance, pattern_variance, own_variance])
    rhythm = repeating_part(np.diff(estimate, axis=0, prepend=estimate[:1]), per_day)
    changes = np.diff(training, axis=0, prepend=np.nan) - rhythm
    steps, spikes, noise_share = _first_volatilities(changes, estimate, shapes, variance, per_day)

    smooth = Smoother(shapes, decay, len(loads))
    for passes_left in range(passes - 1, -1, -1):
        baseline = np.cumsum(rhythm, axis=0)
        baseline += (estimate - baseline).mean(axis=0)
        noise = noise_share * (estimate**2 + 1)
        steps.now[0] = steps.usual / (1 - decay**2)
        data = (training if passes_left else loads) - baseline
        fit = smooth(
            data, steps.now, spikes.now, noise, with_variance=passes_left < 2, with_information=passes_left > 0
        )
        if not passes_left:
            break
        estimate, uncertainty = baseline + fit.mean, fit.variance
        # Scores times the variances without bursts, so that one large burst does not pass for a rhythm.
        moves = (steps.hourly * fit.steps.score)[1:] @ shapes.T
        moves += np.diff((spikes.hourly * fit.spikes.score) @ shapes.T, axis=0)
        rhythm[1:] += moves
        rhythm = repeating_part(rhythm, per_day)
        noise_share = _revised_noise(noise_share, noise, fit.noise)
        of_steps, of_spikes = steps.weigh(fit.steps), spikes.weigh(fit.spikes)
        busy = _busyness(estimate, shapes)
        steps = steps.revised(of_steps, of_spikes, busy, per_day)
        spikes = spikes.revised(of_spikes, of_steps, busy, per_day)
    mean = np.where(held_out, estimate, baseline + fit.mean)
    # Held-out errors will set the width of the ranges, so the variances must be on the scale of that earlier pass.
    lost = np.isnan(loads)
    drift = np.median((uncertainty[lost] + 1e-12) / (fit.variance[lost] + 1e-12))
    return Posterior(mean, np.where(held_out, uncertainty, drift * fit.variance), noise)


def _first_volatilities(
    changes: Floats, loads: Floats, shapes: Floats, variance: Floats, per_day: float
) -> tuple[Volatility, Volatility, float]:
    """Of steps, spikes and noise, from each change between two readings on its own: far cheaper than smoothing."""
    both, busy = Volatility.steady(variance, len(loads)), _busyness(loads, shapes)
    noise_share, own = FIRST_NOISE**2, np.s_[:, -len(shapes) :]
    for _ in range(QUICK_PASSES):
        noise = 2 * noise_share * (loads**2 + 1)
        evidence = weigh_rows(changes, shapes, both.now, noise)
        # A counter's own source looks just like its noise.
        noise_share = _revised_noise(noise_share, noise, Evidence(evidence.score[own], evidence.information[own]))
        weighed = both.weigh(evidence)
        both = both.revised(weighed, weighed, busy, per_day)
    now: Singles = both.hourly * (both.now / both.hourly) ** QUICK_TRUST
    there_and_back: Singles = np.sqrt(now * np.vstack([now[1:], now[-1:]]))
    steps, spikes = (
        Volatility(share * both.usual, share * both.hourly, share * each)
        for share, each in ((1 - SPIKE_SHARE, now), (SPIKE_SHARE / 2, there_and_back))
    )
    return steps, spikes, noise_share


def _nearest_consistent(loads: Floats, flows: Floats, share_seen: Floats) -> tuple[Floats, Floats]:
    """The nearest loads that some flows could cause, and how far each counter typically is from them, squared."""
    weight = np.sqrt(share_seen)
    weighted = flows * weight[:, None]
    values, vectors = np.linalg.eigh(weighted @ weighted.T)
    laws = vectors[:, values < 1e-11 * values[-1]]
    misfit = (loads * weight) @ laws @ laws.T
    return loads - misfit / weight, np.median(misfit**2, axis=0)


def _common_patterns(loads: Floats, per_day: float) -> tuple[Floats, Floats]:
    """The leading directions of change over a few hours, and the variance of a step along each."""
    lag = int(np.clip(PATTERN_HOURS * per_day / 24, 1, max(len(loads) // 4, 1)))
    changes = loads[lag:] - loads[:-lag]
    values, vectors = np.linalg.eigh(changes.T @ changes / (len(changes) * lag))
    return vectors[:, -COMMON_PATTERNS:], values[-COMMON_PATTERNS:] / 2


def _principal_steps(loads: Floats) -> tuple[Floats, Floats, Floats]:
    """With no topology, the eigenvectors of the steps stand in for flows. A short history trusts them less."""
    steps = np.diff(loads, axis=0)
    steps /= np.sqrt(1 + (steps**2).mean(axis=1, keepdims=True) / 10)
    covariance = steps.T @ steps / len(steps)
    doubt = len(covariance) / (len(covariance) + 4 * len(steps))
    values, vectors = np.linalg.eigh(covariance)
    return vectors, (1 - doubt) * np.maximum(values, 0), doubt * (np.diag(covariance) + 0.1)


def _smooth_without_flows(loads: Floats, estimate: Floats, decay: float) -> Floats:
    """Interpolation hides the sums that hold between counters. Each pass restores them a little more."""
    for _ in range(PASSES_FOR_SHAPES):
        vectors, values, own = _principal_steps(estimate)
        variance = np.tile(np.concatenate([values, own]), (len(loads), 1))
        steps, mean = variance * (1 - SPIKE_SHARE), estimate.mean(axis=0)
        steps[0] /= 1 - decay**2
        shapes = np.hstack([vectors, np.eye(len(vectors))])
        spikes, noise = variance * SPIKE_SHARE / 2, np.zeros_like(loads)
        smooth = Smoother(shapes, decay, len(loads))
        estimate = mean + smooth(loads - mean, steps, spikes, noise, with_variance=False, with_information=False).mean
    return estimate


def _busyness(loads: Floats, shapes: Floats) -> Singles:
    """Variance grows with traffic. A source's traffic shows best on the counters where it counts for most."""
    loads, weights = np.maximum(loads, 0) + 1, shapes**4
    return (loads / loads.mean(axis=0)).astype(np.float32) ** BUSY_POWER @ (weights / weights.sum(axis=0)).astype(
        np.float32
    )


def _revised_noise(share: float, noise: Floats, evidence: Evidence) -> float:
    """The median over counters, so that a few that fit no law are left to their own sources."""
    leverage = (noise * evidence.information).sum(axis=0) + 1e-3
    ratio = ((noise * evidence.score**2).sum(axis=0) + 1e-3) / leverage
    change = float(np.quantile(ratio, 0.5, weights=leverage, method="inverted_cdf"))
    return max(share * change**OVERRELAXATION, LEAST_NOISE**2)
