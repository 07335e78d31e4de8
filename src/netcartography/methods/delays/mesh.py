"""The delay map of a mesh with no known routes. Which guides to trust is learned on hidden probes."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from netcartography.methods.delays.mesh_features import ANCHORS, COUNT, LINEAR, Guides, Mesh
from netcartography.methods.delays.probe_log import TAILS, Estimate, ProbeLog
from netcartography.numerics.arrays import Floats, Ints

FOLDS, MOST_EXAMPLES = 10, 150_000
FEWEST_FOR_TREES, FEWEST_FOR_RANGES = 400, 10
TIE = 1e-4  # a range reaches this much further, so that rounding cannot leave out a repeated value
CHUNK = 200_000
UNKNOWN_RANGE = np.log(3)  # with nothing to learn from, a factor of three either way


@dataclass(frozen=True, eq=False)
class Examples:
    """Hidden probes: the guides to each, its log delay and its path."""

    features: Floats
    truth: Floats
    path: Ints

    @classmethod
    def hidden_from(cls, guides: Guides, hidden: ProbeLog) -> "Examples":
        return cls(guides.features(hidden.step, hidden.path), hidden.delay, hidden.path)

    @classmethod
    def joined(cls, parts: "list[Examples]") -> "Examples":
        return cls(*(np.concatenate(arrays) for arrays in zip(*(vars(part).values() for part in parts), strict=True)))

    def only(self, kept: Any) -> "Examples":
        return Examples(self.features[kept], self.truth[kept], self.path[kept])


class Blend:
    """A first guess, and boosted trees for the median and the 90% range of its error.

    The first guess is whichever is best of the anchors and a robust linear blend of the guides. The ranges are then
    widened or narrowed to fit examples that the trees did not see: apart for paths with and without probes.
    """

    def __init__(self, examples: Examples) -> None:
        from sklearn.ensemble import HistGradientBoostingRegressor

        features, truth = examples.features, examples.truth
        self.anchor, self.slopes, self.trees = 0, np.zeros(LINEAR.stop - LINEAR.start), []
        if len(truth) >= FEWEST_FOR_TREES:
            self._choose_anchor(features, truth)
        errors = truth - self._guess(features)
        spare = np.random.default_rng(0).random(examples.path.max(initial=0) + 1)[examples.path] < 0.15
        if min(np.count_nonzero(~spare), 8 * np.count_nonzero(spare)) >= FEWEST_FOR_TREES:
            inputs, size = self._inputs(features[~spare]), int(np.clip(len(truth) // 500, 20, 70))
            for share, rounds, rate in ((0.5, size, 0.2), *((tail, size // 2, 0.25) for tail in TAILS)):
                trees = HistGradientBoostingRegressor(
                    loss="quantile", quantile=share, max_iter=rounds, learning_rate=rate, min_samples_leaf=80,
                    early_stopping=False, random_state=0,
                )  # fmt: skip
                self.trees.append(trees.fit(inputs, errors[~spare]))
        else:
            spare[:] = True
        self.margins = np.full((2, 2), UNKNOWN_RANGE)
        for probed in (0, 1):
            if np.count_nonzero(kind := spare & ((features[:, COUNT] > 0) == probed)) >= FEWEST_FOR_RANGES:
                self.margins[probed] = _margins(self._quantiles(features[kind]), truth[kind])

    def _choose_anchor(self, features: Floats, truth: Floats) -> None:
        guides, wanted = np.nan_to_num(features[:, LINEAR]).astype(float), truth - features[:, 0]
        for _ in range(8):
            errors = np.abs(wanted - guides @ self.slopes)
            weighted = guides.T / np.maximum(errors, np.mean(errors) / 10 + 1e-9)
            gram = weighted @ guides
            ridge = 20 / len(truth) * gram.diagonal() + 1e-9
            self.slopes = np.linalg.solve(gram + np.diag(ridge), weighted @ wanted)
        guesses = [features[:, 0] + guides @ self.slopes, *features.T[1:ANCHORS]]
        self.anchor = int(np.argmin([np.abs(truth - guess).mean() for guess in guesses]))
        self.slopes *= self.anchor == 0

    def _guess(self, features: Floats) -> Floats:
        return features[:, self.anchor] + np.nan_to_num(features[:, LINEAR]) @ self.slopes

    def _inputs(self, features: Floats) -> Floats:
        inputs = features.astype(float)
        inputs[:, 1] = self._guess(features) - inputs[:, 0]
        # A guide that is always lacking would be an empty column, which the trees refuse.
        return np.nan_to_num(inputs, copy=False, nan=-1e3)

    def _quantiles(self, features: Floats) -> Floats:
        guess = self._guess(features)
        if not self.trees:
            return np.array([guess] * 3)
        inputs = self._inputs(features)
        return np.array([guess + trees.predict(inputs) for trees in self.trees])

    def predict(self, features: Floats) -> Floats:
        """The delay and the two ends of its range, shape (3, cells)."""
        return np.exp(_widened(self._quantiles(features), self.margins[(features[:, COUNT] > 0).astype(int)].T))


def _widened(quantiles: Floats, margins: Floats) -> Floats:
    middle, low, high = quantiles
    return np.array([middle, np.minimum(low - margins[0], middle) - TIE, np.maximum(high + margins[1], middle) + TIE])


def _margins(quantiles: Floats, truth: Floats) -> Floats:
    """What to add at each end so that nine examples in ten lie inside, with the least interval score.

    Where delays repeat exactly, far fewer than one in twenty can fall beyond one end, and the other makes up for it.
    """
    misses = np.array([quantiles[1] - truth, truth - quantiles[2]])
    margins = np.quantile(misses, np.linspace(0.7, 1, 61), axis=1)
    ends = np.array([_widened(quantiles, each)[1:] for each in margins])
    beyond = (ends - truth) * [[1], [-1]]
    missed, loss = (beyond > 0).mean(axis=2).T, (np.maximum(beyond, 0) - TAILS[0] * beyond).mean(axis=2).T
    spare = 2 * TAILS[0] - 1 / len(truth) - np.add.outer(*missed)
    unfit = np.where(spare < 0, 1 - spare, np.maximum(spare - 0.01, 0))
    low, high = np.unravel_index(np.lexsort((np.add.outer(*loss).ravel(), unfit.ravel()))[0], unfit.shape)
    return np.array([margins[low, 0], margins[high, 1]])


def in_logs(log: ProbeLog) -> ProbeLog:
    return replace(log, delay=np.log(np.maximum(log.delay, 1e-3)))


def hiding(log: ProbeLog, fold: int, folds: int = FOLDS) -> np.ndarray:
    """One fold of the probes; and one of the paths as a whole, as far as other paths have no probe at all."""
    rng = np.random.default_rng(0)
    unprobed = np.mean(np.bincount(log.path, minlength=log.paths) == 0)
    turn, chance = rng.integers(folds, size=log.paths), rng.random(log.paths)
    whole = ((turn == fold % folds) & (chance < 3 * unprobed))[log.path]
    return whole | (rng.integers(folds, size=len(log)) == fold % folds)


def smooth_mesh(log: ProbeLog, mesh: Mesh) -> Estimate:
    """A probed cell holds its probe."""
    logs, parts = in_logs(log), []
    for fold in range(FOLDS):
        if not (hidden := hiding(logs, fold)).all():
            parts.append(Examples.hidden_from(Guides(logs.only(~hidden), mesh), logs.only(hidden)))
        if sum(len(part.truth) for part in parts) >= MOST_EXAMPLES:
            break
    guides = Guides(logs, mesh)
    blend = Blend(Examples.joined(parts))
    estimate = np.array([log.table()] * 3)
    path, step = np.nonzero(np.isnan(estimate[0].T))
    for first in range(0, len(step), CHUNK):
        cells = step[first : first + CHUNK], path[first : first + CHUNK]
        estimate[:, *cells] = blend.predict(guides.features(*cells))
    return Estimate(*estimate)
