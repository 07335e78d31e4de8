"""Learning a dictionary from a whole table at once."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from netcartography.errors import InputError
from netcartography.methods.completion import believable, root_mean_square
from netcartography.methods.dictionary.model import LinkDictionary
from netcartography.methods.dictionary.selection import Settings, cross_validate
from netcartography.methods.dictionary.training import DictionaryFit, Regime, starting_atoms, train
from netcartography.methods.link_graph import LaplacianKind, link_laplacian
from netcartography.numerics.arrays import Floats
from netcartography.numerics.validation import (
    RoutingLike,
    checked_training_data,
    require_count,
    require_non_negative,
    require_positive,
)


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
    λw is `sparse_weight` and λg is `smoothness_weight`; they and the number of `atoms` are cross-validated unless
    given. A value over a thousand times what is typical counts as missing.

    Where the routing changes, give a list of matrices, and in `routing_index` the number of each sample's matrix.
    The model keeps the last sample's Laplacian.
    """
    samples = believable(checked_training_data(data))
    require_count(atoms=atoms, max_iterations=max_iterations)
    require_positive(sparse_weight=sparse_weight, scale=scale, tolerance=tolerance)
    require_non_negative(smoothness_weight=smoothness_weight)
    regimes = _regimes(routing, routing_index, samples.shape, laplacian)
    latest = next(regime.laplacian for regime in regimes if regime.samples[-1])
    unit = scale or root_mean_square(samples)

    def untrained(shown: Floats, settings: Settings) -> LinkDictionary:
        start = starting_atoms(shown, latest, settings.atoms, seed)
        seen = np.isfinite(shown).sum(axis=0) > 0
        return LinkDictionary(start, latest, settings.sparse_weight, settings.smoothness_weight, unit, seen, laplacian)

    settings = cross_validate(untrained, samples, regimes, atoms, sparse_weight, smoothness_weight, seed)
    fit = train(untrained(samples, settings), samples, regimes, tolerance, max_iterations)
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
        if isinstance(routing, Sequence) and routing and np.ndim(routing[0]) == 2:
            raise InputError("routing is a list of matrices. Give routing_index too: each sample's position in it.")
        return [Regime(np.ones(samples, bool), link_laplacian(routing, links, kind))]
    index = np.asarray(routing_index)
    if not isinstance(routing, Sequence) or index.shape != (samples,) or not np.isin(index, range(len(routing))).all():
        raise InputError(f"routing must be a list, and routing_index a position in it for each of {samples} samples.")
    return [Regime(index == number, link_laplacian(routing[int(number)], links, kind)) for number in np.unique(index)]
