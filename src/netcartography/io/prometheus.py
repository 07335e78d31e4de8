"""Loads from a live Prometheus. Raw samples are fetched, as `query_range` would hide the times of the polls."""

import json
import re
import time
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from netcartography.errors import InputError
from netcartography.findings import Finding
from netcartography.io import roles
from netcartography.io.numbers import counts_from_floats
from netcartography.io.options import LoadOptions
from netcartography.io.prometheus_client import NOT_PROMETHEUS, Client
from netcartography.io.rate_units import stated_unit
from netcartography.io.source import USUAL_SPAN, Source, ended_early, period
from netcartography.io.table import column_key
from netcartography.network import limits
from netcartography.network.matching import no_match
from netcartography.network.names import Names, host_name
from netcartography.network.series import HOUR, SECOND, Port, Series, format_time
from netcartography.numerics.arrays import Floats
from netcartography.units import some_names

CHUNK = 6 * HOUR
SERIES_PER_QUERY = 200
Labels = Mapping[str, str]


@dataclass(frozen=True)
class _Wanted:
    labels: Labels
    label: str
    port: Port | None


def _any_of(label: str, values: Iterable[str]) -> str:
    """A matcher in which each value stands for itself alone."""
    if not re.fullmatch(r"[A-Za-z_]\w*", label, re.ASCII):
        raise InputError(f"{label!r} is not the name of a label. Give one such as ifName.")
    literal = (re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", value) for value in dict.fromkeys(values))
    return f"{label}=~{json.dumps('|'.join(literal), ensure_ascii=False)}"


def _selector(options: LoadOptions, *matchers: str) -> str:
    stated = (options.selector or "").strip().removeprefix("{").removesuffix("}").strip(" ,")
    matcher = r"""\s*[A-Za-z_]\w*\s*(?:=~?|![=~])\s*(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')\s*"""
    if stated and not re.fullmatch(rf"{matcher}(?:,{matcher})*", stated):
        raise InputError(f"""--selector {stated!r} is not a list of label matchers. Give one such as 'job="snmp"'.""")
    return "{" + ",".join(filter(None, [*matchers, stated])) + "}"


def _seconds(moment: int) -> str:
    return f"{moment / SECOND:.3f}"


def fetch_prometheus(client: Client, options: LoadOptions, names: Names | None) -> Source:
    since, until = period(options, int(time.time()) * SECOND, USUAL_SPAN)
    wanted, keys = _discover(client, options, names, since, until)
    pieces: dict[frozenset, list[np.ndarray]] = {frozenset(item.labels.items()): [] for item in wanted}
    fetched, asked = 0, 0.0
    for batch in _batches(wanted, keys[0]):
        matchers = [_any_of(key, (item.labels[key] for item in batch)) for key in ("__name__", *keys)]
        mine = {frozenset(item.labels.items()) for item in batch}
        for end in range(until, since, -CHUNK):
            # Prometheus 3 leaves out a sample at the very start of a range, so each chunk overlaps the one before.
            query = f"{_selector(options, *matchers)}[{min(CHUNK, end - since) // 1000 + 1}ms]"
            for identity, samples in _samples(client.get("query", {"query": query, "time": _seconds(end)})):
                if identity in mine and len(samples):
                    pieces[identity].append(samples)
                    fetched += len(samples)
            # Judged by the pace so far, so that a request for too much stops before it loads the server.
            asked += len(batch) * min(CHUNK, end - since)
            limits.check_values(fetched * len(wanted) * (until - since) / asked)
    shared = set.intersection(*(set(item.labels.items()) for item in wanted))
    series = [
        _series(item, parts, shared, options) for item, parts in zip(wanted, pieces.values(), strict=True) if parts
    ]
    if not series:
        raise InputError(
            f"there are no samples from {format_time(since)} to {format_time(until)}. Give --since and --until."
        )
    findings = [Finding("warning", "server_warning", "", f"Prometheus warns: {text}") for text in client.warnings]
    return Source(series, findings + ended_early(series, until), True, options.stamped == "end")


def _samples(answer: Any) -> list[tuple[frozenset, Floats]]:
    """Each series' labels, with its rows of time and value."""
    try:
        return [
            (frozenset(found["metric"].items()), np.array(found.get("values", ()), object).astype(float).reshape(-1, 2))
            for found in answer["result"]
        ]
    except (TypeError, KeyError, AttributeError, ValueError):
        raise InputError(f"the answer {NOT_PROMETHEUS}") from None


def _discover(
    client: Client, options: LoadOptions, names: Names | None, since: int, until: int
) -> tuple[list[_Wanted], list[str]]:
    """The series to fetch, found from the index alone, and the labels that name them."""
    if bool(options.counter_column) != bool(options.value_column):
        raise InputError("--counter-column and --value-column go together. Give both.")
    sides = {options.in_column or "ifHCInOctets": "in", options.out_column or "ifHCOutOctets": "out"}
    metrics = [options.value_column] if options.value_column else list(sides)
    if options.unit and not (options.value_column or options.in_column or options.out_column):
        raise InputError("--unit is for metrics that are rates. Name them with --in-column and --out-column.")
    match = _selector(options, _any_of("__name__", metrics))
    found: list[Labels] = client.get("series", {"match[]": match, "start": _seconds(since), "end": _seconds(until)})
    if not isinstance(found, list) or not all(isinstance(labels, dict) and "__name__" in labels for labels in found):
        raise InputError(f"the answer {NOT_PROMETHEUS}")
    if not found:
        raise InputError(
            f"there is no {' or '.join(metrics)} from {format_time(since)} to {format_time(until)}. "
            "Check --since, --until and --selector, or name the metrics with --in-column and --out-column."
        )
    if options.counter_column:
        keys = [_label(found, "counter", options.counter_column, (), None)]
        wanted = [_Wanted(labels, labels[keys[0]], None) for labels in found if keys[0] in labels]
    else:
        keys = [_label(found, "device", options.device_column, roles.DEVICE, names)]
        keys.append(_label(found, "port", options.port_column, (*roles.PORT[1:], "port"), None))
        wanted = []
        for labels in (labels for labels in found if all(key in labels for key in keys)):
            port = Port(
                host_name(labels[keys[0]]), labels[keys[1]], "in" if sides[labels["__name__"]] == "in" else "out"
            )
            if not names or names.place(port):
                wanted.append(_Wanted(labels, port.label, port))
        if names and not wanted:
            raise no_match(" ".join(found[0].get(key, "") for key in keys), names)
    limits.check_counters(len(wanted))
    return wanted, keys


def _label(found: list[Labels], role: str, stated: str | None, usual: Iterable[str], routers: Names | None) -> str:
    """The label that plays a role. For the device, the one that names the most routers of the topology."""
    present = {column_key(key): key for labels in found for key in labels if key != "__name__"}
    candidates = [present[key] for key in ([column_key(stated)] if stated else usual) if key in present]
    if not candidates:
        raise InputError(f"no label names the {role}. Give --{role}-column one of {some_names(present.values(), 10)}.")
    if routers is None:
        return max(candidates, key=lambda key: sum(key in labels for labels in found))
    return max(
        candidates,
        key=lambda key: sum(bool(routers.router(name)) for name in {labels.get(key, "") for labels in found}),
    )


def _batches(wanted: list[_Wanted], key: str) -> Iterator[list[_Wanted]]:
    ordered = sorted(wanted, key=lambda item: (item.labels[key], item.label))
    for start in range(0, len(ordered), SERIES_PER_QUERY):
        yield ordered[start : start + SERIES_PER_QUERY]


def _series(item: _Wanted, parts: list[np.ndarray], shared: set[tuple[str, str]], options: LoadOptions) -> Series:
    seconds, values = np.concatenate(parts).T
    moments, first = np.unique((seconds * 1000).round().astype(np.int64) * 1000, return_index=True)
    origin = ", ".join(f"{key}={value}" for key, value in item.labels.items() if (key, value) not in shared)
    if options.unit:
        unit = stated_unit(options.unit)
        return Series(item.label, moments, values[first] * unit.factor, item.port, unit.percent, origin)
    return Series(item.label, moments, counts_from_floats(values[first]), item.port, origin=origin)
