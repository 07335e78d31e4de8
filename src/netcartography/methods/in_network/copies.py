"""One router's copies of the anomalies, and the consensus ADMM that brings them to agree with its neighbours'."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from netcartography.methods.in_network.carriers import Carried, pack, settle
from netcartography.methods.in_network.tree import Tree
from netcartography.numerics.arrays import Bools, Floats, Ints
from netcartography.numerics.compiling import compiled
from netcartography.numerics.sparse_lasso import descend_sparse_lassos, unsigned_columns

PENALTY = 4.0  # times the mean curvature that a flow's carriers have in it
RELAXATION = 1.7
SWEEPS, REDUCTION = 10, 0.1
LARGEST_STEP = np.iinfo(np.int8).max


class Copies:
    """Together the routers minimise ½‖Ω∘(V − RA)‖² + w‖A‖₁. Each has its own rows of V and R, and in an exchange:

        A ← argmin ½‖Ω∘(V − RA)‖² + w‖A‖₁/carriers + Σ ½c‖A − Z + U‖²
        Z ← the mean of its A and the neighbour's, and U ← U + half their difference, both over-relaxed

    The sum is over the neighbours that keep the flow too, so only the sums of Z and U are stored. That term is added to
    the lasso as further rows. A message holds the change in A to one byte, and what rounding leaves goes in the next.
    """

    def __init__(self, tree: Tree, carried: Carried, routing: sparse.csr_array, seen: Bools) -> None:
        self.tree, self.carried, self.links = tree, carried, len(seen)
        self.routing = routing[:, carried.flows]
        shape = len(carried.flows), seen.shape[1]
        self.degrees = np.zeros(shape[0])
        for rows in carried.shared.values():
            self.degrees[rows] += 1
        self.penalties = PENALTY * carried.squared_lengths[carried.flows] / carried.carriers
        self.seen = np.vstack([seen, np.ones(shape, bool)])
        self.targets, self.fitted = np.zeros((2, *self.seen.shape))
        self.portions, self.told, self.heard, self.means, self.prices = np.zeros((5, *shape))
        self.stiffen(1.0)

    @property
    def values(self) -> Floats:
        return self.portions * self.carried.carriers[:, None]

    async def fit(self, targets: Floats, weight: float, exchanges: int) -> Floats:
        """Ω∘(RA) after so many more exchanges."""
        self.targets[: self.links] = targets
        for _ in range(exchanges if self.carried.shared else min(1, len(self.portions))):
            descend_sparse_lassos(
                self.columns, self.targets, self.seen, weight, self.portions, self.fitted, SWEEPS, REDUCTION
            )
            steps, quanta = _round_changes(self.portions, self.carried.carriers, self.told)
            news = {to: (quanta[rows], *pack(steps[rows])) for to, rows in self.carried.shared.items()}
            for neighbour, message in (await self.tree.port.exchange(news)).items():
                _add_changes(self.carried.shared[neighbour], *message, self.heard)
            _average(self.told, self.heard, self.degrees, self.means, self.prices)
            self._aim()
        return self.fitted[: self.links]

    def stiffen(self, factor: float) -> None:
        """Multiply the penalty c. A larger one makes the copies agree sooner, and move more slowly."""
        self.penalties *= factor
        self.prices /= factor
        self.fitted[self.links :] *= np.sqrt(factor)
        self.ties = np.sqrt(self.penalties * self.degrees)
        design = sparse.vstack([self.routing, sparse.diags_array(self.ties)])
        # The lasso's unknown is A/carriers, which gives every flow the same weight.
        self.columns = unsigned_columns(sparse.csc_array(design @ sparse.diags_array(self.carried.carriers)))
        self._aim()

    def rescale(self, factor: float) -> None:
        """Keep up with a weight w that changes by this factor."""
        self.prices *= factor
        self._aim()

    def pull(self, residual: Floats) -> Floats:
        """For each sample, a number such that the largest over the routers is at least ‖Rᵀ·residual‖∞.

        A flow's prices cancel over its carriers, so their terms add up to Rᵀ·residual. At the optimum it is tight.
        """
        terms = self.routing.T @ residual - self.penalties[:, None] * self.prices
        return np.abs(terms * self.carried.carriers[:, None]).max(axis=0, initial=0)

    async def agreed(self) -> Floats:
        """Of each anomaly's copies the one nearest to zero, and zero if they differ in sign."""
        return await settle(self.tree, self.carried.shared, self.values, _nearer_zero)

    def _aim(self) -> None:
        centres = np.subtract(self.means, self.prices, out=self.targets[self.links :])
        centres *= (self.ties / np.maximum(self.degrees, 1))[:, None]


def _nearer_zero(one: Floats, other: Floats) -> Floats:
    return np.clip(one, np.minimum(other, 0), np.maximum(other, 0))


@compiled
def _round_changes(portions: Floats, carriers: Floats, told: Floats) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """Move `told` towards the copies by whole steps of each flow's quantum."""
    steps, quanta = np.zeros(told.shape, np.int8), np.zeros(len(told), np.float32)
    for flow in range(len(told)):
        largest = 0.0
        for t in range(told.shape[1]):
            largest = max(largest, abs(portions[flow, t] * carriers[flow] - told[flow, t]))
        if largest > 1e-30:
            quanta[flow] = largest / LARGEST_STEP
            quantum = np.float64(quanta[flow])
            for t in range(told.shape[1]):
                step = np.rint((portions[flow, t] * carriers[flow] - told[flow, t]) / quantum)
                steps[flow, t] = step
                told[flow, t] += step * quantum
    return steps, quanta


@compiled
def _add_changes(
    rows: Ints, quanta: NDArray[np.float32], bitmap: NDArray[np.uint8], steps: NDArray[np.int8], heard: Floats
) -> None:
    samples, used, row, first = heard.shape[1], 0, 0, 0
    for byte in range(len(bitmap)):
        if bitmap[byte]:
            for bit in range(8):
                if bitmap[byte] >> bit & 1:
                    while 8 * byte + bit >= first + samples:
                        row, first = row + 1, first + samples
                    heard[rows[row], 8 * byte + bit - first] += steps[used] * np.float64(quanta[row])
                    used += 1


@compiled
def _average(told: Floats, heard: Floats, degrees: Floats, means: Floats, prices: Floats) -> None:
    for flow in range(len(told)):
        for t in range(told.shape[1]):
            own = degrees[flow] * told[flow, t]
            means[flow, t] += RELAXATION * ((own + heard[flow, t]) / 2 - means[flow, t])
            prices[flow, t] += RELAXATION * (own - heard[flow, t]) / 2
