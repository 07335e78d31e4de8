"""A spanning tree that the routers build for themselves, and along which they work out whatever is global."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from netcartography.methods.in_network.messages import Message, Port, as_message

UNKNOWN = -1


@dataclass(frozen=True)
class Tree:
    """One router's place in the tree. The root has no parent."""

    port: Port
    root: int
    parent: int | None
    children: tuple[int, ...]

    async def gather(self, parts: Iterable[ArrayLike], combine: np.ufunc = np.add) -> Message:
        """Pass up, and return, the parts combined over this router's subtree."""
        combined = as_message(parts)
        for child in self.children:
            for own, theirs in zip(combined, await self.port.receive(child), strict=True):
                combine(own, theirs, out=own)
        if self.parent is not None:
            self.port.send(self.parent, combined)
        return combined

    async def spread(self, parts: Iterable[ArrayLike]) -> Message:
        """The root's parts, at every router."""
        message = as_message(parts) if self.parent is None else await self.port.receive(self.parent)
        for child in self.children:
            self.port.send(child, message)
        return message

    async def agree(
        self, *parts: ArrayLike, combine: np.ufunc = np.add, decide: Callable[..., Iterable[ArrayLike]] | None = None
    ) -> Message:
        """The parts combined over all routers, or else what the root decides from those."""
        combined = await self.gather(parts, combine)
        return await self.spread(decide(*combined) if decide and self.parent is None else combined)


class _Claim(NamedTuple):
    """`height` is that of the router's subtree, known once all of it has settled on this root."""

    root_degree: int
    root: int
    parent: int = UNKNOWN
    height: int = UNKNOWN
    last_round: int = UNKNOWN


async def grow_tree(port: Port) -> Tree:
    """Elect the router with the most neighbours, and grow a breadth-first tree from it. Each island elects its own.

    Claims flood the network. Only the winner's tree can settle, since any other borders on a router that rejects it.
    The winner then names a round, late enough for all to hear of it, in which to stop. No one needs the network's size.
    """
    claim, children = _Claim(len(port.neighbours), port.number), []
    for round_ in count():
        messages = await port.exchange(dict.fromkeys(port.neighbours, (np.array(claim, np.int32),)))
        heard = {neighbour: _Claim(*message[0].tolist()) for neighbour, message in messages.items()}
        best = max(heard, key=lambda neighbour: heard[neighbour][:2], default=None)
        if best is not None and heard[best][:2] > claim[:2]:
            claim = _Claim(heard[best].root_degree, heard[best].root, best)
        elif all(other.root == claim.root for other in heard.values()):
            children = [neighbour for neighbour, other in heard.items() if other.parent == port.number]
            heights = [heard[child].height for child in children]
            if claim.parent != UNKNOWN:
                claim = claim._replace(last_round=heard[claim.parent].last_round)
            if claim.height == UNKNOWN and UNKNOWN not in heights:
                claim = claim._replace(height=max(heights, default=-1) + 1)
                if claim.parent == UNKNOWN:
                    claim = claim._replace(last_round=round_ + claim.height)
        if round_ == claim.last_round:
            break
    return Tree(port, claim.root, None if claim.parent == UNKNOWN else claim.parent, tuple(children))
