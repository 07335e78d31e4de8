"""Online tracking of a low-rank part and sparse flow anomalies (Mardani, Mateos and Giannakis, arXiv 1208.4043)."""

from dataclasses import asdict, dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from netcartography.errors import InputError
from netcartography.methods.low_rank.batch import low_rank_plus_sparse
from netcartography.methods.low_rank.weights import column_lengths, noise_level, weights_for_noise
from netcartography.numerics.arrays import Bools, Floats
from netcartography.numerics.convergence import Convergence
from netcartography.numerics.recursive_least_squares import RecursiveLeastSquares
from netcartography.numerics.state import StateFile, load_state, save_state
from netcartography.numerics.validation import (
    RoutingLike,
    checked_data,
    checked_routing,
    checked_training_data,
    require_count,
    require_forgetting,
    require_positive,
    routing_or_identity,
)

STATE_KIND, STATE_VERSION = "low-rank tracker", 1
SPARE_RANK, HIGHEST_DEFAULT_RANK = 3, 40
SEED_SIZE = 1e-2  # of √λ*, the length at which a direction of the basis starts to count


@dataclass(frozen=True, eq=False)
class TrackedSample:
    """sample ≈ low_rank + routing @ sparse. `low_rank` covers the missing links too."""

    low_rank: Floats
    sparse: Floats


