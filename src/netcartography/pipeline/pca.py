"""Robust PCA of a table, with its report."""

from dataclasses import dataclass, fields
from functools import cached_property
from os import PathLike
from typing import Any

import pandas as pd

from netcartography.analysis.pca import TableOutliers, find_table_outliers
from netcartography.io.output import Outputs
from netcartography.report.pca import pca_report


@dataclass(frozen=True, kw_only=True, eq=False)
class TableAnalysis(TableOutliers):
    @cached_property
    def report(self) -> str:
        """The text of report.html."""
        return pca_report(self)

    def outputs(self) -> Outputs:
        return {"report.html": self.report, **super().outputs()}


def find_outliers(source: str | PathLike[str] | pd.DataFrame, **options: Any) -> TableAnalysis:
    """`.outliers`, `.components`, `.cleaned` and `.report` of a table. `options` are those of `find_table_outliers`."""
    found = find_table_outliers(source, **options)
    return TableAnalysis(**{field.name: getattr(found, field.name) for field in fields(found)})
