"""Loads from RRD files, as LibreNMS, Cacti and MRTG keep them, read through the `rrdtool` program."""

import math
import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from netcartography.errors import InputError
from netcartography.findings import Finding
from netcartography.io import roles
from netcartography.io.delimited import read_list
from netcartography.io.options import LoadOptions
from netcartography.io.rate_units import Unit, stated_unit
from netcartography.io.source import USUAL_SPAN, Source, period
from netcartography.io.text import naming
from netcartography.network import limits
from netcartography.network.matching import no_match
from netcartography.network.names import Names
from netcartography.network.series import SECOND, Direction, Port, Series, format_time
from netcartography.units import format_duration, format_rate, some_names

BYTES = Unit(8.0)
MRTG: dict[str, Direction] = {"ds0": "in", "ds1": "out"}
FILE = ("file", "path", "rrd", "datasourcepath", "portid")


@dataclass(frozen=True)
class _File:
    """Times are in seconds. `archives` holds each archive of averages as its (step, span), the finest first."""

    path: Path
    device: str
    port: str
    info: dict[str, str]
    sides: dict[str, Direction]
    archives: list[tuple[int, int]]

    @property
    def last_update(self) -> int:
        return int(self.info["last_update"])

    def archive_back_to(self, since: int) -> tuple[int, int]:
        """The step of the finest archive that reaches so far back, or else of the longest, and where it starts."""
        starts = [(step, self.last_update // step * step - span) for step, span in self.archives]
        return next((each for each in starts if each[1] <= since + each[0]), min(starts, key=lambda each: each[1]))


def _rrdtool(command: str, path: Path, *arguments: object) -> str:
    if not (program := shutil.which("rrdtool")):
        raise InputError("RRD files are read with the program rrdtool, which is not on the PATH. Install it.")
    line = [program, command, str(path.absolute()), *map(str, arguments)]
    # Other locales print decimal commas.
    done = subprocess.run(
        line, capture_output=True, encoding="utf-8", errors="replace", env=os.environ | {"LC_ALL": "C"}
    )
    if done.returncode:
        raise InputError(f"rrdtool cannot read {path.name} ({done.stderr.strip()}). Mend the file, or move it away.")
    return done.stdout


def _inspect(path: Path, device: str, port: str, options: LoadOptions) -> _File:
    info = {key: value.strip('"') for key, value in re.findall(r"^(\S+) = (.*)$", _rrdtool("info", path), re.MULTILINE)}
    sources = [found[1] for key in info if (found := re.fullmatch(r"ds\[(.+)\]\.type", key))]
    sides = {name: side for name in sources if (side := roles.direction_of(name, options) or MRTG.get(name))}
    archives = []
    for name in (key.removesuffix("cf") for key, value in info.items() if key.endswith("].cf") and value == "AVERAGE"):
        step = int(info["step"]) * int(info[f"{name}pdp_per_row"])
        archives.append((step, step * int(info[f"{name}rows"])))
    if sides and not archives:
        raise InputError(f"{path.name} keeps no AVERAGE archive, and peaks are no measure of traffic. Leave it out.")
    return _File(path, device, port, info, sides, sorted(archives))


def _listed_ports(root: Path, listing: Path) -> list[tuple[Path, str, str]]:
    with naming(listing):
        table = read_list(listing, FILE, roles.DEVICE, roles.PORT)
        files, devices, ports = (table.texts(table.find(aliases)) for aliases in (FILE, roles.DEVICE, roles.PORT))
        for row, cells in enumerate(zip(files, devices, ports, strict=True)):
            if not all(cells):
                raise InputError(f"{table.row_name(row)}: the file, the device or the port is missing. Give all three.")
    return [
        (root / _file_name(file, device), device, port)
        for file, device, port in zip(files, devices, ports, strict=True)
    ]


def _file_name(cell: str, device: str) -> str:
    """LibreNMS names a file by its port_id, and Cacti's database writes its folder as <path_rra>."""
    if port_id := re.fullmatch(r"(\d+)(\.0+)?", cell):
        return f"{device}/port-id{port_id[1]}.rrd"
    return cell.removeprefix("<path_rra>/")


def _found_ports(source: Path) -> list[tuple[Path, str, str]]:
    """The folder names the device, unless all the files lie directly in `source`."""
    if not source.is_dir():
        source.stat()
        return [(source, "", source.stem)]
    paths = sorted(path for path in source.rglob("*.[rR][rR][dD]") if path.is_file())
    # LibreNMS keeps many other files, some with octets in them, beside those of the ports.
    paths = [path for path in paths if re.fullmatch(r"port-(id)?\d+", path.stem)] or paths
    if not paths:
        raise InputError("this is a folder with no RRD files. Name a file of loads, or a folder of RRD files.")
    return [(path, "" if path.parent == source else path.parent.name, path.stem) for path in paths]


def read_rrd(source: Path, options: LoadOptions, names: Names | None) -> Source:
    if options.counters:
        raise InputError("RRD files hold rates, not running totals. Leave out --counters.")
    listing = [Path(options.rrd_ports)] if options.rrd_ports else []
    ports = _listed_ports(source if source.is_dir() else source.parent, *listing) if listing else _found_ports(source)
    chosen = [each for each in ports if not names or any(names.place(Port(*each[1:], side)) for side in MRTG.values())]
    if names and not chosen:
        raise InputError(f"{no_match(' '.join(ports[0][1:]).strip(), names)} --rrd-ports says which port a file holds.")
    limits.check_counters(2 * len(chosen))
    findings = []
    if absent := [str(path) for path, _, _ in chosen if not path.exists()]:
        findings.append(
            Finding("warning", "no_data", "", f"There is no {some_names(absent)}, which --rrd-ports lists.")
        )
    files = [file for each in chosen if each[0].exists() and (file := _inspect(*each, options)).sides]
    if not files:
        raise InputError(
            "no RRD file with a port's traffic was found. Check the paths, or give --in-column and --out-column."
        )
    newest = max(files, key=lambda file: file.last_update)
    finest, span = newest.archives[0]
    since, until = (
        moment // SECOND
        for moment in period(options, newest.last_update // finest * finest * SECOND, min(USUAL_SPAN, span * SECOND))
    )
    until = min(until, newest.last_update)
    step = max(file.archive_back_to(since)[0] for file in files)
    if step > finest:
        message = (
            f"So far back, the RRD files keep only averages over {format_duration(step)}, which hide short incidents."
        )
        mend = f"They keep {format_duration(finest)} for the last {format_duration(span)}."
        findings.append(Finding("warning", "coarse_archive", "", f"{message} {mend}"))
    limits.check_values(2 * len(files) * (until - max(since, newest.archive_back_to(since)[1])) / step)
    fetched = [_fetch(file, since, until, step, options, findings) for file in files]
    series = _from_first_sample([item for each in fetched for item in each])
    if ended := [f"{file.device} {file.port}".strip() for file, each in zip(files, fetched, strict=True) if not each]:
        findings.append(Finding("warning", "no_data", "", f"The files of {some_names(ended)} end before this period."))
    if not series:
        raise InputError(
            f"the files have no samples in that period; they end at {format_time(newest.last_update * SECOND)}. "
            "Check --since and --until."
        )
    return Source(series, findings, True, False, [*(file.path for file in files), *listing], step * SECOND)


def _from_first_sample(series: list[Series]) -> list[Series]:
    """An archive is full of empty rows from before its file was made. They are no lost polls."""
    starts = [item.time[item.present.argmax()] for item in series if item.present.any()]
    first = min(starts, default=0)
    return [item.only(item.time >= first) for item in series if starts]


def _fetch(
    file: _File, since: int, until: int, common: int, options: LoadOptions, findings: list[Finding]
) -> list[Series]:
    step, oldest = file.archive_back_to(since)
    start, end = -(-max(since, oldest) // common) * common, min(until, file.last_update) // common * common
    if start >= end:
        return []
    # rrdtool adds the row after an end that lies on a boundary, and may then choose another archive.
    header, _, body = _rrdtool("fetch", file.path, "AVERAGE", "-r", step, "-s", start, "-e", end - 1).partition("\n")
    rows = np.array(body.replace(":", " ").split(), float).reshape(-1, len(header.split()) + 1)
    rows = rows[rows[:, 0] <= end]
    # A row is stamped with the end of its interval.
    time = ((rows[:, 0].astype(np.int64) - 1) // common * common) * SECOND
    moments, row = np.unique(time, return_inverse=True)
    series = []
    for name, side in file.sides.items():
        if file.info[f"ds[{name}].type"] == "GAUGE" and not options.unit:
            raise InputError(f"{name} in {file.path.name} is a gauge, whose unit is not kept. Give --unit.")
        unit, raw = stated_unit(options.unit) if options.unit else BYTES, rows[:, 1 + header.split().index(name)]
        port, ceiling = Port(file.device, file.port, side), float(file.info[f"ds[{name}].max"])
        if not math.isnan(ceiling) and np.count_nonzero((raw[:-1] > 0.8 * ceiling) & np.isnan(raw[1:])):
            most = format_rate(ceiling * unit.factor)
            message = f"{port.label} has gaps where it nears {most}, above which {file.path.name} drops samples."
            findings.append(
                Finding("warning", "rrd_maximum", port.label, f"{message} Raise it with `rrdtool tune --maximum`.")
            )
        values = np.bincount(row, raw) / np.bincount(row) * unit.factor
        series.append(Series(port.label, moments, values, port, unit.percent, str(file.path)))
    return series
