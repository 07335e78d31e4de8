"""The paper's own iteration: the routers agree on the shared factor by consensus, as they do on the anomalies."""

import math

import numpy as np

from netcartography.methods.in_network.messages import Port
from netcartography.numerics.arrays import Bools, Floats


class Factors:
    """The low-rank part is PQ. The router holds its own rows of P and a copy of Q, and in a step, with N routers:

        Q ← argmin ½‖Ω∘(V − PQ)‖² + λ*‖Q‖²/2N + ⟨O, Q⟩ + Σ c‖Q − (its last Q + the neighbour's)/2‖²
        P ← argmin ½‖Ω∘(V − PQ)‖² + λ*‖P‖²/2
        O ← O + Σ c(Q − the neighbour's)

    The sums are over its neighbours. The problem is not convex, and `rank` must be at least that of the optimum.
    """

    def __init__(self, port: Port, seen: Bools, rank: int, nuclear: float, size: float, routers: int) -> None:
        """`size` is the norm of all routers' counters. Q's curvatures lie between it and λ*, and so does c."""
        self.port, self.seen, self.nuclear, self.routers = port, seen.astype(float), nuclear, routers
        self.penalty = math.sqrt(max(size, nuclear) * nuclear) / routers / 2
        links, samples = seen.shape
        # Every router draws the same Q, so the copies agree from the start.
        self.shared = np.random.default_rng(0).standard_normal((rank, samples)) * math.sqrt(size / rank / samples)
        self.own, self.prices = np.zeros((links, rank)), np.zeros((rank, samples))
        self.heard = len(port.neighbours) * self.shared

    async def step(self, targets: Floats) -> Floats:
        """This router's rows of PQ, after one exchange."""
        targets, degree, identity = self.seen * targets, len(self.port.neighbours), np.eye(len(self.shared))
        grams = (self.shared * self.seen[:, None]) @ self.shared.T + self.nuclear * identity
        self.own = np.linalg.solve(grams, (targets @ self.shared.T)[..., None])[..., 0]

        ridge = self.nuclear / self.routers + 2 * self.penalty * degree
        pulled = (self.penalty * (degree * self.shared + self.heard) - self.prices) / ridge
        # A router has few links, so each sample's ridge regression is solved on that side.
        grams = self.own @ self.own.T * self.seen.T[:, None] * self.seen.T[..., None] + ridge * np.eye(len(self.own))
        misfit = (targets - self.seen * (self.own @ pulled)).T[..., None]
        self.shared = pulled + self.own.T @ np.linalg.solve(grams, misfit)[..., 0].T

        messages = await self.port.exchange(dict.fromkeys(self.port.neighbours, (self.shared,)))
        self.heard = sum((message[0] for message in messages.values()), np.zeros_like(self.shared))
        self.prices += self.penalty * (degree * self.shared - self.heard)
        return self.own @ self.shared
