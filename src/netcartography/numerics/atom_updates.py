"""The dictionary half of dictionary learning, on sums over the samples."""

import numpy as np
from numba import njit

from netcartography.numerics.arrays import Bools, Floats


@njit(cache=True, fastmath=True)
def add_unseen_products(codes: Floats, observed: Bools, unseen: Floats) -> None:
    """Add each sample's wwᵀ to `unseen[:, :, link]` for every link that it lacks."""
    for sample in range(len(codes)):
        lacking, used = np.flatnonzero(~observed[sample]), np.flatnonzero(codes[sample])
        for first in used:
            for second in used:
                product = codes[sample, first] * codes[sample, second]
                for link in lacking:
                    unseen[first, second, link] += product


@njit(cache=True, fastmath=True)
def sweep_atoms(
    atoms: Floats, targets: Floats, products: Floats, unseen: Floats, laplacians: Floats, sweeps: int
) -> None:
    """Lower Σₜ ‖yₜ − SₜBwₜ‖² + wₜᵀBᵀLₜBwₜ one atom at a time, in place, keeping each atom in the unit ball.

    `atoms` is Bᵀ and `targets` is Σ wₜ(Sₜᵀyₜ)ᵀ, both (atoms, links). `products[k]` is Σ wₜwₜᵀ over the samples whose
    weighted Laplacian is `laplacians[k]`. `unseen` comes from `add_unseen_products`, and is empty for complete data.

    A step minimises a bound with diagonal curvature, from L ⪯ 2 diag(L). One step size for all links would hardly move
    the entry of a link that is seldom measured.
    """
    size, links = atoms.shape
    total = products.sum(axis=0)
    pull, curvature = np.empty(links), np.empty(links)
    smoothed = [np.any(laplacian) for laplacian in laplacians]
    for _ in range(sweeps):
        for atom in range(size):
            if total[atom, atom] < 1e-100:  # unused, or long forgotten
                continue
            pull[:], curvature[:] = targets[atom], total[atom, atom] * (1 + 1e-10)
            for regime in range(len(products)):
                mixed = products[regime, atom] @ atoms
                pull -= mixed
                if smoothed[regime]:
                    pull -= laplacians[regime] @ mixed
                    for link in range(links):
                        curvature[link] += 2 * products[regime, atom, atom] * laplacians[regime, link, link]
            if unseen.size:
                curvature -= unseen[atom, atom]
                for other in range(size):
                    if total[atom, other] != 0:
                        for link in range(links):
                            pull[link] += unseen[atom, other, link] * atoms[other, link]
            for link in range(links):
                pull[link] += curvature[link] * atoms[atom, link]
            _minimise_in_ball(curvature, pull, atoms[atom])


@njit(cache=True, fastmath=True)
def _minimise_in_ball(curvature: Floats, pull: Floats, point: Floats) -> None:
    """Minimise ½ bᵀdiag(curvature)b − pullᵀb over ‖b‖ ≤ 1, by Newton's method on 1/‖b‖ as the multiplier grows."""
    multiplier = 0.0
    for _ in range(50):
        squared = slope = 0.0
        for link in range(len(point)):
            inverse = 1 / (curvature[link] + multiplier)
            point[link] = pull[link] * inverse
            squared += point[link] ** 2
            slope += point[link] ** 2 * inverse
        if squared <= 1 + 1e-10:
            break
        multiplier += (np.sqrt(squared) - 1) * squared / slope
    if squared > 1:
        point /= np.sqrt(squared)
