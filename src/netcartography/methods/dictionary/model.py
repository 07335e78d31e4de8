"""A dictionary of link-load patterns, and its use on new samples."""

from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from netcartography.methods.brief import Brief
from netcartography.methods.completion import fill_gaps
from netcartography.methods.link_graph import LaplacianKind, extend_smoothly, link_laplacian
from netcartography.numerics.arrays import Bools, Floats
from netcartography.numerics.convergence import Convergence
from netcartography.numerics.state import StateFile, load_state, save_state
from netcartography.numerics.validation import RoutingLike, checked_data

STATE_KIND, STATE_VERSION = "link dictionary", 1


@dataclass(frozen=True, eq=False, repr=False)
class LinkDictionary(Brief):
    """A sample y, divided by `scale`, gets the code w that minimises ‖y − SBw‖² + λw‖w‖₁ + λg·wᵀBᵀLBw.

    `atoms` is Bᵀ, (atoms, links); S picks the measured links; L is `laplacian`; λw is `sparse_weight` and λg is
    `smoothness_weight`. The estimate of all loads is scale·Bw. `trained_links` marks the links that training saw.
    """

    atoms: Floats
    laplacian: Floats
    sparse_weight: float
    smoothness_weight: float
    scale: float
    trained_links: Bools
    laplacian_kind: LaplacianKind = "plain"

    def encode(self, data: ArrayLike, start: Floats | None = None) -> Floats:
        """The codes, (samples, atoms). `start` is a guess at them, which saves time."""
        from netcartography.numerics.gram_lasso import solve_masked_lassos

        samples = checked_data(data, self.atoms.shape[1])
        observed = ~np.isnan(samples)
        correlations = np.where(observed, samples, 0) @ (self.atoms.T / self.scale)
        codes = np.zeros_like(correlations) if start is None else np.array(start, float).reshape(correlations.shape)
        penalty = self.smoothness_weight * self.atoms @ self.laplacian @ self.atoms.T
        by_link = np.ascontiguousarray(self.atoms.T)
        unsolved = solve_masked_lassos(by_link, penalty, correlations, observed, self.sparse_weight / 2, codes)
        Convergence(1, unsolved / len(codes), 0).warn_unless_converged("Sparse coding")
        return codes

    def reconstruct(self, data: ArrayLike) -> Floats:
        """The model's estimate of every load, measured or not."""
        return self.encode(data) @ self.atoms * self.scale

    def complete(self, data: ArrayLike, codes: Floats | None = None) -> Floats:
        """One sample, or rows of them, with the gaps filled. Give its `codes` if they are at hand.

        A link that training never saw takes the load that minimises the Laplacian term, or stays empty if that term
        does not reach it. Its entries in the atoms would not do: the bound on their norms shrinks them towards zero.
        """
        samples = checked_data(np.atleast_2d(data), self.atoms.shape[1])
        estimate = self.reconstruct(samples) if codes is None else codes @ self.atoms * self.scale
        return fill_gaps(samples, extend_smoothly(estimate, self.trained_links, self.laplacian)).reshape(np.shape(data))

    def objective(self, data: ArrayLike, codes: Floats) -> float:
        """The cost above, added over the samples."""
        estimate = codes @ self.atoms
        misfit = np.nan_to_num(np.asarray(data, float) / self.scale - estimate, copy=False)
        roughness = np.vdot(estimate @ self.laplacian, estimate) if self.smoothness_weight else 0.0
        penalties = self.sparse_weight * np.abs(codes).sum() + self.smoothness_weight * roughness
        return float(np.vdot(misfit, misfit) + penalties)

    def with_routing(self, routing: RoutingLike) -> "LinkDictionary":
        """The same atoms under the Laplacian of another routing."""
        return replace(self, laplacian=link_laplacian(routing, self.atoms.shape[1], self.laplacian_kind))

    def state(self) -> dict[str, np.ndarray]:
        return {field.name: np.array(getattr(self, field.name)) for field in fields(self)}

    @classmethod
    def from_state(cls, state: dict[str, np.ndarray]) -> "LinkDictionary":
        values: list[Any] = [state[field.name] for field in fields(cls)]
        return cls(*(value.copy() if value.ndim else value.item() for value in values))

    def save(self, path: StateFile) -> None:
        save_state(path, STATE_KIND, STATE_VERSION, self.state())

    @classmethod
    def load(cls, path: StateFile) -> "LinkDictionary":
        return cls.from_state(load_state(path, STATE_KIND, STATE_VERSION))
