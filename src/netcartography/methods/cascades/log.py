"""An event log in arrays: who adopted which cascade, when, and for how long each cascade was watched."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from netcartography.errors import InputError
from netcartography.methods.brief import Brief
from netcartography.numerics.arrays import Bools, Floats, Ints

Cells = tuple[Ints, Ints, Floats]  # cascade, node, and a time or a value
LATE = 1e-3  # a node joined late if its absence from the first cascades is less likely than this


@dataclass(frozen=True, eq=False, repr=False)
class CascadeLog(Brief):
    """Adoptions, sorted by cascade and then by time. Cascades are numbered again, in order of their start.

    `susceptibility` lists the cells that differ from 1. Make one with `from_events`.
    """

    cascade: Ints
    node: Ints
    time: Floats
    nodes: int
    until: float
    susceptibility: Cells

    @classmethod
    def from_events(
        cls,
        cascade: ArrayLike,
        node: ArrayLike,
        time: ArrayLike,
        *,
        nodes: int | None = None,
        until: float | None = None,
        susceptibility: tuple[ArrayLike, ArrayLike, ArrayLike] | None = None,
    ) -> "CascadeLog":
        """Only a node's first event in a cascade counts. The log ends at `until`, by default its last event.

        `susceptibility` is (cascade, node, value): a factor on the external hazard of those cells.
        """
        cascades, adopters, times = checked_cells(cascade, node, time, "time")
        if not len(times):
            raise InputError("There are no events. Give at least one.")
        nodes = int(adopters.max()) + 1 if nodes is None else nodes
        until = float(times.max()) if until is None else until
        if adopters.max() >= nodes or not times.max() <= until:
            raise InputError(f"An event lies beyond the {nodes} nodes, or after the log's end at {until}.")
        names, cascades = np.unique(cascades, return_inverse=True)
        order = np.lexsort((adopters, times, cascades))
        kept = order[np.sort(np.unique((cascades * nodes + adopters)[order], return_index=True)[1])]
        starts = times[kept][np.searchsorted(cascades[kept], np.arange(len(names)))]
        rank = np.argsort(np.argsort(starts, kind="stable"))
        kept = kept[np.argsort(rank[cascades[kept]], kind="stable")]
        where, whose, values = checked_cells(*(susceptibility or ((), (), ())), "susceptibility")
        if (values < 0).any():
            raise InputError("A susceptibility is negative. It multiplies a rate, so give zero or more.")
        used = np.isin(where, names) & (whose < nodes) & (values != 1)
        cells, last = np.unique((rank[np.searchsorted(names, where[used])] * nodes + whose[used])[::-1], True)
        special = cells // nodes, cells % nodes, values[used][::-1][last]
        return cls(rank[cascades[kept]], adopters[kept], times[kept], nodes, until, special)

    @cached_property
    def offsets(self) -> Ints:
        """Cascade c holds the events from `offsets[c]` up to `offsets[c + 1]`."""
        return offsets_of(self.cascade, int(self.cascade[-1]) + 1)

    @property
    def pairs(self) -> float:
        """The pairs of events within cascades, with which the time of a fit grows."""
        return float((np.diff(self.offsets).astype(float) ** 2).sum() / 2)

    @cached_property
    def start(self) -> Floats:
        return self.time[self.offsets[:-1]]

    @cached_property
    def age(self) -> Floats:
        """Each event's time since its cascade began."""
        return self.time - self.start[self.cascade]

    @cached_property
    def watched(self) -> Floats:
        """Each cascade is taken to be watched for as long as the longest lasted, or until the log ends."""
        return np.minimum(self.age.max(), self.until - self.start)

    @cached_property
    def seed(self) -> Bools:
        """The events that open their cascade. The model takes them as given."""
        return self.age == 0

    @cached_property
    def by_node(self) -> tuple[Ints, Ints]:
        """The events' numbers grouped by node, and each node's offset among them."""
        return np.argsort(self.node, kind="stable"), offsets_of(self.node, self.nodes)

    @cached_property
    def entry(self) -> Ints:
        """The first cascade that could have reached each node: a node cannot resist those before it existed."""
        events, offsets = self.by_node
        first = self.cascade[events[np.minimum(offsets[:-1], len(events) - 1)]]
        first = np.searchsorted(self.start, self.start[first])
        return np.where(np.diff(offsets) * np.log1p(-first / len(self.start)) < np.log(LATE), first, 0)


def offsets_of(groups: Ints, count: int) -> Ints:
    return np.concatenate([[0], np.cumsum(np.bincount(groups, minlength=count))])


def checked_cells(cascade: ArrayLike, node: ArrayLike, values: ArrayLike, name: str) -> Cells:
    cascades, nodes, numbers = np.asarray(cascade), np.asarray(node), np.asarray(values)
    if not cascades.shape == nodes.shape == numbers.shape == (numbers.size,):
        raise InputError(f"cascade, node and {name} must be one-dimensional and equally long.")
    if numbers.size and not all(each.dtype.kind in "iu" and each.min() >= 0 for each in (cascades, nodes)):
        raise InputError("Cascades and nodes must be numbered with whole numbers from 0, as by pandas.factorize.")
    if numbers.dtype.kind not in "iuf" or not np.isfinite(numbers).all():
        raise InputError(f"A {name} is not a finite number. Leave out the nodes that a cascade did not reach.")
    return cascades.astype(np.int64), nodes.astype(np.int64), numbers.astype(float)


def chosen_cells(cells: Cells, which: np.ndarray) -> Cells:
    return cells[0][which], cells[1][which], cells[2][which]
