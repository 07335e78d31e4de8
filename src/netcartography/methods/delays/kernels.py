"""One step of the kriged Kalman filter in link space, and one of its smoother.

H holds the probed paths' rows of the path-link matrix, P is the covariance of the links' levels, and J the diagonal
covariance of their jitter. S = H(P + J)Hᵀ + diag(noise) is the covariance of the innovations. The r, N, u and D of the
backward step are those of Durbin and Koopman's disturbance smoother.
"""

import numpy as np
from scipy.linalg import blas, lapack

from netcartography.numerics.arrays import Floats, Ints
from netcartography.numerics.kalman import compiled

Rows = tuple[Ints, Ints, Floats]  # of a sparse matrix: where each row begins, and its entries' columns and values
TILE = 32


@compiled
def along(rows: Rows, vector: Floats) -> Floats:
    """H·vector."""
    begins, columns, shares = rows
    result = np.zeros(len(begins) - 1)
    for i in range(len(result)):
        for entry in range(begins[i], begins[i + 1]):
            result[i] += shares[entry] * vector[columns[entry]]
    return result


@compiled
def variances_along(rows: Rows, covariance: Floats) -> Floats:
    """The diagonal of H·covariance·Hᵀ, from the lower triangle. Each row's columns must be in order."""
    begins, columns, shares = rows
    result = np.empty(len(begins) - 1)
    for i in range(len(result)):
        total, first = 0.0, np.uint64(begins[i])
        for entry in range(first, np.uint64(begins[i + 1])):
            row, earlier = covariance[columns[entry]], 0.0
            for other in range(first, entry):
                earlier += shares[other] * row[np.uint64(columns[other])]
            total += shares[entry] * (2 * earlier + shares[entry] * row[columns[entry]])
        result[i] = max(total, 0.0)
    return result


@compiled
def _gather(rows: Rows, matrix: Floats) -> Floats:
    """H·matrix."""
    begins, columns, shares = rows
    result = np.zeros((len(begins) - 1, matrix.shape[1]))
    for i in range(len(result)):
        for entry in range(begins[i], begins[i + 1]):
            _add(result[i], shares[entry], matrix[columns[entry]])
    return result


@compiled
def _scatter(rows: Rows, matrix: Floats, links: int) -> Floats:
    """Hᵀ·matrix."""
    begins, columns, shares = rows
    result = np.zeros((links, matrix.shape[1]))
    for i in range(len(matrix)):
        for entry in range(begins[i], begins[i + 1]):
            _add(result[columns[entry]], shares[entry], matrix[i])
    return result


@compiled
def _add(target: Floats, factor: float, source: Floats) -> None:
    for j in range(len(target)):
        target[j] += factor * source[j]


@compiled
def _mirror(matrix: Floats) -> None:
    """Copy the upper triangle to the lower, in tiles that fit the cache."""
    for first in range(0, len(matrix), TILE):
        for i in range(first, len(matrix)):
            for j in range(first, min(first + TILE, i)):
                matrix[i, j] = matrix[j, i]


@compiled
def advance(level: Floats, P: Floats, decay: Floats, drift: Floats, loadings: Floats) -> None:
    """Move on in time, in place. The step's covariance is diag(drift) + loadingsᵀ·loadings."""
    for i in range(len(level)):
        level[i] *= decay[i]
        for j in range(len(level)):
            P[i, j] *= decay[i] * decay[j]
        P[i, i] += drift[i]
        for k in range(len(loadings)):
            _add(P[i], loadings[k, i], loadings[k])


def condition(
    level: Floats, P: Floats, jitter: Floats, rows: Rows, delays: Floats, noise: Floats
) -> tuple[Floats, Floats, Floats]:
    """Take the probes, in place. Returns the gain S⁻¹HP, S⁻¹, and S⁻¹ times the innovations.

    Updates through the inverse of the Cholesky factor lose half as many digits as through S⁻¹. LAPACK sees each
    matrix transposed, and its triangular routines halve the work.
    """
    if len(delays) == 0:
        return np.zeros((0, len(level))), np.zeros((0, 0)), np.zeros(0)
    HP, S = _covariances(P, jitter, rows, noise)
    lower, failed = lapack.dpotrf(S.T, lower=1, overwrite_a=1)
    if failed:
        raise np.linalg.LinAlgError("The covariance of the innovations is not positive definite.")
    whitener = lapack.dtrtri(lower, lower=1, overwrite_c=1)[0]
    white = blas.dtrmm(1.0, whitener, HP.T, side=1, lower=1, trans_a=1, overwrite_b=1)
    blas.dsyrk(-1.0, white, 1.0, P.T, lower=1, overwrite_c=1)
    gain = blas.dtrmm(1.0, whitener, white, side=1, lower=1, overwrite_b=1).T
    inverse = lapack.dlauum(whitener, lower=1, overwrite_c=1)[0].T
    return gain, inverse, _correct(level, P, rows, delays, gain, inverse)


