"""Finding series in Prometheus and fetching their raw samples, as `query_range` would hide the times of the polls."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from netcartography.errors import InputError
from netcartography.io.options import LoadOptions
from netcartography.io.prometheus_client import NOT_PROMETHEUS, Client
from netcartography.io.table import column_key
from netcartography.network.names import Names
from netcartography.network.series import HOUR, SECOND
from netcartography.numerics.arrays import Floats, Ints
from netcartography.units import some_names

CHUNK = 6 * HOUR
SERIES_PER_QUERY = 200
Labels = Mapping[str, str]


def any_of(label: str, values: Iterable[str]) -> str:
    """A matcher in which each value stands for itself alone."""
    if not re.fullmatch(r"[A-Za-z_]\w*", label, re.ASCII):
        raise InputError(f"{label!r} is not the name of a label. Give one such as ifName.")
    literal = (re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", value) for value in dict.fromkeys(values))
    return f"{label}=~{json.dumps('|'.join(literal), ensure_ascii=False)}"


def selector(options: LoadOptions, *matchers: str) -> str:
    stated = (options.selector or "").strip().removeprefix("{").removesuffix("}").strip(" ,")
    matcher = r"""\s*[A-Za-z_]\w*\s*(?:=~?|![=~])\s*(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')\s*"""
    if stated and not re.fullmatch(rf"{matcher}(?:,{matcher})*", stated):
        raise InputError(f"""--selector {stated!r} is not a list of label matchers. Give one such as 'job="snmp"'.""")
    return "{" + ",".join(filter(None, [*matchers, stated])) + "}"


def _seconds(moment: int) -> str:
    return f"{moment / SECOND:.3f}"


def find_series(client: Client, match: str, since: int, until: int) -> list[Labels]:
    found = client.get("series", {"match[]": match, "start": _seconds(since), "end": _seconds(until)})
    if not isinstance(found, list) or not all(isinstance(labels, dict) and "__name__" in labels for labels in found):
        raise InputError(f"the answer {NOT_PROMETHEUS}")
    return found


def label_for(found: list[Labels], role: str, stated: str | None, usual: Iterable[str], routers: Names | None) -> str:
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


def raw_samples(
    client: Client, match: str, since: int, until: int
) -> Iterator[tuple[int, list[tuple[frozenset, Floats]]]]:
    """A chunk at a time: its length, and the series that have samples in it."""
    for end in range(until, since, -CHUNK):
        # Prometheus 3 leaves out a sample at the very start of a range, so each chunk overlaps the one before.
        span = min(CHUNK, end - since)
        answer = client.get("query", {"query": f"{match}[{span // 1000 + 1}ms]", "time": _seconds(end)})
        yield span, [(labels, samples) for labels, samples in _samples(answer) if len(samples)]


def _samples(answer: Any) -> list[tuple[frozenset, Floats]]:
    """Each series' labels, with its rows of time and value."""
    try:
        return [
            (frozenset(found["metric"].items()), np.array(found.get("values", ()), object).astype(float).reshape(-1, 2))
            for found in answer["result"]
        ]
    except (TypeError, KeyError, AttributeError, ValueError):
        raise InputError(f"the answer {NOT_PROMETHEUS}") from None


def joined(chunks: list[Floats]) -> tuple[Ints, Floats]:
    """One series' times in microseconds and its values, in order, and once where the chunks overlap."""
    seconds, values = np.concatenate(chunks).T
    moments, first = np.unique((seconds * 1000).round().astype(np.int64) * 1000, return_index=True)
    return moments, values[first]
