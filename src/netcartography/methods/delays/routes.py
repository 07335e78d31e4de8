"""Which links each path crosses, now and while a circuit is down."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from netcartography.numerics.arrays import Floats, Ints

Down = frozenset[int]
ALL_UP: Down = frozenset()


@dataclass(frozen=True, eq=False)
class Routes:
    """`without(down)` is the path-link matrix while those links are down; a path that they cut has an empty row.

    `circuits` are the links that fail together, and `cost` is each link's IGP weight.
    """

    without: Callable[[Down], sparse.csr_array]
    circuits: Sequence[tuple[int, ...]]
    cost: Floats

    @property
    def matrix(self) -> sparse.csr_array:
        return self.without(ALL_UP)

    @property
    def links(self) -> int:
        return len(self.cost)

    @cached_property
    def reverse(self) -> Ints:
        """Each link's other direction, or itself."""
        other = np.arange(self.links)
        for circuit in self.circuits:
            other[list(circuit)] = circuit[::-1]
        return other

    def crossed(self, path: Ints, step: Ints, down: Sequence[Down]) -> sparse.csr_array:
        """A row for each probe, where `down` holds the links that are down at each step."""
        states = {state: number for number, state in enumerate(dict.fromkeys([ALL_UP, *down]))}
        state = np.array([states[each] for each in down], np.int64)[step]
        if not state.any():
            return self.matrix[path]
        blocks = [self.without(each)[path[state == number]] for each, number in states.items()]
        return sparse.csr_array(sparse.vstack(blocks))[np.argsort(np.argsort(state, kind="stable"))]
