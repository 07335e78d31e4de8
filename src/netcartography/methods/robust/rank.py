"""How many principal components stand above the noise."""

import numpy as np

from netcartography.methods.robust.scales import NEGLIGIBLE
from netcartography.numerics.arrays import Floats
from netcartography.numerics.thresholds import noise_edge

CLIFF = 4.0  # a ratio of neighbouring singular values that noise does not produce
ROWS_PER_AXIS = 5  # with fewer, and no cliff, the fit would follow its own rows and flag new ones
LEAST_TAIL = 0.25  # the share of the spectrum that must lie below a cliff


def choose_rank(values: Floats, rows: int, columns: int) -> int:
    """Gavish and Donoho's threshold for unknown noise, on the singular values of a matrix of this shape. At least 1.

    That rule takes the median value for noise, so it cannot see a rank above half the columns. A later cliff can.
    """
    short = min(rows, columns)
    if short < 2:
        return 1
    values = np.maximum(values[:short], NEGLIGIBLE * max(values[0], 1))
    edge = noise_edge(values, short / max(rows, columns))
    drops = (values[:-1] / values[1:])[: int(short * (1 - LEAST_TAIL))]
    return max(
        min(int(np.sum(values > edge)), rows // ROWS_PER_AXIS), int(np.flatnonzero(drops >= CLIFF).max(initial=0)) + 1
    )
