"""All that the structural equation model keeps of its data, and its objective in those terms.

The model is yᵢ = Σⱼ aᵢⱼ yⱼ + bᵢ xᵢ + noise for each cascade, with y the adoption times and x the susceptibilities.
The objective is ½ Σ β^age ‖noise‖² + λ‖A‖₁, and A has a zero diagonal.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from netcartography.errors import InputError
from netcartography.numerics.arrays import Floats


@dataclass(frozen=True, eq=False)
class Moments:
    """Weighted sums over cascades: `gram` of yᵢyⱼ, `cross` of xᵢyⱼ and `energy` of xᵢ².

    `weight` is the sum of the cascades' weights, and `squared_weight` that of their squares.
    """

    gram: Floats
    cross: Floats
    energy: Floats
    weight: float
    squared_weight: float

    @classmethod
    def of(cls, times: ArrayLike, susceptibility: ArrayLike | None = None) -> "Moments":
        """One period. `times` has a row per cascade and a column per node; `susceptibility` is by default 1."""
        y = np.asarray(times, float)
        if y.ndim != 2 or y.shape[1] < 2:
            raise InputError(f"times has shape {y.shape}. Give a row per cascade, and a column for each of the nodes.")
        x = np.ones_like(y) if susceptibility is None else np.asarray(susceptibility, float)
        if x.shape != y.shape:
            raise InputError(f"susceptibility has shape {x.shape}, and times has {y.shape}. Give them the same.")
        if not (np.isfinite(y).all() and np.isfinite(x).all()):
            raise InputError("A time or a susceptibility is not finite. Give a node that was not reached a large time.")
        cross = np.tile(y.sum(axis=0), (y.shape[1], 1)) if susceptibility is None else x.T @ y
        return cls(y.T @ y, cross, np.einsum("cn,cn->n", x, x), len(y), len(y))

    def followed_by(self, period: "Moments", forgetting: float) -> "Moments":
        if period.gram.shape != self.gram.shape:
            raise InputError(f"times has {len(period.gram)} nodes, but earlier periods had {len(self.gram)}.")
        return Moments(
            forgetting * self.gram + period.gram,
            forgetting * self.cross + period.cross,
            forgetting * self.energy + period.energy,
            forgetting * self.weight + period.weight,
            forgetting**2 * self.squared_weight + period.squared_weight,
        )

    def gradients(self, influence: Floats, external: Floats) -> tuple[Floats, Floats]:
        """Of the squared error, in A and in b."""
        pull = influence @ self.gram
        pull -= self.gram
        pull += external[:, None] * self.cross
        np.fill_diagonal(pull, 0)
        return pull, np.einsum("ij,ij->i", influence, self.cross) + external * self.energy - self.cross.diagonal()

    def squared_error(self, influence: Floats, external: Floats) -> float:
        kept = np.eye(len(influence)) - influence
        mixed = external @ np.einsum("ij,ij->i", kept, self.cross)
        return max(float(np.vdot(kept @ self.gram, kept) - 2 * mixed + external**2 @ self.energy), 0.0)

    def objective(self, influence: Floats, external: Floats, penalty: float) -> float:
        return self.squared_error(influence, external) / 2 + penalty * float(np.abs(influence).sum())

    def violation(self, influence: Floats, external: Floats, penalty: float) -> float:
        """The largest breach of the conditions for optimality, over the penalty."""
        pull, outside = self.gradients(influence, external)
        breach = np.where(influence == 0, np.abs(pull) - penalty, np.abs(pull + penalty * np.sign(influence)))
        # The gradient in b is put in the units of that in A.
        scale = np.sqrt(self.gram.diagonal().mean() / np.where(self.energy > 0, self.energy, np.inf))
        return float(max(breach.max(), np.abs(outside * scale).max(), 0) / penalty)

    @property
    def spread(self) -> float:
        """The mean over nodes of the squared error that is left with no edges."""
        explained = self.cross.diagonal() ** 2 / np.where(self.energy > 0, self.energy, np.inf)
        return max(float(np.mean(self.gram.diagonal() - explained)), 0.0)

    def noise_penalty(self, squared_error: float) -> float:
        """The universal threshold: noise of this size seldom correlates more than this for any pair of nodes.

        With β = 1 it grows as the root of the time.
        """
        nodes, spread = len(self.gram), max(self.spread, 1e-9 * self.gram.diagonal().mean())
        variance = max(squared_error / nodes, 1e-8 * spread) / self.weight
        return float(np.sqrt(2 * np.log(nodes**2) * variance * spread * self.squared_weight / self.weight)) or 1.0
