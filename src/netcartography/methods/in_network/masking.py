"""Sums over the tree in which no router's own term is sent.

Every two neighbours share a stream of random integers, which one adds to its term and the other subtracts. The terms
are fixed-point integers that wrap around, so the masks cancel exactly, and only in the sum over the whole network.
"""

import secrets
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from netcartography.methods.in_network.messages import Message
from netcartography.methods.in_network.tree import Tree
from netcartography.numerics.arrays import Floats

HEADROOM = 8  # how far terms may outgrow the last ones before a sum has to be repeated
SMALLEST = 1e-200


@dataclass(frozen=True, eq=False)
class Masks:
    tree: Tree
    streams: dict[int, np.random.SFC64]

    @classmethod
    async def arrange(cls, tree: Tree) -> "Masks":
        seeds = {neighbour: np.frombuffer(secrets.token_bytes(16), np.uint64) for neighbour in tree.port.neighbours}
        theirs = await tree.port.exchange({neighbour: (seed,) for neighbour, seed in seeds.items()})
        return cls(tree, {neighbour: np.random.SFC64(seed ^ theirs[neighbour][0]) for neighbour, seed in seeds.items()})

    async def add_up(
        self,
        terms: Sequence[tuple[Floats, type[np.signedinteger]]],
        decide: Callable[..., Iterable[ArrayLike]],
        expected: Floats | None,
        unmasked: ArrayLike = (),
    ) -> tuple[Message, Floats, Floats]:
        """What the root decides from the terms' sums, the bounds on those sums, and the sum of `unmasked`.

        Each term comes with the integer type to carry it. The fixed point is set by the bounds that are `expected`,
        such as the last call's. Finding them takes a further pass.
        """
        own = np.exp2(np.ceil(np.log2([np.abs(term).max(initial=SMALLEST) for term, _ in terms])))
        bounds = (await self.tree.agree(own))[0] if expected is None else expected
        while True:
            limits = HEADROOM * bounds
            quanta = [limit / (np.iinfo(kind).max // 2) for limit, (_, kind) in zip(limits, terms, strict=True)]
            hidden = [
                self._masked(np.rint(term / quantum if size <= limit else 0 * term).astype(kind))
                for (term, kind), quantum, size, limit in zip(terms, quanta, own, limits, strict=True)
            ]
            bounds, plain, *sums = await self.tree.gather((own, unmasked, *hidden))
            deciding = self.tree.parent is None and (bounds <= limits).all()
            decision = decide(*map(np.multiply, sums, quanta)) if deciding else ()
            bounds, plain, *decided = await self.tree.spread((bounds, plain, *decision))
            if (bounds <= limits).all():
                return tuple(decided), bounds, plain

    def _masked(self, term: np.ndarray) -> np.ndarray:
        for neighbour, stream in self.streams.items():
            mask = stream.random_raw(term.nbytes // 8 + 1).view(term.dtype)[: term.size].reshape(term.shape)
            (np.add if neighbour < self.tree.port.number else np.subtract)(term, mask, out=term)
        return term
