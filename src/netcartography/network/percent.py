"""Loads that are given as percent of capacity."""

import math
from collections import Counter
from dataclasses import replace

from netcartography.errors import InputError
from netcartography.findings import Finding
from netcartography.network.matching import Matched
from netcartography.units import some_names


def convert_percent(matched: list[Matched], findings: list[Finding]) -> tuple[list[Matched], bool]:
    """To bit/s if every capacity is known. A table has one unit, so otherwise all of it stays in percent."""
    used = [item for item in matched if item.place] or matched
    unknown = [item.series.label for item in used if item.series.percent and math.isnan(item.capacity_bps)]
    if not unknown:
        return [_in_bits(item) if item.series.percent else item for item in matched], False
    edges = Counter(item.place.counter for item in used if item.place and item.place.end == "edge")
    if not all(item.series.percent for item in used) or max(edges.values(), default=0) > 1:
        raise InputError(
            f"{unknown[0]!r} is in percent of an unknown capacity, so it cannot be combined with the other counters. "
            "Give capacity_bps in the topology."
        )
    message = f"Loads are kept as percent of capacity, as the capacity of {some_names(unknown)} is unknown."
    findings.append(Finding("note", "percent", "", message))
    return matched, True


def _in_bits(item: Matched) -> Matched:
    return replace(item, series=replace(item.series, values=item.series.values * (item.capacity_bps / 100)))
