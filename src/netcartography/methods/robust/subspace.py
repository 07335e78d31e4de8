"""An affine subspace with a spread along each axis and noise off it, and its weighted fit to rows with gaps."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from netcartography.methods.robust.outlier_step import row_norms
from netcartography.methods.robust.rank import choose_rank
from netcartography.methods.robust.scales import NEGLIGIBLE
from netcartography.numerics.arrays import Floats
from netcartography.numerics.partial_svd import left_singular_pairs

BLOCK = 2**18  # values handled at a time, which keeps temporaries in the cache
THIN = 1 / 3  # of the values that the median column has
VALUES_PER_SLOPE = 3  # with fewer, a regression would fit their noise
FOLLOWED_FROM = 12  # times the rank; with a longer short side, refining the last basis beats a full decomposition


@dataclass(frozen=True, eq=False)
class Subspace:
    """`basis` is (rank, columns), with orthonormal rows. `noise` is the variance in each direction off it."""

    mean: Floats
    basis: Floats
    variances: Floats
    noise: float

    @property
    def rank(self) -> int:
        return len(self.basis)

    @property
    def freedom(self) -> int:
        """The dimensions off the subspace."""
        return self.basis.shape[1] - self.rank

    @property
    def ridge(self) -> Floats:
        """Draws towards zero the scores that a row's few values cannot settle, as in probabilistic PCA."""
        return self.noise / self.variances + 1e-12

    def project(self, data: Floats) -> tuple[Floats, Floats]:
        """The scores and the residuals. A gap has no say in the scores, and a residual of zero."""
        residuals = data - self.mean
        scores = residuals @ self.basis.T
        gappy = np.flatnonzero(np.isnan(scores[:, 0]))
        if len(gappy):
            seen = ~np.isnan(residuals[gappy])
            scores[gappy] = weighted_scores(np.where(seen, residuals[gappy], 0), seen, self.basis, self.ridge)
        residuals -= scores @ self.basis
        if len(gappy):
            residuals[gappy] = np.where(seen, residuals[gappy], 0)
        return scores, residuals

    def fitted(self, scores: Floats) -> Floats:
        return np.column_stack([scores, np.ones(len(scores))]) @ np.vstack([self.basis, self.mean])

    @property
    def spreads(self) -> Floats:
        """Each column's standard deviation."""
        return np.sqrt(np.maximum(self.variances - self.noise, 0) @ self.basis**2 + self.noise)

    @property
    def precisions(self) -> Floats:
        """The diagonal of the inverse covariance, times `noise`."""
        return np.maximum(1 - (1 - self.ridge) @ self.basis**2, 1e-12)

    def prediction_errors(self, scores: Floats, residuals: Floats) -> Floats:
        """Each value less what the other values of its row predict."""
        return (residuals + (scores * self.ridge) @ self.basis) / self.precisions

    def within(self, scores: Floats) -> Floats:
        """The distance from the mean along the subspace, in standard deviations."""
        return np.sqrt(scores**2 @ (1 / self.variances))

    def off(self, data: Floats, residuals: Floats) -> Floats:
        """The distance from the subspace. A gap adds the noise expected of it, so all rows share one cutoff."""
        missing = np.isnan(data)
        if not missing.any():
            return row_norms(residuals)
        return np.sqrt(row_norms(residuals) ** 2 + self.noise * np.minimum(missing.sum(axis=1), self.freedom))

    def distances(self, data: Floats) -> tuple[Floats, Floats]:
        """Off the subspace, and within it."""
        off, within = np.empty((2, len(data)))
        for rows in blocks(*data.shape):
            scores, residuals = self.project(data[rows])
            off[rows], within[rows] = self.off(data[rows], residuals), self.within(scores)
        return off, within

    def log_likelihoods(self, data: Floats) -> Floats:
        """Of the values seen in each row, under probabilistic PCA."""
        seen, centred = ~np.isnan(data), np.nan_to_num(data - self.mean)
        noise = max(self.noise, NEGLIGIBLE**2)
        ridge = noise / np.maximum(self.variances - noise, NEGLIGIBLE * noise)
        scores = weighted_scores(centred, seen, self.basis, ridge)
        misfit = row_norms((centred - scores @ self.basis) * seen) ** 2 + scores**2 @ ridge
        volumes = np.concatenate([np.linalg.slogdet(grams)[1] for _, grams in _weighted_grams(seen, self.basis, ridge)])
        return -(misfit / noise + volumes - np.log(ridge).sum() + seen.sum(axis=1) * np.log(2 * np.pi * noise)) / 2

    def fill(self, data: Floats) -> Floats:
        missing = np.isnan(data)
        return np.where(missing, self.fitted(self.project(data)[0]), data) if missing.any() else data

    def total_variance(self, scale: Floats) -> float:
        """Once each column is multiplied by `scale`."""
        return float(np.sum((self.spreads * scale) ** 2))

    def axes(self, scale: Floats) -> tuple[Floats, Floats, Floats]:
        """The principal axes once each column is multiplied by `scale`: a basis, its variances, and the matrix that
        takes scores to it. Each axis has its largest entry positive."""
        stretched = self.basis * scale
        _, values, basis = np.linalg.svd(stretched * np.sqrt(self.variances)[:, None], full_matrices=False)
        basis *= np.sign(np.take_along_axis(basis, np.abs(basis).argmax(axis=1)[:, None], axis=1))
        return basis, values**2, stretched @ basis.T


