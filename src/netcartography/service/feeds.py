"""Where the newest loads and probes come from: a Prometheus server, or the end of a file that grows."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd

from netcartography.errors import InputError
from netcartography.io.loads import read_loads
from netcartography.io.probes import read_probes
from netcartography.io.text import naming
from netcartography.network.topology import Topology
from netcartography.service.config import Config, ProbeSource, Source

FIRST_TAIL = 1 << 16  # bytes

Feed = Callable[[Topology, pd.Timestamp, pd.Timestamp], pd.DataFrame]
"""The table from at least as early as one time, where the source has them, up to another."""


def loads_feed(config: Config) -> Feed:
    read = partial(read_loads, step=f"{config.step.total_seconds():g}s")
    return partial(_fetch, config.loads, read, lambda loads: loads.index[0])


def probes_feed(source: ProbeSource) -> Feed:
    return partial(_fetch, source, read_probes, lambda probes: probes["time"].iloc[0])


def _fetch(
    source: Source,
    reader: Callable[..., pd.DataFrame],
    first_time: Callable[[pd.DataFrame], pd.Timestamp],
    topology: Topology,
    since: pd.Timestamp,
    now: pd.Timestamp,
) -> pd.DataFrame:
    read = partial(reader, topology=topology, until=now.isoformat(), **source.options)
    if source.is_server:
        return read(source.source, since=since.isoformat())
    return read_tail(Path(source.source), read, lambda table: first_time(table) <= since)


def read_tail(
    path: Path, read: Callable[[Path], pd.DataFrame], is_enough: Callable[[pd.DataFrame], bool]
) -> pd.DataFrame:
    """Read the header and as few of the last lines as will do. A line that is still being written is left out.

    Nothing is remembered between calls, so the file may be rotated or rewritten.
    """
    size = FIRST_TAIL
    with tempfile.TemporaryDirectory() as folder:
        excerpt = Path(folder) / "tail.csv"
        while True:
            with naming(path), path.open("rb") as file:
                header = file.readline()
                start = file.seek(max(file.tell(), path.stat().st_size - size))
                if not (whole := start == len(header)):
                    file.readline()
                lines = file.read()
            excerpt.write_bytes(header + lines[: lines.rfind(b"\n") + 1])
            try:
                if is_enough(table := read(excerpt)) or whole:
                    return table
            except InputError as error:
                # A few lines may not show the order of day and month, and only the whole file gives line numbers.
                if whole:
                    raise InputError(str(error).replace(str(excerpt), str(path))) from None
            size *= 8
