"""Reading probes, wherever they are kept."""

from dataclasses import astuple, fields, replace
from functools import partial
from os import fspath
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from netcartography.errors import InputError
from netcartography.findings import Finding
from netcartography.io.atlas import atlas_probes, is_json
from netcartography.io.delimited import parse_csv
from netcartography.io.in_memory import Tabular, file_or_frame
from netcartography.io.loads import StoredFinding
from netcartography.io.options import LoadOptions
from netcartography.io.probe_names import require_topology, router_names
from netcartography.io.probe_options import DelayOptions
from netcartography.io.probe_table import RawProbes, is_probes_header, table_probes
from netcartography.io.probe_units import refuse_mixed_units
from netcartography.io.source import period
from netcartography.io.table import frame_table, is_parquet, read_parquet
from netcartography.io.text import naming, read_utf8
from netcartography.io.times import parse_duration
from netcartography.network.names import Names
from netcartography.network.topology import Topology
from netcartography.numerics.arrays import Bools, Floats
from netcartography.units import counted, some_names

LONGEST_MS = 3_600_000


def read_probes(source: Tabular, topology: Topology | None = None, **options: Any) -> pd.DataFrame:
    """A row per probe, in order of time: `time` in UTC, `source`, `target` and `delay_ms`, which is NaN if it was lost.

    `source` is a table in a file or in memory, a file of RIPE Atlas ping results, or the URL of a Prometheus server
    that scrapes blackbox_exporter. `options` are those of the command line; see `DelayOptions` and `LoadOptions`.
    The result's `attrs` hold the `findings`, the `sources` that were read, and whether it is a `round_trip`.
    """
    source = file_or_frame(source, "probes", ("time", "source", "target", "delay_ms"))
    if topology is not None:
        require_topology(topology)
    own = DelayOptions(
        **{field.name: options.pop(field.name) for field in fields(DelayOptions) if field.name in options}
    )
    general = LoadOptions(**options)
    if isinstance(source, pd.DataFrame):
        probes = _frame(table_probes(frame_table(source), own, general), topology, own, general)
        # A table that was read before keeps what was learned then.
        before, now = source.attrs, probes.attrs
        probes.attrs = {name: before.get(name) or value for name, value in now.items()} | {
            "findings": tuple(
                dict.fromkeys(StoredFinding(*each) for part in (before, now) for each in part.get("findings", ()))
            ),
            "step_us": now["step_us"] or before.get("step_us"),
        }
        return probes
    if "://" in fspath(source):
        return _from_prometheus(fspath(source), topology, own, general)
    with naming(path := Path(source)):
        if is_parquet(path):
            raw = table_probes(read_parquet(path), own, general)
        elif is_json(data := read_utf8(path)):
            raw = atlas_probes(data.decode())
        else:
            raw = table_probes(parse_csv(data, partial(is_probes_header, options=own)), own, general)
        probes = _frame(raw, topology, own, general)
    probes.attrs["sources"] = (str(path.absolute()),)
    return probes


def _from_prometheus(url: str, topology: Topology | None, own: DelayOptions, general: LoadOptions) -> pd.DataFrame:
    from netcartography.io.blackbox import fetch_blackbox
    from netcartography.io.prometheus_client import Client

    with Client(url, general) as client, naming(client.address):
        return _frame(fetch_blackbox(client, own, general), topology, own, replace(general, since=None, until=None))


def _frame(raw: RawProbes, topology: Topology | None, own: DelayOptions, general: LoadOptions) -> pd.DataFrame:
    findings, round_trip = list(raw.findings), raw.round_trip or own.round_trip
    since, until = period(general, now=int(raw.time.max()) + 1)
    kept = (raw.time >= since) & (raw.time < until)
    source, target = (
        _matched(names, raw, kept, topology, general.skip_unknown, findings) for names in (raw.source, raw.target)
    )
    hosts = sorted({*source.categories, *target.categories})
    source, target = source.set_categories(hosts), target.set_categories(hosts)
    kept &= (source.codes >= 0) & (target.codes >= 0)
    if (looped := kept & (source.codes == target.codes)).any():
        findings.append(
            Finding("note", "self_probes", "", f"Left out {counted(looped.sum(), 'probe')} from a host to itself.")
        )
    kept &= ~looped
    if (endless := kept & (np.abs(raw.delay_ms) > LONGEST_MS) & np.isfinite(raw.delay_ms)).any():
        row = int(endless.argmax())
        raise raw.fault(row, f"a delay of {raw.delay_ms[row]:g} ms is over an hour. Mend it, or give --delay-unit.")
    time = pd.DatetimeIndex(raw.time.view("datetime64[us]"), tz="UTC")
    probes = pd.DataFrame(
        {"time": time, "source": source, "target": target, "delay_ms": _answered(raw.delay_ms, round_trip)}
    )
    probes = probes[kept]
    if probes.delay_ms.isna().all():
        cause = "every probe was lost" if len(probes) else "no probe is left"
        raise InputError(f"{cause}. Check the export, and any --since, --until and --skip-unknown.")
    refuse_mixed_units(probes, raw.fault)
    probes = probes.sort_values("time", kind="stable", ignore_index=True)
    probes.attrs = {
        "findings": tuple(StoredFinding(*astuple(finding)) for finding in dict.fromkeys(findings)),
        "sources": (),
        "round_trip": round_trip,
        "polled": raw.polled,
        "step_us": parse_duration(str(general.step), "--step") if general.step else None,
    }
    return probes


def _answered(delays: Floats, round_trip: bool) -> Floats:
    """Probers write 0 or -1 for a loss. Any other negative one-way delay comes from the clocks, and is kept."""
    negative = delays < 0
    flags = round_trip or (delays[negative] == -1).all()
    return np.where((delays == 0) | np.isinf(delays) | (negative & flags), np.nan, delays)


def _matched(
    names: pd.Categorical, raw: RawProbes, kept: Bools, topology: Topology | None, skip: bool, findings: list[Finding]
) -> pd.Categorical:
    """The routers that these hosts are. A host that is left out becomes a missing value."""
    if topology is None:
        return names
    hosts = list(names.categories[np.unique(names.codes[kept])])
    if skip and (
        unknown := [host for host, router in zip(hosts, map(Names(topology).router, hosts), strict=True) if not router]
    ):
        message = f"Left out the probes of {some_names(map(repr, unknown))}, which the topology does not have."
        findings.append(Finding("warning", "unknown_routers", "", message))
        hosts = sorted(set(hosts) - set(unknown))

    def fault(position: int, cause: str) -> InputError:
        return raw.fault(int(np.argmax(kept & (names == hosts[position]))), cause)

    routers = router_names(hosts, topology, fault, "Mend the name, or give --skip-unknown.")
    numbers = np.array([*(topology.node_number[router] for router in routers), -1])
    return pd.Categorical.from_codes(
        numbers[pd.Index(hosts).get_indexer(names.categories)][names.codes], list(topology.nodes)
    )
