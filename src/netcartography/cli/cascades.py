"""`netcarto cascades`."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

from cyclopts import Parameter

from netcartography.cli.analyze import deliver_with_report
from netcartography.cli.output import DEFAULT_OUTPUT, Output, working


@Parameter(name="*", group="Model")
@dataclass(frozen=True, kw_only=True)
class InfluenceOptions:
    period: str | None = None
    """The length of a period: a number in the log's unit, or for dates 6h, 1d, 2w, 3mo or 1y. Default: one period."""
    susceptibility: Path | None = None
    """A table of cascade, node and value: how open each node is to each cascade from outside. Default: 1."""
    gap: str | None = None
    """A silence longer than this ends a cascade. The log then needs no cascade column."""
    method: Literal["survival", "sem"] = "survival"
    """The survival likelihood, or the dynamic structural equation model."""
    forgetting: float | None = None
    """The weight of a period in the estimate for the next one. Default: chosen from the data."""
    online: bool = False
    """survival: estimate each period from the past alone."""
    confidence: float | None = None
    """survival: the least chance of being real that an edge must have. Default: 0.4."""
    penalty: float | None = None
    """sem: the weight on the sum of the edges' sizes. Default: chosen from the data."""
    solver: Literal["active-set", "fista", "ista", "real-time", "sgd"] | None = None
    """sem: the solver. Default: active-set."""


@Parameter(name="*", group="Reading the log")
@dataclass(frozen=True, kw_only=True)
class LogOptions:
    cascade_column: str | None = None
    """The column that says what spread."""
    node_column: str | None = None
    """The column that says whom it reached."""
    time_column: str | None = None
    """The column that says when."""
    timezone: str | None = None
    """The zone of the dates that have no offset, and of the midnights at which periods start. Default: UTC."""
    date_order: Literal["dmy", "mdy"] | None = None
    """Whether the day or the month comes first, if the dates leave that open."""
    decimal: Literal["point", "comma"] | None = None
    """The decimal mark, if the numbers leave that open."""


DEFAULT_INFLUENCE, DEFAULT_LOG = InfluenceOptions(), LogOptions()


def cascades(
    events: Path,
    /,
    *,
    model: InfluenceOptions = DEFAULT_INFLUENCE,
    reading: LogOptions = DEFAULT_LOG,
    output: Output = DEFAULT_OUTPUT,
) -> None:
    """Find who influences whom, and how that changes, from the times at which cascades reach nodes.

    Parameters
    ----------
    events
        CSV or Parquet with the columns cascade, node and time. A time is a number or a date.
    """
    import netcartography as nc

    with working("Tracing the cascades"):
        result = nc.track_influence(events, **asdict(model), **asdict(reading))
    deliver_with_report(result, output)
