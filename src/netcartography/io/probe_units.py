"""Delays as milliseconds, and the signs that a table mixes units."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from netcartography.errors import InputError
from netcartography.io.numbers import Numbers
from netcartography.io.table import Fault, is_text
from netcartography.numerics.arrays import Bools, Floats

_SPELLINGS = {
    "s": "s|secs?|seconds?",
    "ms": "ms|msecs?|millis|milliseconds?",
    "us": "[uµμ]s|usecs?|micros|microseconds?",
    "ns": "ns|nsecs?|nanos|nanoseconds?",
}
MILLISECONDS = {"s": 1e3, "ms": 1.0, "us": 1e-3, "ns": 1e-6}
_ANY = "|".join(_SPELLINGS.values())
_LOST = r"(?i)^\s*(\*|x|lost|loss|timeout|timed out|unreachable|failed)\s*$"
TIMEOUT_GRAIN_MS = 500
THOUSANDFOLD = (np.log10(400), np.log10(2500))


def _unit(text: str) -> str:
    return next(unit for unit, spellings in _SPELLINGS.items() if re.fullmatch(spellings, text, re.IGNORECASE))


def split_delay_unit(header: str) -> tuple[str, str | None]:
    """The name and the unit in a header such as `delay_ms`, `RTT (s)` or `latencyMs`."""
    found = re.fullmatch(rf"(.+?)(?:[\s_,/(\[-]+(?:in )?|(?<=[a-z])(?=[A-Z]))((?i:{_ANY}))[)\]]?", header)
    return (found[1], _unit(found[2])) if found else (header, None)


def read_delays(cells: pa.Array, numbers: Numbers, unit: str | None, fault: Fault) -> tuple[Floats, bool]:
    """The delays in ms, and whether anything said their unit. `unit` is the column's."""
    if not is_text(cells) or not pc.any(pc.match_substring_regex(cells, r"(?i)[a-zµμ*]")).as_py():
        return numbers.floats(cells, fault) * MILLISECONDS[unit or "ms"], unit is not None
    cells = pc.if_else(pc.match_substring_regex(cells, _LOST), None, cells)
    parts = pc.extract_regex(cells, rf"(?i)^(?P<number>.*\d)[\s\x{{a0}}\x{{202f}}]*(?P<unit>{_ANY})\s*$")
    bare = pc.coalesce(pc.struct_field(parts, "number"), cells)
    values = Numbers([bare], numbers.delimiter, numbers.decimal).floats(bare, fault)
    codes, names = pd.factorize(pc.struct_field(parts, "unit").fill_null("").to_numpy(zero_copy_only=False))
    units, present = np.array([_unit(name) if name else "" for name in names])[codes], values > 0
    if not (stated := units != "").any():
        return values * MILLISECONDS[unit or "ms"], unit is not None
    # A dashboard scales each cell, and then says every cell's unit. Anything less is a mixture.
    if (odd := present & (stated & (units != unit) if unit else ~stated)).any():
        others = f"the column is in {unit}" if unit else f"others are in {units[stated][0]}"
        row = int(odd.argmax())
        raise fault(row, f"the delays mix units: this is {cells[row].as_py()!r}, but {others}. Write them all in ms.")
    factors = np.array([MILLISECONDS[_unit(name) if name else unit or "ms"] for name in names])
    return values * factors[codes], True


def refuse_mixed_units(probes: pd.DataFrame, fault: Fault) -> None:
    """Refuse delays of which some are a thousandth of the others: on the same paths, or from some senders."""
    sound = probes[probes.delay_ms > 0]
    logs = np.log10(sound.delay_ms)
    if len(logs) < 2 or np.ptp(logs) < THOUSANDFOLD[0]:
        return
    odd = _within_paths(sound, logs)
    odd = odd if odd.any() else _by_sender(sound, logs)
    if odd.any():
        row = sound[odd].iloc[0]
        raise fault(
            int(sound.index[odd][0]),
            f"the delays seem to mix units: {row.delay_ms:g} from {row.source!r} to {row.target!r} "
            f"is about 1,000 times off what like probes found ({odd.sum():,} in all). Write them all in ms.",
        )


def _thousandfold(ratios: pd.Series) -> Bools:
    return ratios.abs().between(*THOUSANDFOLD).to_numpy()


def _within_paths(probes: pd.DataFrame, logs: pd.Series) -> Bools:
    """Wild probes can be as far off, but then more of them lie part of the way. Timeouts are round numbers."""
    sound = (probes.delay_ms % TIMEOUT_GRAIN_MS != 0).to_numpy()
    by_path = logs.where(sound).groupby([probes.source, probes.target], observed=True)
    ratios = (logs - by_path.transform("quantile", 0.5, interpolation="lower")).to_numpy()
    far = np.count_nonzero(sound & (np.abs(ratios) > 1.5))
    low, high = _thousandfold(pd.Series(ratios)) & (ratios < 0), sound & (np.abs(ratios - 3) < 0.2)
    odd = low | (high & (low.any() or high.sum() > 2))
    return odd & (odd.sum() >= 0.7 * far)


def _by_sender(probes: pd.DataFrame, logs: pd.Series) -> Bools:
    """A sender is set against the way back, or else against the other senders to the same targets."""
    ends = [probes[end].astype(str) for end in ("source", "target")]
    usual = logs.groupby(ends).median()
    ratios = usual - usual.reindex(usual.index.swaplevel()).to_numpy()
    if ratios.isna().all():
        ratios = usual - usual.groupby(level=1).transform("quantile", 0.5, interpolation="higher")
        # One sender may stand beside its target; it cannot stand beside several.
        ratios = ratios[ratios.groupby(level=0).transform("size") > 2]
    by_sender = ratios.groupby(level=0).median()
    return ends[0].isin(by_sender.index[_thousandfold(by_sender)]).to_numpy()


def checked_unit(header: str | None, option: str | None, column: str) -> str | None:
    if header and option and header != option:
        raise InputError(f"column {column!r} is in {header}, but --delay-unit says {option}. Leave that out.")
    if option not in (None, *MILLISECONDS):
        raise InputError(f"{option!r} is not a unit of delay. Give s, ms, us or ns.")
    return header or option
