"""Cross-validation of a dictionary's size and weights."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from netcartography.methods.dictionary.model import LinkDictionary
from netcartography.methods.dictionary.training import Regime, train
from netcartography.numerics.arrays import Floats

# Each grid comes with the position at which the search starts.
ATOMS = (2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128), 6
SPARSE_WEIGHTS = (1.0, 0.3, 0.1, 0.03, 0.01, 0.003, 0.001), 4
SMOOTHNESS_WEIGHTS = (1e-5, 1e-4, 1e-3, 1e-2, 1e-1), 1  # before division by the Laplacian's mean diagonal
FOLDS, HIDDEN_SHARE = 2, 0.1
TRIAL_SAMPLES, TRIAL_TOLERANCE, TRIAL_ITERATIONS = 600, 3e-3, 20


class Settings(NamedTuple):
    atoms: int
    sparse_weight: float
    smoothness_weight: float


def cross_validate(
    untrained: Callable[[Floats, Settings], LinkDictionary],
    data: Floats,
    regimes: Sequence[Regime],
    atoms: int | None,
    sparse_weight: float | None,
    smoothness_weight: float | None,
    seed: int,
) -> Settings:
    """Choose the settings that are None, by walking their grids downhill in the absolute error on hidden values.

    The size matters as much as the weights: given many gaps, a large dictionary learns atoms that are shaped like
    the gaps, and fills them with too little.
    """
    degree = max(np.diag(regime.laplacian).mean() for regime in regimes)
    smoothness = (np.divide(SMOOTHNESS_WEIGHTS[0], degree).tolist(), SMOOTHNESS_WEIGHTS[1]) if degree else ([0.0], 0)
    choices = zip((atoms, sparse_weight, smoothness_weight), (ATOMS, SPARSE_WEIGHTS, smoothness), strict=True)
    grids, place = zip(*(default if given is None else ([given], 0) for given, default in choices), strict=True)

    random = np.random.default_rng(seed)
    chosen = random.permutation(len(data))[:TRIAL_SAMPLES]
    trial = data[chosen]
    trial_regimes = [replace(each, samples=each.samples[chosen]) for each in regimes if each.samples[chosen].any()]
    lots = random.random(trial.shape) // HIDDEN_SHARE

    def at(place: tuple[int, ...]) -> Settings:
        return Settings(*(grid[position] for grid, position in zip(grids, place, strict=True)))

    @cache
    def error(place: tuple[int, ...]) -> float:
        total = 0.0
        for fold in range(FOLDS):
            shown = np.where(lots == fold, np.nan, trial)
            fit = train(untrained(shown, at(place)), shown, trial_regimes, TRIAL_TOLERANCE, TRIAL_ITERATIONS)
            total += np.nansum(np.abs(fit.codes @ fit.model.atoms * fit.model.scale - trial)[lots == fold])
        return total

    settled = None
    while place != settled:
        settled = place
        for axis, grid in enumerate(grids):
            for step in (1, -1):
                while 0 <= place[axis] + step < len(grid):
                    neighbour = (*place[:axis], place[axis] + step, *place[axis + 1 :])
                    if error(neighbour) >= 0.995 * error(place):  # a smaller gain is noise
                        break
                    place = neighbour
    return at(place)
