"""Block coordinate descent for the semi-supervised dictionary, at given weights."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from netcartography.methods.brief import Brief
from netcartography.methods.completion import typical_loads
from netcartography.methods.dictionary.model import LinkDictionary
from netcartography.methods.link_graph import extend_smoothly
from netcartography.numerics.arrays import Bools, Floats
from netcartography.numerics.convergence import Convergence

ATOM_SWEEPS = 3


@dataclass(frozen=True, eq=False)
class Regime:
    """The samples taken under one routing, and that routing's Laplacian."""

    samples: Bools
    laplacian: Floats


@dataclass(frozen=True, eq=False, repr=False)
class DictionaryFit(Brief):
    """`convergence.violation` is the share by which the last iteration lowered `objective`."""

    model: LinkDictionary
    codes: Floats
    objective: float
    convergence: Convergence


@dataclass(eq=False, repr=False)
class CodeSums(Brief):
    """All that the atoms' update needs to know of the samples; `numerics.atom_updates` defines the arrays."""

    targets: Floats
    products: Floats
    unseen: Floats
    laplacians: Floats

    @classmethod
    def empty(cls, atoms: int, links: int) -> "CodeSums":
        return cls(
            np.zeros((atoms, links)), np.zeros((0, atoms, atoms)), np.zeros((0, 0, 0)), np.zeros((0, links, links))
        )

    def add(self, model: LinkDictionary, data: Floats, codes: Floats) -> None:
        from netcartography.numerics.atom_updates import add_unseen_products

        size, links = self.targets.shape
        observed = ~np.isnan(data)
        self.targets += codes.T @ np.where(observed, data, 0) / model.scale
        laplacian = model.smoothness_weight * model.laplacian
        known = (self.laplacians == laplacian).all(axis=(1, 2))
        if known.any():
            self.products[known.argmax()] += codes.T @ codes
        else:
            self.laplacians = np.concatenate([self.laplacians, [laplacian]])
            self.products = np.concatenate([self.products, [codes.T @ codes]])
        if not observed.all():
            if not self.unseen.size:
                self.unseen = np.zeros((size, size, links))
            add_unseen_products(codes, observed, self.unseen)

    def forget(self, factor: float) -> None:
        """Scale the sums, and drop the routings that no longer count, so that memory stays bounded."""
        for sums in (self.targets, self.products, self.unseen):
            sums *= factor
        weights = np.trace(self.products, axis1=1, axis2=2)
        if (faded := weights < 1e-15 * weights.sum()).any():
            self.products, self.laplacians = self.products[~faded], self.laplacians[~faded]

    def improved(self, atoms: Floats, sweeps: int) -> Floats:
        from netcartography.numerics.atom_updates import sweep_atoms

        atoms = atoms.copy()
        sweep_atoms(atoms, self.targets, self.products, self.unseen, self.laplacians, sweeps)
        return atoms


def starting_atoms(data: Floats, laplacian: Floats, count: int, seed: int) -> Floats:
    """Samples drawn at random, scaled to length 1. A gap gets its link's mean, or failing that its neighbours'."""
    random = np.random.default_rng(seed)
    typical = typical_loads(data)
    typical = np.nan_to_num(extend_smoothly(typical, np.isfinite(typical), laplacian))
    usable = np.flatnonzero(np.nan_to_num(data).any(axis=1))
    if not len(usable):
        return np.zeros((count, data.shape[1]))
    drawn = data[random.choice(usable, count, replace=len(usable) < count)]
    atoms = np.where(np.isnan(drawn), typical, drawn)
    return atoms / np.linalg.norm(atoms, axis=1, keepdims=True)


def descend(
    model: LinkDictionary, data: Floats, regimes: Sequence[Regime], tolerance: float
) -> Iterator[DictionaryFit]:
    """Alternate exact codes with sweeps over the atoms, for ever. The objective never rises.

    The alternation creeps along a narrow valley, so each new dictionary is first tried further along its last move.
    """
    parts = [(data[regime.samples], regime.laplacian) for regime in regimes]

    def coded(atoms: Floats, starts: Sequence[Floats | None]) -> tuple[list[Floats], float]:
        models = [replace(model, atoms=atoms, laplacian=laplacian) for _, laplacian in parts]
        codes = [each.encode(part, start) for each, (part, _), start in zip(models, parts, starts, strict=True)]
        return codes, sum(each.objective(part, w) for each, (part, _), w in zip(models, parts, codes, strict=True))

    atoms = previous = model.atoms
    codes, objective = coded(atoms, [None] * len(parts))
    iteration, streak, decrease = 0, 0, np.inf
    while True:
        iteration += 1
        in_order = np.empty((len(data), len(atoms)))
        for regime, part_codes in zip(regimes, codes, strict=True):
            in_order[regime.samples] = part_codes
        yield DictionaryFit(
            replace(model, atoms=atoms), in_order, objective, Convergence(iteration, decrease, tolerance)
        )

        sums = CodeSums.empty(*atoms.shape)
        for (part, laplacian), part_codes in zip(parts, codes, strict=True):
            sums.add(replace(model, laplacian=laplacian), part, part_codes)
        plain = sums.improved(atoms, ATOM_SWEEPS)
        atoms = plain + streak / (streak + 2) * (plain - previous)
        atoms /= np.maximum(np.linalg.norm(atoms, axis=1, keepdims=True), 1)
        new_codes, lowered = coded(atoms, codes)
        if streak and lowered > objective:
            atoms, streak = plain, 0
            new_codes, lowered = coded(atoms, codes)
        decrease = (objective - lowered) / (objective or 1.0)
        previous, codes, objective, streak = plain, new_codes, lowered, streak + 1


def train(
    model: LinkDictionary, data: Floats, regimes: Sequence[Regime], tolerance: float, max_iterations: int
) -> DictionaryFit:
    fits = descend(model, data, regimes, tolerance)
    return next(fit for fit in fits if fit.convergence.converged or fit.convergence.iterations >= max_iterations)
