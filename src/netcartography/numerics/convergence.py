"""How an iterative solver ended."""

import warnings
from dataclasses import dataclass

from netcartography.errors import ConvergenceWarning


@dataclass(frozen=True)
class Convergence:
    """`violation` is the solver's relative measure of optimality, such as a duality gap over the objective."""

    iterations: int
    violation: float
    tolerance: float

    @property
    def converged(self) -> bool:
        return bool(self.violation <= self.tolerance)

    def warn_unless_converged(self, solver: str) -> None:
        if not self.converged:
            warnings.warn(
                f"{solver} stopped after {self.iterations} iterations at {self.violation:.2g}, "
                f"short of its tolerance of {self.tolerance:.2g}.",
                ConvergenceWarning,
                stacklevel=3,
            )
