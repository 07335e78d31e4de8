"""RIPE Atlas ping results, as a JSON array or as one object a line."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from statistics import median
from typing import Any

import numpy as np
import pandas as pd

from netcartography.errors import InputError
from netcartography.findings import Finding
from netcartography.io.probe_table import RawProbes
from netcartography.network.series import DAY, SECOND
from netcartography.units import counted

_BETWEEN = re.compile(r"[\s,\[\]]*")


def is_json(data: bytes) -> bool:
    return bool(re.match(rb"\s*(\[\s*[{\]]|\{)", data))


def atlas_probes(text: str) -> RawProbes:
    """A sender is named by its probe number. So is a target, if it has the address of exactly one sender."""
    places: list[int] = []
    owners: dict[str, set[str]] = {}
    rows, others = [], Counter[str]()

    def fault(row: int, cause: str) -> InputError:
        return InputError(f"line {text.count(chr(10), 0, places[row]) + 1}, result {row + 1}: {cause}")

    for place, result in _objects(text):
        places.append(place)
        try:
            if (kind := str(result.get("type") or "ping").strip().lower()) != "ping":
                others[kind] += 1
                places.pop()
                continue
            sender, time = str(result["prb_id"]), round(float(result["timestamp"]) * SECOND)
            target = next(filter(None, map(result.get, ("dst_name", "name", "dst_addr", "addr"))), None)
            if target is None or not 0 < time < 200 * 365 * DAY:
                raise KeyError("timestamp" if target else "dst_addr")
            address = str(result.get("dst_addr") or result.get("addr") or "")
            rows.append((time, sender, str(target), address, result.get("af"), _round_trip(result)))
            owners.setdefault(str(result.get("from") or ""), set()).add(sender)
        except KeyError as error:
            raise fault(len(rows), f"it has no sound {error}. Give the results of a RIPE Atlas ping.") from None
        except (TypeError, ValueError, AttributeError, OverflowError):
            raise fault(len(rows), "this is not a RIPE Atlas ping result. Download the results again.") from None
    if not rows:
        found = f", only {', '.join(others)}" if others else ""
        raise InputError(f"there are no ping results{found}. Give the results of a RIPE Atlas ping.")
    table = pd.DataFrame(rows, columns=["time", "source", "target", "address", "family", "delay"])
    known = {address: min(senders) for address, senders in owners.items() if address and len(senders) == 1}
    # A name whose look-up failed once has no address that time, and is still the same target.
    sender_of = table.address.map(known).groupby(table.target).transform("first")
    names = [table.source, sender_of.fillna(table.target)]
    if table.family.nunique() > 1:
        names = [name + np.where(table.family == 6, " (IPv6)", "") for name in names]
    message = f"{counted(others.total(), 'result')} of another kind than ping were left out."
    findings = [Finding("note", "not_pings", "", message)] if others else []
    source, target = (pd.Categorical(name.astype(str)) for name in names)
    return RawProbes(table.time.to_numpy(), source, target, table.delay.to_numpy(float), fault, findings=findings)


def _objects(text: str) -> Iterator[tuple[int, Any]]:
    """Each result with its position. One at a time, as a whole download would take ten times its size."""
    decoder, place = json.JSONDecoder(), 0
    while (gap := _BETWEEN.match(text, place)) and (place := gap.end()) < len(text):
        try:
            result, end = decoder.raw_decode(text, place)
        except (json.JSONDecodeError, RecursionError) as error:
            line = getattr(error, "lineno", 1)
            raise InputError(f"line {line}: the JSON is broken or cut off. Download the results again.") from None
        yield place, result
        place = end
    if text.lstrip().startswith("[") and not text.rstrip().endswith("]"):
        raise InputError("the JSON is cut off before its closing bracket. Download the results again.")


def _round_trip(result: Any) -> float:
    """The median of the replies, leaving out duplicates; else `avg`, which is -1 when nothing came back."""
    replies = [float(reply["rtt"]) for reply in result.get("result") or () if "rtt" in reply and "dup" not in reply]
    delay = median(replies) if replies else float(result.get("avg", -1) if "result" in result else result["avg"])
    return delay if delay > 0 else np.nan
