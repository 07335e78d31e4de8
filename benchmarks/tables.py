"""Markdown tables, and the figures in their cells."""

import math
from collections.abc import Callable, Iterable, Mapping

MISSED = "**missed**"


def show(rows: Iterable[Mapping[str, object]], caption: str = "") -> None:
    """Print a table with a column for each key. A row may lack some."""
    rows = list(rows)
    columns = list(dict.fromkeys(column for row in rows for column in row))
    lines = [columns, ["---"] * len(columns), *([row.get(column, "") for column in columns] for row in rows)]
    table = "\n".join(f"| {' | '.join(map(str, cells))} |" for cells in lines)
    print(f"{caption}\n\n{table}\n" if caption else f"{table}\n", flush=True)


def figure(value: float, digits: int = 2) -> str:
    """At least this many significant digits, and no exponent. NaN, which is no figure, is a dash."""
    if math.isnan(value):
        return "–"
    rounded = float(f"{value:.{digits}g}")
    decimals = digits - 1 - math.floor(math.log10(abs(rounded))) if rounded else 0
    return f"{value:,.{max(decimals, 0)}f}".replace("-", "−")


def fixed(value: float, decimals: int = 2) -> str:
    return "–" if math.isnan(value) else f"{value:,.{decimals}f}".replace("-", "−")


def percent(share: float, decimals: int = 0) -> str:
    return "–" if math.isnan(share) else f"{share:.{decimals}%}"


def seconds(value: float) -> str:
    return f"{figure(1e3 * value)} ms" if value < 0.0995 else f"{figure(value)} s"


def memory(size: float) -> str:
    return f"{figure(size / 1e6)} MB" if size < 999.5e6 else f"{figure(size / 1e9)} GB"


def paired(values: Iterable[float], form: Callable[[float], str] = figure) -> str:
    """One figure for each network."""
    return " / ".join(map(form, values))


def target(aim: str, met: bool) -> str:
    return f"{aim}: {'met' if met else MISSED}"


def gain(peer_seconds: float, our_seconds: float, aim: float) -> dict[str, str]:
    """The columns that end a row of a race."""
    times = peer_seconds / our_seconds
    return {"times as fast": figure(times), "target": target(f"{aim:g}×", times >= aim)}
