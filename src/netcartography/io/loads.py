"""Reading link loads, wherever they are kept."""

from os import PathLike
from pathlib import Path

import pandas as pd

from netcartography.errors import InputError
from netcartography.network.topology import Topology


def read_loads(source: str | PathLike[str], topology: Topology | None = None) -> pd.DataFrame:
    path = Path(source)
    table = pd.read_parquet(path) if path.suffix == ".parquet" else pd.read_csv(path)
    time = pd.DatetimeIndex(pd.to_datetime(table.pop("time"), utc=True), name="time")
    loads = table.astype(float).set_index(time)
    if topology and (unknown := [name for name in loads if name not in topology.counters]):
        raise InputError(f"{path}: the topology has no counter {unknown[0]!r}. Rename or remove the column.")
    loads.attrs = {"findings": (), "sources": (path,), "unit": "bit/s"}
    return loads
