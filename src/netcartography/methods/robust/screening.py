"""A start that outliers cannot capture: the rank, each column's noise, and a subspace fitted to ordinary rows."""

import numpy as np

from netcartography.methods.robust.outlier_step import row_norms
from netcartography.methods.robust.reweighting import COVERAGE
from netcartography.methods.robust.scales import NEGLIGIBLE, cutoff
from netcartography.methods.robust.subspace import Subspace, fit_subspace
from netcartography.numerics.arrays import Bools, Floats

STEPS = 12
SETTLED = 0.005  # the share of rows that may still change sides
GAPS_SETTLED = 0.05  # the share by which the noise may still fall as gaps are filled better
FALSE_ALARMS = 0.01
GROSS = 3.0  # times the cutoff
NOISE_RANGE = 0.2, 100.0  # of a column's noise, over the median column's


def screen(data: Floats, rank: int | None, rescale: bool) -> tuple[Subspace, Floats, Floats]:
    """A subspace of `data / noise`, the weights (0 or 1) of the rows in it, and `noise`, which is 1 unless `rescale`.

    Concentration steps refit the rows that are likeliest under the last fit, beginning with those nearest the median.
    A fit to half of the rows exposes the gross outliers, a fit to three quarters the rest.
    """
    seen = ~np.isnan(data)
    nearness = row_norms(np.where(seen, data, 0)) ** 2 / np.maximum(seen.mean(axis=1), NEGLIGIBLE)
    nearness[~seen.any(axis=1)] = np.inf
    everyone = np.ones(len(data), bool)
    model, weights = _concentrate(data, _lowest(nearness, 0.5, rank), rank, None, 0.5, everyone, steps=2)
    allowed = outlyingness(model, data, weights) <= GROSS
    model, weights = _concentrate(data, _lowest(nearness, COVERAGE, rank) * allowed, rank, model, COVERAGE, allowed)
    weights = (outlyingness(model, data, weights) <= 1).astype(float)
    model, noise = fit_subspace(data, weights, rank, model), np.ones(data.shape[1])
    for _ in range(2 * rescale):
        filled = model.fill(data / noise)
        step = column_noise(model, filled, seen * weights[:, None])
        noise = np.clip(noise * step, *NOISE_RANGE)
        model = fit_subspace(filled / step, weights, rank)
        model = fit_subspace(data / noise, weights, rank, model)
    return model, weights, noise


def column_noise(model: Subspace, filled: Floats, weights: Floats) -> Floats:
    """The error in predicting each column from the others, over the median column's.

    Scaling by spread alone magnifies the noise of the columns that hold little signal, until it passes for components.
    The plain residual would not show that, since such a column has a component to itself.
    """
    errors = model.prediction_errors(*model.project(filled))
    noise = np.sqrt(np.einsum("ij,ij,ij->j", errors, errors, weights) / np.maximum(weights.sum(axis=0), 1))
    noisy = noise > NEGLIGIBLE
    if 2 * noisy.sum() <= np.count_nonzero(np.ptp(filled[weights.any(axis=1)], axis=0) > NEGLIGIBLE):
        return np.ones(len(noise))
    return np.where(noisy, np.clip(noise / np.median(noise[noisy]), *NOISE_RANGE), 1)


def held_out_distances(model: Subspace, data: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """About what each row's distances would be, had the fit left that row out.

    A fit lies closer to its own rows than to new ones, by much when rows are few, and an outlier can capture it.
    """
    off, within = model.distances(data)
    leverage = np.minimum(weights * (1 + within**2) / weights.sum(), 0.9)
    return off / (1 - leverage), within / np.sqrt(1 - leverage)


def outlyingness(model: Subspace, data: Floats, weights: Floats) -> Floats:
    off, within = held_out_distances(model, data, weights)
    return np.maximum(off / cutoff(off, model.freedom, FALSE_ALARMS), within / cutoff(within, model.rank, FALSE_ALARMS))


def _concentrate(
    data: Floats,
    weights: Floats,
    rank: int | None,
    model: Subspace | None,
    coverage: float,
    allowed: Bools,
    steps: int = STEPS,
) -> tuple[Subspace, Floats]:
    for step in range(steps):
        earlier, model = model, fit_subspace(data, weights, rank, model)
        off, within = held_out_distances(model, data, weights)
        likeliest = _lowest(within**2 + off**2 / max(model.noise, NEGLIGIBLE**2), coverage, rank) * allowed
        steady = earlier and model.noise >= (1 - GAPS_SETTLED) * earlier.noise
        if step == steps - 1 or (steady and np.mean(likeliest != weights) <= SETTLED):
            break
        weights = likeliest
    assert model is not None
    return model, weights


def _lowest(values: Floats, share: float, rank: int | None) -> Floats:
    """Weights that keep this share of the rows, and more where the rank needs them."""
    count = min(int(share * len(values) + (1 - share) * ((rank or 1) + 2)), len(values) - 1)
    return (values <= np.partition(values, count)[count] * (1 + 1e-9)).astype(float)