@dataclass(eq=False)
class LowRankTracker:
    """Minimises Σ βᵃᵍᵉ [½‖Ω∘(y − Pq − Ra)‖² + ½λ*‖q‖² + λ₁‖a‖₁] + ½λ*‖P‖², one sample y at a time.

    With the basis P fixed, it eliminates the scores q by ridge regression and solves a lasso for the anomalies a. Then
    it refits each observed row of P by recursive least squares. P = 0 is a trap that forgetting would lead into, so
    the penalty on P is centred on a faint random basis, from which a direction can always grow again.
    """

    routing: sparse.csc_array
    sparse_weight: float
    regression: RecursiveLeastSquares

    @classmethod
    def from_warm_up(
        cls,
        warm_up: ArrayLike,
        routing: RoutingLike | None = None,
        *,
        rank: int | None = None,
        nuclear_weight: float | None = None,
        sparse_weight: float | None = None,
        forgetting: float = 0.99,
    ) -> "LowRankTracker":
        """Start from the batch solution for the samples in `warm_up`, whose noise level sets the weights not given.

        `rank` is an upper bound; by default a little above the batch solution's. `forgetting` is β.
        """
        data = checked_training_data(warm_up)
        links = data.shape[1]
        matrix = routing_or_identity(routing, links)
        require_count(rank=rank)
        require_positive(nuclear_weight=nuclear_weight, sparse_weight=sparse_weight)
        require_forgetting(forgetting)
        if (nuclear_weight is None or sparse_weight is None) and not np.nan_to_num(data).any():
            raise InputError("warm_up is all zero, so it cannot set the weights. Give them, or samples with traffic.")
        level, seen, lengths = noise_level(data), np.isfinite(data).mean(), column_lengths(matrix, links)
        memory = 1 / (1 - forgetting) if forgetting < 1 else len(data)
        defaults = weights_for_noise(level, (memory, links), seen, lengths)
        nuclear_weight, sparse_weight = nuclear_weight or defaults[0], sparse_weight or defaults[1]
        batch_weight = nuclear_weight * weights_for_noise(level, data.shape, seen, lengths)[0] / defaults[0]
        fit = low_rank_plus_sparse(data, matrix, batch_weight, sparse_weight, tolerance=1e-3)

        rank = min(rank or min(fit.rank + SPARE_RANK, HIGHEST_DEFAULT_RANK), links)
        fading = forgetting ** (np.arange(len(data))[::-1, None] / 2)
        _, values, right = np.linalg.svd(fading * fit.low_rank, full_matrices=False)
        kept = min(rank, np.count_nonzero(values > 1e-9 * values[0]))
        scores = np.zeros((len(data), rank))
        scores[:, :kept] = fit.low_rank @ right[:kept].T / np.sqrt(values[:kept])
        seed = np.random.default_rng(0).standard_normal((links, rank)) * SEED_SIZE * np.sqrt(nuclear_weight / links)
        regression = RecursiveLeastSquares.start(seed, nuclear_weight, forgetting)
        regression.update(scores, data - fit.sparse @ matrix.T)
        return cls(matrix, sparse_weight, regression)

    @property
    def basis(self) -> Floats:
        return self.regression.coefficients

    @property
    def nuclear_weight(self) -> float:
        return self.regression.ridge

    def update(self, sample: ArrayLike, routing: RoutingLike | None = None) -> TrackedSample:
        """Split the sample with what earlier ones taught, then learn from it. A routing holds until the next."""
        if np.ndim(sample) != 1:
            raise InputError(f"sample has shape {np.shape(sample)}. Give one value per link.")
        loads = checked_data(np.atleast_2d(sample), len(self.basis))[0]
        if routing is not None:
            self.routing = checked_routing(routing, len(loads))
        if not np.nan_to_num(loads).any():
            return TrackedSample(np.zeros(len(loads)), np.zeros(self.routing.shape[1]))
        seen = ~np.isnan(loads)
        basis = self.basis[seen]
        to_scores = np.linalg.solve(basis.T @ basis + self.nuclear_weight * np.eye(basis.shape[1]), basis.T)
        anomalies = self._anomalies(loads, seen, to_scores)
        nominal = loads - self.routing @ anomalies
        scores = to_scores @ nominal[seen]
        tracked = TrackedSample(self.basis @ scores, anomalies)
        self.regression.update(scores, nominal)
        return tracked

    def _anomalies(self, loads: Floats, seen: Bools, to_scores: Floats) -> Floats:
        """The lasso that is left once q is eliminated, solved exactly on a working set that grows as needed."""
        from netcartography.numerics.gram_lasso import solve_gram_lasso

        basis, by_flow = self.basis[seen], self.routing.T
        anomalies, residual = np.zeros(self.routing.shape[1]), np.zeros(len(loads))
        working = np.zeros(0, np.int64)
        residual[seen] = unexplained = loads[seen] - basis @ (to_scores @ loads[seen])
        while True:
            pull = np.abs(by_flow @ residual)
            pull[working] = 0
            entering = np.flatnonzero(pull > self.sparse_weight * (1 + 1e-9))
            if not len(entering):
                return anomalies
            working = np.concatenate([working, entering[np.argsort(-pull[entering])[: max(16, len(working))]]])
            paths = self.routing[:, working].toarray()[seen]
            off_basis = paths - basis @ (to_scores @ paths)
            sizes = anomalies[working]
            solved = solve_gram_lasso(paths.T @ off_basis, paths.T @ unexplained, self.sparse_weight, sizes)
            Convergence(1, float(not solved), 0).warn_unless_converged("The tracker's lasso")
            anomalies[working] = sizes
            residual[seen] = unexplained - off_basis @ sizes

    def save(self, path: StateFile) -> None:
        routing = {f"routing_{name}": getattr(self.routing, name) for name in ("data", "indices", "indptr", "shape")}
        parts = routing | asdict(self.regression) | {"sparse_weight": self.sparse_weight}
        save_state(path, STATE_KIND, STATE_VERSION, parts)

    @classmethod
    def load(cls, path: StateFile) -> "LowRankTracker":
        state = load_state(path, STATE_KIND, STATE_VERSION)
        parts: dict[str, Any] = {name: value if value.ndim else value.item() for name, value in state.items()}
        compressed = parts["routing_data"], parts["routing_indices"], parts["routing_indptr"]
        regression = RecursiveLeastSquares(*(parts[field.name] for field in fields(RecursiveLeastSquares)))
        return cls(sparse.csc_array(compressed, tuple(parts["routing_shape"])), parts["sparse_weight"], regression)
