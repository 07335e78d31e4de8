"""What to say of a counter whose silence no window can see across: what it usually reads at that hour."""

from collections.abc import Iterator
from functools import cache

import numpy as np
import pandas as pd

from netcartography.numerics.arrays import Bools, Floats, Ints
from netcartography.numerics.paged import block_rows, read_rows

LEAST_SAMPLES = 10  # in an hour of the day, for it to have a range of its own


def with_usual_day(table: Floats, quantile: float, hours: Ints, routed_by: Ints, polled: Bools) -> Iterator[Floats]:
    """The table in blocks, with its gaps set to this quantile of the samples that had the same hour and routing.

    Where those are too few, any hour will do, and then any routing. A counter that was never `polled` is filled only
    in the rows that are wholly empty, since elsewhere the routing has failed to determine it.
    """

    def quantiles(chosen: Bools, least: int) -> Floats:
        chosen = chosen & (chosen.cumsum() % -(-chosen.sum() // 2000) == 0)  # a sample is enough, and stays small
        rows = pd.DataFrame(np.vstack([read_rows(table, rows)[chosen[rows]] for rows in block_rows(table.shape)]))
        return rows.quantile(quantile).where(rows.count() >= least).to_numpy()

    @cache
    def usual(routing: int | None, hour: int | None) -> Floats:
        if routing is None:
            return quantiles(np.ones(len(table), bool), 1)
        if hour is None:
            own, wider = quantiles(routed_by == routing, 1), usual(None, None)
        else:
            own, wider = quantiles((routed_by == routing) & (hours == hour), LEAST_SAMPLES), usual(routing, None)
        return np.where(np.isnan(own), wider, own)

    for rows in block_rows(table.shape):
        block = read_rows(table, rows)
        lost = np.isnan(block)
        lost &= polled | lost.all(axis=1, keepdims=True)
        for row in np.flatnonzero(lost.any(axis=1)):
            block[row, lost[row]] = usual(routed_by[rows][row], hours[rows][row])[lost[row]]
        yield block
