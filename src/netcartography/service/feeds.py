"""Where the newest loads and probes come from: a Prometheus server, or the end of a file that grows."""

import re
import tempfile
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd

from netcartography.errors import InputError
from netcartography.findings import Finding
from netcartography.io.loads import read_loads
from netcartography.io.probes import read_probes
from netcartography.io.text import naming
from netcartography.network.topology import Topology
from netcartography.service.config import Config, ProbeSource, Source

FIRST_TAIL = 1 << 16  # bytes
MOST_BAD_LINES = 20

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
                *finished, _ = file.read().split(b"\n")
            try:
                table = _read_sound(excerpt, [header.rstrip(b"\n"), *finished], read)
                if whole or is_enough(table):
                    return table
            except InputError as error:
                # A few lines may not show the order of day and month, and only the whole file gives line numbers.
                if whole:
                    raise InputError(str(error).replace(str(excerpt), str(path))) from None
            size *= 8


def _read_sound(excerpt: Path, lines: list[bytes], read: Callable[[Path], pd.DataFrame]) -> pd.DataFrame:
    """Blank the few lines that the reader refuses, such as one that a dying poller tore. Each leaves a finding."""
    refusals: list[InputError] = []
    while True:
        excerpt.write_bytes(b"\n".join(lines) + b"\n")
        try:
            table = read(excerpt)
        except InputError as error:
            refusals.append(error)
            place = re.match(rf"{re.escape(str(excerpt))}: line (\d+)", str(error))
            if not place or not 1 < int(place[1]) <= len(lines) or len(refusals) > min(MOST_BAD_LINES, len(lines) / 4):
                raise refusals[0] from None
            lines[int(place[1]) - 1] = b""
        else:
            causes = (re.sub(r".*?: line \d+,? ?", "", str(error), count=1) for error in refusals)
            skipped = (Finding("warning", "bad_line", "", f"Left out a line: {cause}") for cause in causes)
            table.attrs["findings"] = (*table.attrs["findings"], *skipped)
            return table
