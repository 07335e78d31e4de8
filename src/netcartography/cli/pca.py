"""`netcarto pca`."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from netcartography.cli.analyze import deliver_with_report
from netcartography.cli.output import DEFAULT_OUTPUT, Output, working


@Parameter(name="*", group="Model")
@dataclass(frozen=True, kw_only=True)
class ModelOptions:
    components: int | None = None
    """How many components to keep. Default: those that stand above the noise."""
    outliers: Literal["rows", "cells"] = "rows"
    """Whether whole rows are wrong, or single cells."""
    count: float | None = None
    """How many rows or cells are wrong, or their share. Default: those beyond the noise."""
    false_alarm_rate: float = 0.025
    """The share of ordinary rows that may be flagged, if there is no --count."""
    method: Literal["trimmed", "huber", "log", "plain"] = "trimmed"
    """Drop outliers from the fit, damp them by Huber's loss or its reweighted form, or keep them as plain PCA does."""


@Parameter(name="*", group="Reading the table")
@dataclass(frozen=True, kw_only=True)
class TableOptions:
    labels: Annotated[tuple[str, ...], Parameter(name="--label")] = ()
    """A column of numbers to carry along, and leave out of the fit. May be repeated."""
    header: Literal["names", "none"] | None = None
    """What the first row holds, where that is numbers."""
    decimal: Literal["point", "comma"] | None = None
    """The decimal mark, where the numbers do not show it."""


DEFAULT_MODEL, DEFAULT_TABLE = ModelOptions(), TableOptions()


def pca(
    table: Path,
    /,
    *,
    model: ModelOptions = DEFAULT_MODEL,
    reading: TableOptions = DEFAULT_TABLE,
    output: Output = DEFAULT_OUTPUT,
) -> None:
    """Find the outlying rows of any table, and its principal components without them.

    Parameters
    ----------
    table
        CSV or Parquet, with a row per sample. Empty cells are missing values, and text columns are labels.
    """
    from netcartography.pipeline.pca import find_outliers

    with working("Fitting"):
        result = find_outliers(table, **asdict(model), **asdict(reading))
    deliver_with_report(result, output)
