"""Semi-supervised dictionary learning for link loads (Forero, Rajawat and Giannakis)."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from netcartography.errors import InputError
from netcartography.methods.completion import root_mean_square
from netcartography.methods.dictionary_model import LinkDictionary
from netcartography.methods.dictionary_training import DictionaryFit, Regime, starting_atoms, train
from netcartography.methods.link_graph import LaplacianKind, link_laplacian
from netcartography.numerics.arrays import Floats
from netcartography.numerics.validation import (
    RoutingLike,
    checked_training_data,
    require_count,
    require_non_negative,
    require_positive,
)

MOST_DEFAULT_ATOMS = 128  # training holds links × atoms² numbers
SPARSE_WEIGHTS = (1.0, 0.3, 0.1, 0.03, 0.01, 0.003)
SMOOTHNESS_WEIGHTS = (1e-5, 1e-4, 1e-3, 1e-2, 1e-1)  # before division by the Laplacian's mean diagonal
FOLDS, HIDDEN_SHARE, TRIAL_SAMPLES, TRIAL_ITERATIONS = 2, 0.1, 600, 8


def learn_dictionary(
    data: ArrayLike,
    routing: RoutingLike | Sequence[RoutingLike] | None = None,
    *,
    atoms: int | None = None,
    sparse_weight: float | None = None,
    smoothness_weight: float | None = None,
    laplacian: LaplacianKind = "plain",
    routing_index: ArrayLike | None = None,
    scale: float | None = None,
    tolerance: float = 1e-4,
    max_iterations: int = 300,
    seed: int = 0,
) -> DictionaryFit:
    """Minimise Σₜ ‖yₜ − SₜBwₜ‖² + λw‖wₜ‖₁ + λg·wₜᵀBᵀLₜBwₜ over the codes wₜ and the atoms B, each of length at most 1.

    yₜ is what was measured of sample t, divided by `scale`: by default the data's root mean square, so that the
    weights have no unit. Sₜ picks the measured links, and Lₜ is the Laplacian of RRᵀ, or zero with no routing.
    λw is `sparse_weight` and λg is `smoothness_weight`; one that is not given is cross-validated.

    Where the routing changes, give a list of matrices, and in `routing_index` the number of each sample's matrix.
    The model keeps the last sample's Laplacian.
    """
    samples = checked_training_data(data)
    require_count(atoms=atoms, max_iterations=max_iterations)
    require_positive(sparse_weight=sparse_weight, scale=scale, tolerance=tolerance)
    require_non_negative(smoothness_weight=smoothness_weight)
    regimes = _regimes(routing, routing_index, samples.shape, laplacian)
    latest = next(regime.laplacian for regime in regimes if regime.samples[-1])
    count = atoms or min(2 * samples.shape[1], MOST_DEFAULT_ATOMS, max(1, len(samples) // 4))
    model = LinkDictionary(
        starting_atoms(samples, latest, count, seed),
        latest,
        sparse_weight or np.nan,
        np.nan if smoothness_weight is None else smoothness_weight,
        scale or root_mean_square(samples),
        ~np.isnan(samples).all(axis=0),
        laplacian,
    )
    fit = train(_cross_validated(model, samples, regimes, seed), samples, regimes, tolerance, max_iterations)
    fit.convergence.warn_unless_converged("Dictionary learning")
    return fit


def complete_with_dictionary(data: ArrayLike, routing: RoutingLike | None = None) -> Floats:
    """Learn a dictionary from the data itself, and fill its gaps from that."""
    samples = checked_training_data(data)
    if not np.isnan(samples).any():
        return samples.copy()
    return learn_dictionary(samples, routing, tolerance=1e-3).model.complete(samples)


def _regimes(
    routing: Any, routing_index: ArrayLike | None, shape: tuple[int, ...], kind: LaplacianKind
) -> list[Regime]:
    samples, links = shape
    if routing_index is None:
        return [Regime(np.ones(samples, bool), link_laplacian(routing, links, kind))]
    index = np.asarray(routing_index)
    if not isinstance(routing, Sequence) or index.shape != (samples,) or not np.isin(index, range(len(routing))).all():
        raise InputError(f"routing must be a list, and routing_index a position in it for each of {samples} samples.")
    return [Regime(index == number, link_laplacian(routing[int(number)], links, kind)) for number in np.unique(index)]


def _cross_validated(model: LinkDictionary, data: Floats, regimes: list[Regime], seed: int) -> LinkDictionary:
    """Choose the weights that are NaN, by walking their grid downhill in the error on hidden measurements."""
    degree = np.diag(model.laplacian).mean()
    sparse_grid = SPARSE_WEIGHTS if np.isnan(model.sparse_weight) else (model.sparse_weight,)
    smooth_grid = [model.smoothness_weight]
    if np.isnan(model.smoothness_weight):
        smooth_grid = [weight / degree for weight in SMOOTHNESS_WEIGHTS] if degree else [0.0]
    random = np.random.default_rng(seed)
    chosen = random.permutation(len(data))[: max(TRIAL_SAMPLES, 4 * len(model.atoms))]
    trial = data[chosen]
    trial_regimes = [replace(each, samples=each.samples[chosen]) for each in regimes if each.samples[chosen].any()]
    lots = random.random(trial.shape) // HIDDEN_SHARE

    def at(place: tuple[int, int]) -> LinkDictionary:
        return replace(model, sparse_weight=sparse_grid[place[0]], smoothness_weight=smooth_grid[place[1]])

    @cache
    def error(place: tuple[int, int]) -> float:
        total = 0.0
        for fold in range(FOLDS):
            shown = np.where(lots == fold, np.nan, trial)
            # The starting atoms are samples, so they must not be drawn from what is hidden.
            start = replace(at(place), atoms=starting_atoms(shown, model.laplacian, len(model.atoms), seed))
            fit = train(start, shown, trial_regimes, 1e-3, TRIAL_ITERATIONS)
            total += np.nansum(np.abs(fit.codes @ fit.model.atoms * model.scale - trial)[lots == fold])
        return total

    place = (len(sparse_grid) // 2, (len(smooth_grid) - 1) // 3)
    while len(sparse_grid) * len(smooth_grid) > 1:
        near = [(place[0] + i, place[1] + j) for i, j in ((0, 0), (1, 0), (-1, 0), (0, 1), (0, -1))]
        best = min((p for p in near if 0 <= p[0] < len(sparse_grid) and 0 <= p[1] < len(smooth_grid)), key=error)
        if best == place:
            break
        place = best
    return at(place)
