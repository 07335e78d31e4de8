"""What enters a router must leave it: each router's books, and how far they are off."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from netcartography.network.conservation import conservation_of
from netcartography.network.patched import PatchedLoads
from netcartography.network.topology import Topology
from netcartography.numerics.arrays import Bools, Floats, Ints
from netcartography.numerics.quantiles import quantile_seen

TOLERANCE = (0.004, 0.05)  # of a router's traffic; between these bounds it follows what the other routers show
NOISIEST = 0.03  # of a counter's value
TINY = 1e-30


def median_seen(values: Floats) -> float:
    return quantile_seen(values, 0.5).item()


@dataclass(frozen=True)
class Edit:
    """Read `columns` as `factor` times what `sources` show."""

    columns: tuple[int, ...]
    sources: tuple[int, ...]
    factor: float = 1.0


@dataclass(frozen=True)
class Books:
    """By sample: what enters less what leaves, and the steady error and the noise that are no cause for alarm."""

    excess: Floats
    slack: Floats
    noise: Floats

    @property
    def typical_excess(self) -> float:
        return median_seen(np.abs(self.excess))

    def misfit(self) -> float:
        """Above 1 where the books are off, steadily or to and fro. NaN where too few samples are complete."""
        return self.misfits(np.arange(len(self.excess))).item()

    def misfits(self, rows: Ints) -> Floats:
        """The misfit of each window, whose rows run along the last axis."""
        excess, slack, noise = self.excess[rows], self.slack[rows], self.noise[rows]
        count = np.count_nonzero(~np.isnan(excess), axis=-1, keepdims=True)
        steady = np.abs(quantile_seen(excess / (slack + 6 * noise / np.sqrt(np.maximum(count, 1))), 0.5))
        misfit = np.maximum(steady, quantile_seen(np.abs(excess) / (slack + 3 * noise), 0.5))
        return np.where(count < max(3, rows.shape[-1] / 2), np.nan, misfit)[..., 0]


def _router_signs(topology: Topology, counters: Sequence[str], usable: Bools) -> tuple[np.ndarray, Bools]:
    # A counter of parallel links goes before those of its members.
    columns = sorted(np.flatnonzero(usable).tolist(), key=lambda column: -len(topology.counters[counters[column]]))
    conservation = conservation_of(topology, [counters[column] for column in columns] + _no_edge(topology))
    cells = conservation.matrix[:, : len(columns)].tocoo()
    signs = np.zeros((len(topology.nodes), len(counters)), np.int8)
    signs[cells.row, np.array(columns, np.int64)[cells.col]] = np.sign(cells.data)
    return signs, conservation.closed


def _no_edge(topology: Topology) -> list[str]:
    """The edge counters that are known to be zero: where edge ports are listed, a router with none is a transit."""
    edged = {port.node for port in topology.edge_ports}
    neighbours = Counter(source for source, _ in topology.parallel)
    transit = [node for node in topology.nodes if edged and node not in edged and neighbours[node] > 1]
    return [f"{node}:{side}" for node in transit for side in ("in", "out")]


class Balance:
    """`signs` is +1 where a counter enters a router and -1 where it leaves. `whole` routers have all their counters."""

    def __init__(self, topology: Topology, counters: Sequence[str], values: Floats, window: int) -> None:
        self.signs, self.whole = _router_signs(topology, counters, ~np.isnan(np.fmax.reduce(values)))
        self.loads = PatchedLoads(values)
        self.rows = np.arange(len(values))
        windows = np.array_split(self.rows, max(1, len(values) // window))
        self._windows = [np.array(list(alike)) for _, alike in groupby(windows, len)]
        self._tolerance = self._noise = 1.0
        some = self.rows[:: len(values) // 500 + 1]
        books = [self.books([router], some) for router in np.flatnonzero(self.whole).tolist()]
        books = [each for each in books if median_seen(each.slack) > 2 * TINY]
        self._tolerance, self._noise = TOLERANCE[1], NOISIEST
        if len(books) > 2:
            bias = median_seen(np.abs([median_seen(each.excess / each.slack) for each in books]))
            noise = median_seen(np.array([median_seen(np.abs(each.excess) / each.noise) for each in books]))
            self._tolerance = float(np.fmax(np.fmin(8 * bias, TOLERANCE[1]), TOLERANCE[0]))
            self._noise = float(np.fmin(1.5 * noise, NOISIEST))

    def books(self, routers: Sequence[int], rows: Ints, edit: Edit | None = None) -> Books:
        """For these routers taken as one."""
        signs = self.signs[list(routers)].sum(axis=0)
        columns = np.flatnonzero(signs)
        moved = dict(zip(edit.columns, edit.sources, strict=True)) if edit else {}
        sources = [moved.get(column, column) for column in columns.tolist()]
        factors = np.where(np.isin(columns, list(moved)), edit.factor if edit else 1.0, 1.0)
        values, doubt = self.loads.at(rows, sources) * factors
        noise = self._noise * np.linalg.norm(values, axis=1) + 1.5 * np.linalg.norm(doubt, axis=1)
        return Books(values @ signs[columns], self._tolerance * values.sum(axis=1) / 2 + TINY, noise + TINY)

    def routers_of(self, columns: Sequence[int]) -> list[int]:
        """The fully counted routers in whose books these counters stand."""
        return np.flatnonzero(self.signs[:, list(columns)].any(axis=1) & self.whole).tolist()

    def faulty_rows(self, router: int) -> Ints:
        books = self.books([router], self.rows)
        return np.concatenate([self.rows[:0], *(rows[books.misfits(rows) > 1].ravel() for rows in self._windows)])

    def apply(self, edit: Edit) -> Bools:
        """Make the edit wherever it helps the books, and say where that is."""
        before, after = (
            sum(np.abs(self.books([router], self.rows, tried).excess) for router in self.routers_of(edit.columns))
            for tried in (None, edit)
        )
        helps, harms = np.less(after, before), np.greater(after, before)
        # The stretch in which it helps most often takes in the samples that are incomplete.
        score = np.append(0, np.cumsum(helps * 1.0 - harms + 1e-6))
        stop = int((score - np.minimum.accumulate(score)).argmax())
        stretch = (self.rows >= score[: stop + 1].argmin()) & (self.rows < stop)
        rows = np.flatnonzero(stretch | helps)
        self.loads.rewrite(rows, edit.columns, self.loads.at(rows, edit.sources) * edit.factor)
        return stretch
