from itertools import combinations

import numpy as np
import pytest
from scipy.linalg import subspace_angles

from benchmarks.planted import plant, random_network
from netcartography.methods import flow_similarity, identifiability


@pytest.mark.parametrize("seed", range(3))
def test_the_figures_match_their_definitions(seed):
    routing = np.random.default_rng(seed).standard_normal((9, 12))
    truth = plant(routing, 14, 2, 0.04, seed=seed)
    figures = identifiability(truth.low_rank, truth.sparse, routing)
    left, _, right = np.linalg.svd(truth.low_rank.T)
    u, v = left[:, :2], right[:2].T
    unit = routing / np.linalg.norm(routing, axis=0)
    keep_rank = np.hstack([np.kron(u, np.eye(14)), np.kron(np.eye(9), v)])
    keep_support = np.kron(routing, np.eye(14))[:, truth.sparse.T.ravel() != 0]
    assert figures.rank == 2
    assert figures.subspace_coherence == pytest.approx(np.cos(subspace_angles(keep_rank, keep_support).min()))
    assert figures.link_coherence == pytest.approx(max(np.linalg.norm(u @ u.T @ column) for column in unit.T))
    assert figures.time_coherence == pytest.approx(max(np.linalg.norm(column) for column in v @ v.T))
    assert figures.joint_coherence == pytest.approx(np.abs(routing.T @ u @ v.T).max())
    subsets = (unit[:, subset] for subset in combinations(range(12), figures.most_per_line))
    isometry = max(np.abs(np.linalg.eigvalsh(part.T @ part) - 1).max() for part in subsets)
    assert isometry <= figures.isometry_bound + 1e-12


def test_an_anomaly_along_the_low_rank_part_is_not_identifiable():
    routing = np.random.default_rng(0).standard_normal((6, 8))
    low_rank, sparse = np.outer(np.arange(10), routing[:, 3]), np.zeros((10, 8))
    assert identifiability(low_rank, sparse, routing).subspace_coherence == 0
    sparse[2, 3] = 1
    assert identifiability(low_rank, sparse, routing).subspace_coherence == pytest.approx(1)


def test_equal_near_and_unseen_flows_are_listed_across_chunks():
    routing = random_network(25).matrix.toarray()
    routing[:, 590], routing[:, 580], routing[:, 7] = 2 * routing[:, 3], routing[:, 550], 0
    routing[routing[:, 580].argmin(), 580] = 0.1
    similarity = flow_similarity(routing)
    assert similarity.pairs.tolist() == [[3, 590], [550, 580]]
    assert similarity.coherence == pytest.approx(1)
    assert similarity.unseen.tolist() == [7]
