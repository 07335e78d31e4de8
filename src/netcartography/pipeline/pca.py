"""Robust PCA of a table, with its report."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property

from netcartography.analysis.pca import Method, TableOutliers, find_table_outliers
from netcartography.io.data_table import Header, read_data_table
from netcartography.io.in_memory import Tabular
from netcartography.io.numbers import Decimal
from netcartography.io.output import Outputs
from netcartography.methods.robust.model import OutlierKind
from netcartography.methods.robust.reweighting import FALSE_ALARM_RATE
from netcartography.report.pca import pca_report


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class TableAnalysis(TableOutliers):
    @cached_property
    def report(self) -> str:
        """The text of report.html."""
        return pca_report(self)

    def outputs(self) -> Outputs:
        return {"report.html": self.report, **super().outputs()}


def find_outliers(
    table: Tabular,
    *,
    components: int | None = None,
    outliers: OutlierKind = "rows",
    count: float | None = None,
    false_alarm_rate: float = FALSE_ALARM_RATE,
    method: Method = "trimmed",
    labels: Sequence[str] = (),
    header: Header | None = None,
    decimal: Decimal | None = None,
) -> TableAnalysis:
    """Robust PCA of a file, a DataFrame or an array: its `.outliers`, `.components`, `.cleaned` and `.report`.

    `outliers` says whether whole rows are wrong or single cells, and `count` is their number or share, if known.
    Columns of text, and those named in `labels`, are carried along. The options are those of `netcarto pca`.
    """
    read = read_data_table(table, labels=labels, header=header, decimal=decimal)
    found = find_table_outliers(read, components, outliers, count, false_alarm_rate, method)
    return TableAnalysis(**{field.name: getattr(found, field.name) for field in fields(found)})