def blocks(rows: int, width: int) -> list[slice]:
    length = max(BLOCK // width, 1)
    return [slice(first, first + length) for first in range(0, rows, length)]


def weighted_scores(targets: Floats, weights: np.ndarray, basis: Floats, ridge: float | Floats) -> Floats:
    """For each row x, the s that minimises Σⱼ wⱼ(xⱼ − (s·basis)ⱼ)² + Σₖ ridgeₖ·sₖ². Rows may differ in `ridge`."""
    scores = (targets * weights) @ basis.T
    for rows, grams in _weighted_grams(weights, basis, ridge):
        scores[rows] = np.linalg.solve(grams, scores[rows, :, None])[..., 0]
    return scores


def _weighted_grams(weights: np.ndarray, basis: Floats, ridge: float | Floats) -> Iterator[tuple[slice, Floats]]:
    from netcartography.methods.robust.weighted_grams import weighted_grams

    rank, design, whole = len(basis), np.ascontiguousarray(basis.T), basis @ basis.T
    for rows in blocks(len(weights), max(rank**2, len(design))):
        grams = weighted_grams(np.ascontiguousarray(weights[rows], float), design, whole)
        diagonals = grams.reshape(-1, rank**2)[:, :: rank + 1]
        diagonals += np.broadcast_to(ridge, (len(weights), rank))[rows]
        diagonals *= 1 + 1e-13  # beside huge entries the ridge alone is lost in rounding
        yield rows, grams


def fit_subspace(data: Floats, weights: Floats, rank: int | None, previous: Subspace | None = None) -> Subspace:
    """Weighted PCA. Gaps are filled from `previous`, or with zero, so repeating it fits the values that were seen.

    With no `rank` it is chosen from the spectrum.
    """
    used, columns = np.flatnonzero(weights), data.shape[1]
    weights, total = weights[used], weights.sum()
    centred, freedom = data[used], np.full(len(used), columns)
    gaps = np.zeros(columns)
    for rows in blocks(*centred.shape):
        missing = np.isnan(centred[rows])
        if missing.any():
            freedom[rows] -= missing.sum(axis=1)
            gaps += missing.sum(axis=0)
            centred[rows] = previous.fill(centred[rows]) if previous else np.where(missing, 0, centred[rows])
    seen = len(used) - gaps
    if previous and (thin := (seen < THIN * np.median(seen)) & (seen >= VALUES_PER_SLOPE * (previous.rank + 1))).any():
        scores = (centred @ previous.basis.T - previous.basis @ previous.mean) / np.sqrt(previous.variances)
        centred[:, thin] = _regressed(data[np.ix_(used, thin)], weights, scores, previous.noise)
    mean = weights @ centred / total
    centred -= mean
    centred *= np.sqrt(weights / total)[:, None]
    if previous and rank == previous.rank and FOLLOWED_FROM * rank + 100 < min(centred.shape):
        basis, values = _refined_axes(centred, previous.basis)
    else:
        basis, values = _axes(centred, rank, freedom.mean() / columns)
    left_over = np.vdot(centred, centred) - values @ values
    noise = left_over / max(weights @ np.maximum(freedom - len(basis), 0) / total, 1)
    return Subspace(mean, basis, np.maximum(values, NEGLIGIBLE) ** 2, max(float(noise), 0.0))


def _regressed(columns: Floats, weights: Floats, scores: Floats, noise: float) -> Floats:
    """The columns, with gaps filled by regression on scores of unit variance.

    Filling from the last fit moves a column only by the share of it that was seen, which for a thin one is too slow.
    """
    seen, design = ~np.isnan(columns), np.vstack([scores.T, np.ones(len(scores))])
    slopes = weighted_scores(np.nan_to_num(columns).T, seen.T * weights, design, max(noise, NEGLIGIBLE**2))
    return np.where(seen, columns, (slopes @ design).T)


def _axes(centred: Floats, rank: int | None, seen_share: float) -> tuple[Floats, Floats]:
    rows, columns = centred.shape
    vectors, values = left_singular_pairs(centred.T if rows >= columns else centred)
    if rank is None:
        varying = np.count_nonzero(row_norms(centred.T) > NEGLIGIBLE)
        # A filled gap has no noise, which would make the rest of the spectrum look too low.
        lacking = np.median(values**2) * (1 / max(seen_share, 0.1) ** 2 - 1)
        rank = choose_rank(np.sqrt(values**2 + lacking), rows - 1, int(varying))
    if rows >= columns:
        return np.ascontiguousarray(vectors[:, :rank].T), values[:rank]
    # With fewer rows than axes, the factorisation completes the basis.
    directions, spreads = np.zeros((columns, rank)), np.zeros(rank)
    directions[:, :rows], spreads[:rows] = centred.T @ vectors[:, :rank], values[:rank]
    return np.ascontiguousarray(np.linalg.qr(directions)[0].T), spreads


def _refined_axes(centred: Floats, basis: Floats) -> tuple[Floats, Floats]:
    """The best axes among the last ones and two steps of power iteration from them."""
    once = np.linalg.qr(centred.T @ (centred @ basis.T))[0]
    span = np.linalg.qr(np.hstack([basis.T, once, centred.T @ (centred @ once)]))[0]
    vectors, values = left_singular_pairs((centred @ span).T)
    return (span @ vectors[:, : len(basis)]).T.copy(), values[: len(basis)]
