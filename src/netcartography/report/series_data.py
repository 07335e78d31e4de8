"""The loads and the traffic matrix over time, pooled by maximum until they fit the page."""

import numpy as np
import pandas as pd

from netcartography.analysis.demands import Demands
from netcartography.analysis.fill import FilledLoads
from netcartography.network.routing import Routing
from netcartography.report.packing import Json, as_bytes, at_peaks, pack_series, pool_width

MOST_LOAD_CELLS = 1_050_000  # a week of five-minute polls on 500 counters is not pooled
MOST_DEMAND_CELLS = 600_000
MOST_FRAMES = 4032
MEASURED, ESTIMATED, MISREAD = range(3)


def load_data(filled: FilledLoads, misread: pd.DataFrame, step_s: float) -> Json:
    """A frame holds its highest sample, with that sample's own state and range."""
    loads = filled.loads.to_numpy()
    width = pool_width(len(loads), min(MOST_LOAD_CELLS // loads.shape[1], MOST_FRAMES), step_s)
    wrong = misread.reindex(columns=filled.loads.columns, fill_value=False)
    tables = filled.loads, filled.low, filled.high, filled.measured, wrong
    peak, low, high, measured, misreads = at_peaks([table.to_numpy() for table in tables], width)
    return {
        "width": width,
        "values": pack_series(peak, "u2"),
        "below": pack_series(peak - low, "u1"),
        "above": pack_series(high - peak, "u1"),
        "states": as_bytes(np.select([misreads, measured], [MISREAD, MEASURED], ESTIMATED).T, "u1"),
    }


def demand_data(demands: Demands, routing: Routing, step_s: float) -> Json:
    values = demands.demands.to_numpy()
    width = pool_width(len(values), min(MOST_DEMAND_CELLS // values.shape[1], MOST_FRAMES), step_s)
    peak, low, high = at_peaks([values, demands.low.to_numpy(), demands.high.to_numpy()], width)
    return {
        "width": width,
        "sources": as_bytes(routing.pairs[:, 0], "u2"),
        "targets": as_bytes(routing.pairs[:, 1], "u2"),
        "values": pack_series(peak, "u1"),
        "below": pack_series(peak - low, "u1"),
        "above": pack_series(high - peak, "u1"),
    }
