"""The units in which rates and capacities are written."""

import re
from typing import NamedTuple

from netcartography.errors import InputError


class Unit(NamedTuple):
    factor: float
    percent: bool = False


BITS = Unit(1.0)
_PREFIXES = {"": 0, "k": 1, "kilo": 1, "m": 2, "mega": 2, "g": 3, "giga": 3, "t": 4, "tera": 4}
_RATE = re.compile(
    r"(kilo|mega|giga|tera|[kmgt]?)(i?)(b|bits?|bytes?|octets?|o(?=/))[ _]?(?:/|p|per)[ _]?s(?:ec(?:ond)?)?",
    re.IGNORECASE,
)
_IN_HEADER = (re.compile(r"(.+?)\s*[(\[]([^()\[\]]+)[)\]]"), re.compile(r"(.+?)[\s_,]+([^\s_]+|[a-z]+_per_s[a-z]*)"))


def parse_unit(text: str) -> Unit | None:
    """`b` is a bit and `B` a byte. None if the text is no unit."""
    if text.lower() in ("%", "percent", "pct"):
        return Unit(1.0, percent=True)
    if not (found := _RATE.fullmatch(text)):
        return None
    prefix, binary, what = found.groups()
    if what == "B" and text.isupper():
        raise InputError(f"{text!r} could be bits or bytes. Write it as {prefix}bit/s or {prefix}byte/s.")
    bits = 1 if what == "b" or what.lower().startswith("bit") else 8
    return Unit(bits * float(1024 if binary else 1000) ** _PREFIXES[prefix.lower()])


def stated_unit(text: str) -> Unit:
    if unit := parse_unit(text) or (None if len(text) < 3 else parse_unit(f"{text}/s")):
        return unit
    raise InputError(f"--unit {text!r} is not a unit of rate. Give one such as bit/s, Mb/s, bytes/s or percent.")


def multiplier(text: str) -> float | None:
    """A bare prefix, as in `10G`."""
    return 1000.0 ** _PREFIXES[text.lower()] if text in ("k", "K", "M", "G", "T") else None


def split_unit(header: str) -> tuple[str, Unit | None]:
    """The name and the unit in a header such as `A->B (Mb/s)` or `in_bps`."""
    for pattern in _IN_HEADER:
        if (found := pattern.fullmatch(header)) and (unit := parse_unit(found[2].strip())):
            if found[2] == "Bps" and header.istitle() and header.endswith(" Bps"):
                raise InputError(f"{header!r} could be bits or bytes. End it with bit/s or byte/s.")
            return found[1], unit
    return header, None
