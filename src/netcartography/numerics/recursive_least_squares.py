"""Recursive least squares with forgetting, for many outputs that share a regressor but are not all seen each time."""

from dataclasses import dataclass

import numpy as np

from netcartography.numerics.arrays import Floats


@dataclass(eq=False)
class RecursiveLeastSquares:
    """Row l of `coefficients` minimises Σ βᵃᵍᵉ (y_l − pᵀx)² + ridge·‖p − prior_l‖² over the samples that saw output l.

    It keeps the information form and a ridge that never fades, so there is no covariance to wind up. A sample ages
    only the outputs that it informs: a gap or an idle spell erases nothing.
    """

    information: Floats  # (outputs, inputs, inputs)
    moments: Floats  # (outputs, inputs), as are the next two
    prior: Floats
    coefficients: Floats
    ridge: float
    forgetting: float

    @classmethod
    def start(cls, prior: Floats, ridge: float, forgetting: float) -> "RecursiveLeastSquares":
        outputs, inputs = prior.shape
        return cls(np.zeros((outputs, inputs, inputs)), np.zeros_like(prior), prior, prior.copy(), ridge, forgetting)

    def update(self, regressors: Floats, targets: Floats) -> None:
        """Learn from one sample, or from the rows of a block in order. NaN in `targets` is an output not seen."""
        regressors, targets = np.atleast_2d(regressors, targets)
        informed = ~np.isnan(targets) & regressors.any(axis=1, keepdims=True)
        rows = informed.any(axis=0)
        informed, targets = informed[:, rows], np.nan_to_num(targets[:, rows])
        counts = informed.sum(axis=0)
        weights = informed * self.forgetting ** (counts - informed.cumsum(axis=0))
        decay = self.forgetting ** counts[:, None]
        squares = regressors[:, :, None] * regressors[:, None, :]
        information = self.information[rows] = decay[:, None] * self.information[rows] + np.tensordot(
            weights.T, squares, 1
        )
        moments = self.moments[rows] = decay * self.moments[rows] + (weights * targets).T @ regressors
        information += self.ridge * np.eye(regressors.shape[1])
        self.coefficients[rows] = np.linalg.solve(information, (moments + self.ridge * self.prior[rows])[..., None])[
            ..., 0
        ]
