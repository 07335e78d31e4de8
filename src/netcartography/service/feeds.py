"""Where the newest loads and probes come from: a Prometheus server, or the end of a file that grows."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd

from netcartography.errors import InputError
from netcartography.io.loads import read_loads
from netcartography.io.probes import read_probes
from netcartography.network.topology import Topology
from netcartography.service.config import Config, ProbeSource, Source
from netcartography.service.file_tail import read_tail

Feed = Callable[[Topology, pd.Timestamp, pd.Timestamp], pd.DataFrame]
"""The table from at least as early as one time, where the source has them, up to another."""


def loads_feed(config: Config, *, strict: bool = False) -> Feed:
    """Unless `strict`, unknown counters are left out: the topology and the poller seldom change at one moment."""
    read = partial(read_loads, step=f"{config.step.total_seconds():g}s")
    source = config.loads if strict else replace(config.loads, skip_unknown=True)
    return partial(_fetch, source, read, lambda loads: loads.index[0])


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
    try:
        if source.is_server:
            return read(source.source, since=since.isoformat())
        return read_tail(Path(source.source), read, lambda table: first_time(table) <= since)
    except InputError as error:
        # The readers name options as the command line spells them.
        raise InputError(re.sub(r"(?<= )--([a-z-]+)", lambda name: name[1].replace("-", "_"), str(error))) from None