@compiled
def _covariances(P: Floats, jitter: Floats, rows: Rows, noise: Floats) -> tuple[Floats, Floats]:
    """HP and S."""
    begins, columns, shares = rows
    HP = _gather(rows, P)
    crossed = HP.T.copy()
    for i in range(len(noise)):
        for entry in range(begins[i], begins[i + 1]):
            crossed[columns[entry], i] += shares[entry] * jitter[columns[entry]]
    S = _gather(rows, crossed)
    for i in range(len(noise)):
        S[i, i] += noise[i] + 1e-13 * S[i, i]
    return HP, S


@compiled
def _correct(level: Floats, P: Floats, rows: Rows, delays: Floats, gain: Floats, inverse: Floats) -> Floats:
    _mirror(P)
    _mirror(inverse)
    innovations = delays - along(rows, level)
    _add(level, 1.0, innovations @ gain)
    return inverse @ innovations


@compiled
def link_scores(rows: Rows, score: Floats, links: int) -> Floats:
    """Hᵀ·score."""
    return _scatter(rows, score.reshape(-1, 1), links).ravel()


@compiled
def krige(P: Floats, jitter: Floats, rows: Rows, gain: Floats, inverse: Floats) -> tuple[Floats, Floats]:
    """After `condition`: the covariance of level plus jitter, and its covariance with the level."""
    links = len(P)
    GP = _scatter(rows, gain, links)
    covariance = _scatter(rows, _scatter(rows, inverse, links).T.copy(), links)
    cross = np.empty_like(P)
    for i in range(links):
        for j in range(links):
            cross[i, j] = P[i, j] - jitter[i] * GP[i, j]
            covariance[i, j] = cross[i, j] - (GP[j, i] + jitter[i] * covariance[i, j]) * jitter[j]
        covariance[i, i] += jitter[i]
    return covariance, cross


@compiled
def look_back(
    r: Floats, N: Floats, rows: Rows, gain: Floats, inverse: Floats, score: Floats
) -> tuple[Floats, Floats, Floats, Floats]:
    """Add a step's probes to r and N, in place. Returns the score and information of the noise, then of the jitter."""
    links = len(r)
    if len(score) == 0:
        return score, score, np.zeros(links), np.zeros(links)
    u, carried = score - gain @ r, gain @ N
    D = carried @ gain.T
    _add(D.ravel(), 1.0, inverse.ravel())
    jitter_score, jitter_information = link_evidence(rows, D, u, links)
    DH = _scatter(rows, D, links).T.copy()
    _add(DH.ravel(), -2.0, carried.ravel())
    change = _scatter(rows, DH, links)
    for i in range(links):
        r[i] += jitter_score[i]
        for j in range(links):
            N[i, j] += 0.5 * (change[i, j] + change[j, i])
    return u, np.diag(D).copy(), jitter_score, jitter_information


@compiled
def step_back(r: Floats, N: Floats, decay: Floats, sway: Floats, shared: Floats) -> None:
    """Add diag(sway)·N·diag(sway) to `shared`, and carry r and N to the step before, all in place."""
    for i in range(len(r)):
        r[i] *= decay[i]
        for j in range(len(r)):
            shared[i, j] += sway[i] * sway[j] * N[i, j]
            N[i, j] *= decay[i] * decay[j]


@compiled
def link_evidence(rows: Rows, inverse: Floats, score: Floats, links: int) -> tuple[Floats, Floats]:
    """Hᵀ·score and the diagonal of Hᵀ·inverse·H."""
    begins, columns, shares = rows
    crossed, information = _scatter(rows, inverse, links), np.zeros(links)
    for i in range(len(score)):
        for entry in range(begins[i], begins[i + 1]):
            information[columns[entry]] += shares[entry] * crossed[columns[entry], i]
    return link_scores(rows, score, links), information
