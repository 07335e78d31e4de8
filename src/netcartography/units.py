"""Quantities as a person reads them."""

import math
from collections.abc import Iterable


def format_rate(bits_per_second: float) -> str:
    if not math.isfinite(bits_per_second):
        return "unknown"
    rounded = float(f"{bits_per_second:.3g}")
    power = min(int(math.log10(max(abs(rounded), 1)) // 3), 5)
    return f"{rounded / 1000**power:.3g} {('', 'k', 'M', 'G', 'T', 'P')[power]}b/s"


def format_duration(seconds: float) -> str:
    for unit, length, below in (("s", 1, 60), ("min", 60, 7200), ("h", 3600, 172_800)):
        if seconds < below:
            return f"{round(seconds / length, 1 if unit == 'h' else 9):.3g} {unit}"
    return f"{seconds / 86_400:.4g} days"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def some_names(names: Iterable[str], shown: int = 3) -> str:
    listed = list(names)
    if len(listed) > shown + 1:
        listed[shown:] = [f"{len(listed) - shown:,} more"]
    return " and ".join(filter(None, [", ".join(listed[:-1]), *listed[-1:]]))
