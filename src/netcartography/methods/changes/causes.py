"""The things that can move the counters, and what is believed of them before any change is seen."""

from dataclasses import dataclass
from functools import cached_property

from scipy import sparse

from netcartography.numerics.arrays import Floats, Ints
from netcartography.numerics.sparse_products import Columns


@dataclass(frozen=True, eq=False)
class Causes:
    """Sizes are in units of a typical counter's load.

    Columns with one `owner` are ways in which one thing can happen, and are never rivals. `rate` is the expected
    number of changes per sample and per e-fold of size, to which a column adds `habit_share` of the rate that its
    owner has shown. The owners are the first len(`shape`) columns. One cannot fall by much more than its `level`,
    of which it drifts by the share `drift` in a sample.
    They also fluctuate: within a `family`, their variances are expected in proportion to `shape`, and are never
    below `floor`.
    """

    owner: Ints
    rate: Floats
    habit_share: Floats
    level: Floats
    drift: float
    family: Ints
    shape: Floats
    floor: Floats


class Signatures:
    """What each cause does to the counters under one routing, shape (counters, causes)."""

    def __init__(self, matrix: sparse.sparray) -> None:
        self.matrix = sparse.csc_array(matrix)
        self.matrix.sort_indices()
        self.counters, self.causes = self.matrix.shape

    @cached_property
    def columns(self) -> Columns:
        return Columns.of(self.matrix)

    @cached_property
    def transposed(self) -> sparse.csc_array:
        """Stored by counter: a product runs faster over a few long lists than over many short ones."""
        return self.matrix.T.tocsc()

    def column(self, number: int) -> tuple[Ints, Floats]:
        """The counters that a cause moves, and their shares."""
        entries = slice(*self.matrix.indptr[number : number + 2])
        return self.matrix.indices[entries], self.matrix.data[entries]
