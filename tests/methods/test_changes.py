"""The change pursuit's algebra, against dense Gaussian formulas."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from netcartography.methods.changes.background import Block, first_steady, refit_steady
from netcartography.methods.changes.causes import Causes, Signatures
from netcartography.methods.changes.evidence import Background, Evidence
from netcartography.methods.changes.gaps import completed

COUNTERS, FLOWS = 9, 14


def random_block(random):
    flows = random.random((COUNTERS, FLOWS)) * (random.random((COUNTERS, FLOWS)) < 0.4)
    return Block(
        Signatures(sparse.csc_array(np.hstack([flows, np.eye(COUNTERS)]))), random.lognormal(size=FLOWS + COUNTERS)
    )


def covariance(block):
    matrix = block.signatures.matrix.toarray()
    return matrix * block.variances @ matrix.T


@given(st.integers(0, 10_000))
def test_scores_equal_those_of_the_counters_that_were_seen(seed):
    random = np.random.default_rng(seed)
    blocks, numbers = [random_block(random), random_block(random)], np.repeat([0, 1], 4)
    increments, weights = random.normal(size=(8, COUNTERS)), random.uniform(0.2, 1, 8)
    increments[random.random(increments.shape) < 0.3] = np.nan
    evidence = Evidence(increments.copy(), weights, Background(blocks), numbers)
    evidence.take_out(3, 2, 4, 2.0)
    scores, information = evidence.series(np.arange(FLOWS + COUNTERS), 0, 8)
    for time, number in enumerate(numbers):
        seen, matrix = ~np.isnan(increments[time]), blocks[number].signatures.matrix.toarray()
        residual = increments[time] - 0.5 * (2 <= time < 6) * matrix[:, 3]
        whitened = weights[time] * np.linalg.solve(covariance(blocks[number])[np.ix_(seen, seen)], matrix[seen])
        assert scores[:, time] == pytest.approx(residual[seen] @ whitened, abs=1e-8)
        assert information[:, time] == pytest.approx((matrix[seen] * whitened).sum(axis=0), abs=1e-7)


def test_the_scan_finds_each_edge_s_best_column():
    random = np.random.default_rng(0)
    background = Background([random_block(random), random_block(random)])
    evidence = Evidence(random.normal(size=(8, COUNTERS)), np.ones(8), background, np.repeat([0, 1], 4))
    scores, information = evidence.series(np.arange(FLOWS + COUNTERS), 2, 6)
    gains = scores.sum(axis=1) ** 2 / (information.sum(axis=1) + 1e-9)
    assert evidence.gains(2, 4) == pytest.approx(gains)
    assert evidence.best_gains(1, np.array([1, 4]))[1, 1] == pytest.approx(gains.max())


def test_completed_increments_keep_their_covariance():
    random = np.random.default_rng(1)
    block = random_block(random)
    increments = random.multivariate_normal(np.zeros(COUNTERS), covariance(block), 20_000)
    increments[random.random(increments.shape) < 0.5] = np.nan
    assert np.cov(completed(increments, block.precision).T) == pytest.approx(
        covariance(block), abs=0.05 * covariance(block).max()
    )


@pytest.mark.parametrize("lost", [0, 0.2])
def test_the_planted_covariance_is_recovered(lost):
    random = np.random.default_rng(2)
    block, ones = random_block(random), np.ones(FLOWS + COUNTERS)
    increments = random.multivariate_normal(np.zeros(COUNTERS), covariance(block), 20_000)
    increments[random.random(increments.shape) < lost] = np.nan
    causes = Causes(np.arange(len(ones)), ones, ones, ones, 0.0, np.zeros(len(ones), int), ones, 1e-9 * ones)
    variances = refit_steady(
        block.signatures, causes, first_steady(block.signatures, causes, increments), increments, 30
    )
    deviations = np.sqrt(covariance(block).diagonal())
    error = (covariance(Block(block.signatures, variances)) - covariance(block)) / np.outer(deviations, deviations)
    assert np.abs(error).max() < 0.06
