"""Loads from a live Prometheus."""

import time
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from netcartography.errors import InputError
from netcartography.findings import Finding
from netcartography.io import roles
from netcartography.io.numbers import counts_from_floats
from netcartography.io.options import LoadOptions
from netcartography.io.prometheus_client import Client
from netcartography.io.prometheus_queries import (
    SERIES_PER_QUERY,
    Labels,
    any_of,
    find_series,
    joined,
    label_for,
    raw_samples,
    selector,
)
from netcartography.io.rate_units import stated_unit
from netcartography.io.source import USUAL_SPAN, Source, ended_early, period
from netcartography.network import limits
from netcartography.network.matching import no_match
from netcartography.network.names import Names, host_name
from netcartography.network.series import SECOND, Port, Series, format_time


@dataclass(frozen=True)
class _Wanted:
    labels: Labels
    label: str
    port: Port | None


def fetch_prometheus(client: Client, options: LoadOptions, names: Names | None) -> Source:
    since, until = period(options, int(time.time()) * SECOND, USUAL_SPAN)
    wanted, keys = _discover(client, options, names, since, until)
    pieces: dict[frozenset, list[np.ndarray]] = {frozenset(item.labels.items()): [] for item in wanted}
    fetched, asked = 0, 0.0
    for batch in _batches(wanted, keys[0]):
        matchers = [any_of(key, (item.labels[key] for item in batch)) for key in ("__name__", *keys)]
        mine = {frozenset(item.labels.items()) for item in batch}
        for span, answer in raw_samples(client, selector(options, *matchers), since, until):
            for identity, samples in answer:
                if identity in mine:
                    pieces[identity].append(samples)
                    fetched += len(samples)
            # Judged by the pace so far, so that a request for too much stops before it loads the server.
            asked += len(batch) * span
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
    if not (found := find_series(client, selector(options, any_of("__name__", metrics)), since, until)):
        raise InputError(
            f"there is no {' or '.join(metrics)} from {format_time(since)} to {format_time(until)}. "
            "Check --since, --until and --selector, or name the metrics with --in-column and --out-column."
        )
    if options.counter_column:
        keys = [label_for(found, "counter", options.counter_column, (), None)]
        wanted = [_Wanted(labels, labels[keys[0]], None) for labels in found if keys[0] in labels]
    else:
        keys = [label_for(found, "device", options.device_column, roles.DEVICE, names)]
        keys.append(label_for(found, "port", options.port_column, (*roles.PORT[1:], "port"), None))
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


def _batches(wanted: list[_Wanted], key: str) -> Iterator[list[_Wanted]]:
    ordered = sorted(wanted, key=lambda item: (item.labels[key], item.label))
    for start in range(0, len(ordered), SERIES_PER_QUERY):
        yield ordered[start : start + SERIES_PER_QUERY]


def _series(item: _Wanted, parts: list[np.ndarray], shared: set[tuple[str, str]], options: LoadOptions) -> Series:
    moments, values = joined(parts)
    origin = ", ".join(f"{key}={value}" for key, value in item.labels.items() if (key, value) not in shared)
    if options.unit:
        unit = stated_unit(options.unit)
        return Series(item.label, moments, values * unit.factor, item.port, unit.percent, origin)
    return Series(item.label, moments, counts_from_floats(values), item.port, origin=origin)
