"""A fixed basis of diffusion wavelets (Coifman and Maggioni), a baseline for completing link loads."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import qr

from netcartography.methods.completion import believable, fill_gaps, typical_loads
from netcartography.methods.dictionary.model import LinkDictionary
from netcartography.methods.link_graph import shared_flows
from netcartography.numerics.arrays import Floats, Ints
from netcartography.numerics.validation import RoutingLike, checked_training_data, require_positive

LEVELS = 20  # the last stands for a million steps of diffusion


@dataclass(frozen=True, eq=False)
class DiffusionWavelets:
    """`basis` has orthonormal rows. `levels` gives each row's scale, from 0 for the finest; the coarsest are last."""

    basis: Floats
    levels: Ints


def diffusion_wavelets(affinity: Floats, precision: float = 1e-2) -> DiffusionWavelets:
    """Build the wavelets of a graph with symmetric, non-negative weights and self-loops.

    Level j factors T^(2^j), the diffusion operator after 2^j steps, by pivoted QR. The columns above `precision` span
    the next level's space, and the rest are this level's wavelets.
    """
    require_positive(precision=precision)
    operator = _doubly_stochastic(affinity)
    smooth = np.eye(len(operator))
    blocks = []
    for _ in range(LEVELS):
        rotation, triangle, _ = qr(operator, pivoting=True)
        kept = max(1, np.count_nonzero(np.abs(np.diag(triangle)) > precision * abs(triangle[0, 0])))
        blocks.append(rotation[:, kept:].T @ smooth)
        smooth = rotation[:, :kept].T @ smooth
        operator = np.linalg.matrix_power(rotation[:, :kept].T @ operator @ rotation[:, :kept], 2)
    blocks = [block for block in (*blocks, smooth) if len(block)]
    return DiffusionWavelets(np.vstack(blocks), np.repeat(np.arange(len(blocks)), [len(block) for block in blocks]))


def wavelet_dictionary(affinity: Floats, scale: float, sparse_weight: float = 1e-3) -> LinkDictionary:
    """The wavelets as a dictionary in which a coefficient costs √2 times as much as one a level coarser."""
    wavelets = diffusion_wavelets(affinity)
    atoms = wavelets.basis * np.sqrt(2.0) ** (wavelets.levels - wavelets.levels.max())[:, None]
    return LinkDictionary(atoms, np.zeros_like(affinity), sparse_weight, 0.0, scale, np.ones(len(atoms), bool))


def complete_with_wavelets(data: ArrayLike, routing: RoutingLike | None = None) -> Floats:
    """Fill each sample's gaps from its sparsest expansion in the wavelets of the link graph.

    It expands each load over its link's mean, because neighbouring links rise together but differ in size. With no
    routing, the graph's weights are the squared correlations between links.
    """
    loads = checked_training_data(data)
    trusted = believable(loads)
    size = typical_loads(np.abs(trusted))
    relative = trusted / np.where(size > 0, size, np.nan)
    affinity = _squared_correlations(relative) if routing is None else shared_flows(routing, loads.shape[1])
    return fill_gaps(loads, wavelet_dictionary(affinity, 1.0).reconstruct(relative) * size)


def _squared_correlations(data: Floats) -> Floats:
    centred = np.nan_to_num(data - typical_loads(data))
    norms = np.linalg.norm(centred, axis=0)
    centred /= np.where(norms > 0, norms, 1)
    return (centred.T @ centred) ** 2


def _doubly_stochastic(affinity: Floats) -> Floats:
    """Sinkhorn's balancing, which keeps the matrix symmetric and makes a constant the smoothest function."""
    # A faint tie between all vertices lets an isolated one follow the network as a whole.
    weights = affinity + 1e-6 * (affinity.mean() or 1.0)
    weights[np.diag_indices_from(weights)] += np.where(np.diag(affinity) > 0, 0, weights.sum(axis=1))
    balance = np.ones(len(weights))
    for _ in range(200):
        balance = np.sqrt(balance / (weights @ balance))
    return weights * np.outer(balance, balance)
