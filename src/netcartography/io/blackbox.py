"""Pings that blackbox_exporter made, from a live Prometheus."""

import time
from collections import defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd

from netcartography.errors import InputError
from netcartography.findings import Finding
from netcartography.io.options import LoadOptions
from netcartography.io.probe_options import DelayOptions
from netcartography.io.probe_table import RawProbes
from netcartography.io.probe_units import MILLISECONDS, checked_unit, split_delay_unit
from netcartography.io.prometheus_client import Client
from netcartography.io.prometheus_queries import (
    SERIES_PER_QUERY,
    any_of,
    find_series,
    joined,
    label_for,
    raw_samples,
    selector,
)
from netcartography.io.source import ended_early, period
from netcartography.network import limits
from netcartography.network.names import host_name
from netcartography.network.series import DAY, SECOND, Series, format_time

DURATION, SUCCESS = "probe_icmp_duration_seconds", "probe_success"
SOURCE = ("source", "src", "prober", "probe", "from", "origin", "site", "location", "region")
TARGET = ("target", "dst", "destination", "to", "instance")
MOST_PROBES = 20_000_000


def fetch_blackbox(client: Client, options: DelayOptions, general: LoadOptions) -> RawProbes:
    """The last day, unless a period is given. A ping is lost if its duration is 0 or its `probe_success` is."""
    since, until = period(general, int(time.time()) * SECOND, DAY)
    general, metric = replace(general, selector=options.probe_selector), options.delay_column or DURATION
    # The exporter also times its look-up and its set-up, under other phases.
    phase = any_of("phase", ["rtt", ""])
    if not (found := find_series(client, selector(general, any_of("__name__", [metric]), phase), since, until)):
        raise InputError(
            f"there is no {metric} from {format_time(since)} to {format_time(until)}. "
            "Check --since, --until and --probe-selector, or name the metric with --delay-column."
        )
    source = label_for(found, "source", options.source_column, SOURCE, None)
    target = label_for(found, "target", options.target_column, TARGET, None)
    pairs = sorted({(labels[source], labels[target]) for labels in found if source in labels and target in labels})
    limits.check_counters(len(pairs))
    samples: dict[tuple[str, frozenset], list[np.ndarray]] = defaultdict(list)
    fetched = asked = 0
    for first in range(0, len(pairs), SERIES_PER_QUERY):
        batch = pairs[first : first + SERIES_PER_QUERY]
        ends = (any_of(label, names) for label, names in zip((source, target), zip(*batch, strict=True), strict=True))
        wanted, match = set(batch), selector(general, any_of("__name__", [metric, SUCCESS]), phase, *ends)
        for span, answer in raw_samples(client, match, since, until):
            for identity, found_now in answer:
                labels = {name: value for name, value in identity if name != "phase"}
                if (labels.get(source), labels.get(target)) in wanted:
                    name = labels.pop("__name__", "")
                    samples[name, frozenset(labels.items())].append(found_now)
                    fetched += len(found_now) * (name == metric)
            asked += len(batch) * span
            expected = fetched * len(pairs) * (until - since) / asked
            limits.refuse_above(MOST_PROBES, expected, "probes", "Give a later --since, or --probe-selector.")
    factor = MILLISECONDS[checked_unit(split_delay_unit(metric)[1], options.delay_unit, metric) or "s"]
    pings = [
        (dict(labels), _pings(parts, samples.get((SUCCESS, labels)), factor))
        for (name, labels), parts in samples.items()
        if name == metric
    ]
    if not pings:
        raise InputError(f"there are no pings from {format_time(since)} to {format_time(until)}. Give --since.")
    counts = [len(series.time) for _, series in pings]
    sources, targets = (
        pd.Categorical([host_name(each[end]) for each, _ in pings]).repeat(counts) for end in (source, target)
    )
    findings = [Finding("warning", "server_warning", "", f"Prometheus warns: {text}") for text in client.warnings]
    findings += ended_early([series for _, series in pings], until)
    times, delays = (np.concatenate([getattr(series, part) for _, series in pings]) for part in ("time", "values"))
    return RawProbes(times, sources, targets, delays, lambda _, cause: InputError(cause), findings=findings)


def _pings(durations: list[np.ndarray], successes: list[np.ndarray] | None, factor: float) -> Series:
    moments, values = joined(durations)
    flagged, success = joined(successes or [np.zeros((0, 2))])
    answered = (values > 0) & ~np.isin(moments, flagged[success == 0])
    return Series("", moments, np.where(answered, values * factor, np.nan))
