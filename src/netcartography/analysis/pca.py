"""The outlying rows of any table, why each stands out, and the table's principal components without them."""

import warnings
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, get_args

import numpy as np
import pandas as pd

from netcartography.analysis.result import Result
from netcartography.errors import ConvergenceWarning, InputError
from netcartography.findings import Finding
from netcartography.io.data_table import DataTable, distinct
from netcartography.io.output import Outputs
from netcartography.io.text import naming
from netcartography.methods.robust.model import OutlierKind, Placement, RobustModel
from netcartography.methods.robust.pca import PcaFit, robust_pca
from netcartography.methods.robust.reweighting import COVERAGE, OutlierRule, require_count_or_share
from netcartography.methods.robust.scales import cutoff
from netcartography.methods.robust.subspace import blocks
from netcartography.network import limits
from netcartography.numerics.arrays import Bools, Floats, Ints
from netcartography.numerics.validation import require_count
from netcartography.units import counted, some_names

Method = Literal["trimmed", "huber", "log", "plain"]
FEWEST_ROWS = 5
SHORT_SIDE = 5_000  # the most rows or columns, whichever are fewer
MOST_CAUSES = 3
NOTABLE = 0.5  # of the strongest cause
ROWS_DESCRIBED = 5


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class TableOutliers(Result):
    """`false_alarm_rate` is None where a count set the cutoffs."""

    tables = ("outliers", "components", "cleaned")

    table: DataTable
    numbers: Floats
    model: RobustModel
    placement: Placement
    false_alarm_rate: float | None

    @cached_property
    def flagged(self) -> Bools:
        return self.placement.outlyingness > 1

    @cached_property
    def ranking(self) -> Ints:
        """Row positions, the most outlying first."""
        return np.argsort(-self.placement.outlyingness, kind="stable")

    @cached_property
    def axes(self) -> tuple[Floats, Floats, Floats]:
        """Of the columns scaled to equal spread: the loadings, their shares of the variance, and the map of scores."""
        subspace = self.model.subspace
        spreads = np.maximum(subspace.spreads, 1e-6 * subspace.spreads.max())
        loadings, variances, to_axes = subspace.axes(1 / spreads)
        return loadings, variances / max(subspace.total_variance(1 / spreads), variances.sum()), to_axes

    @property
    def component_names(self) -> list[str]:
        return [f"PC{number + 1}" for number in range(self.model.subspace.rank)]

    @cached_property
    def outliers(self) -> pd.DataFrame:
        """A row per input row, in order. `score` is the larger of the two distances, and above 1 for an outlier."""
        placed, why = self.placement, np.full(len(self.numbers), "", object)
        why[self.flagged] = self.reasons(np.flatnonzero(self.flagged))
        own = {
            "score": placed.outlyingness,
            "outlier": self.flagged,
            "off_subspace": placed.off,
            "within_subspace": placed.within,
            "missing": np.isnan(self.numbers).sum(axis=1),
            "why": why,
            **dict(zip(self.component_names, (placed.scores @ self.axes[2]).T, strict=True)),
        }
        labels = self.table.labels
        labels = labels.set_axis(distinct(labels.columns, ["row", *own]), axis=1)
        rows = pd.DataFrame({"row": np.arange(len(why)) + 1}, labels.index)
        return pd.concat([rows, labels, pd.DataFrame(own, labels.index)], axis=1)

    @cached_property
    def components(self) -> pd.DataFrame:
        loadings, shares, _ = self.axes
        own = pd.DataFrame({"component": self.component_names, "explained": shares})
        return pd.concat([own, pd.DataFrame(loadings, columns=distinct(self.table.measured, own.columns))], axis=1)

    @cached_property
    def cleaned(self) -> pd.DataFrame:
        """The table with its gaps filled and its outliers mended."""
        mended = pd.DataFrame(self.model.clean(self.numbers), self.table.frame.index, self.table.measured, copy=False)
        return pd.concat([self.table.labels, mended], axis=1)[self.table.frame.columns]

    def reasons(self, rows: Ints) -> list[str]:
        """For each row, the few columns that set it apart most."""
        texts = []
        for block in blocks(len(rows), self.numbers.shape[1]):
            values = self.numbers[rows[block]]
            for row, deviations, expected in zip(values, *self.model.blame(values), strict=True):
                sizes = np.abs(deviations)
                causes = np.argsort(-sizes, kind="stable")[:MOST_CAUSES]
                causes = causes[(sizes[causes] >= NOTABLE * sizes[causes[0]]) & ~np.isnan(row[causes])]
                texts.append("; ".join(_cause(self.table.measured[c], row[c], expected[c]) for c in causes))
        return texts

    def row_names(self, rows: Ints) -> list[str]:
        """The row's number, and its first labels."""
        labels = self.table.labels.iloc[rows, :2].astype(str).fillna("").to_numpy()
        named = (", ".join(filter(None, texts)) for texts in labels)
        return [f"row {row + 1}" + (f" ({name})" if name else "") for row, name in zip(rows, named, strict=True)]

    @property
    def headline(self) -> str:
        count, rows = int(self.flagged.sum()), counted(len(self.flagged), "row")
        return (
            f"{count:,} of {rows} {'stands' if count == 1 else 'stand'} out" if count else f"None of {rows} stands out"
        )

    @property
    def detail(self) -> str:
        rank, columns = self.model.subspace.rank, counted(self.numbers.shape[1], "column")
        text = f"{counted(rank, 'component')} of {columns} {'holds' if rank == 1 else 'hold'}"
        text += f" {self.axes[1].sum():.0%} of the ordinary rows' variance."
        if self.false_alarm_rate is None:
            return text
        return f"{text} Chance alone would flag about {self.false_alarm_rate * len(self.flagged):,.0f}."

    def outputs(self) -> Outputs:
        return {"outliers": self.outliers, "components": self.components, "cleaned": self.cleaned}

    def summary(self) -> dict[str, object]:
        return {
            "rows": len(self.numbers),
            "columns": self.table.measured,
            "labels": list(self.table.labels.columns),
            "missing": int(np.isnan(self.numbers).sum()),
            "components": self.model.subspace.rank,
            "explained": float(self.axes[1].sum()),
            "outliers": int(self.flagged.sum()),
        }

    def describe(self) -> list[str]:
        worst = self.ranking[: min(ROWS_DESCRIBED, self.flagged.sum())]
        lines = [f"{self.headline}. {self.detail}"]
        described = zip(self.row_names(worst), self.placement.outlyingness[worst], self.reasons(worst), strict=True)
        lines += [f"  {name}, score {score:.3g}: {why}" for name, score, why in described]
        if len(labels := self.table.labels.columns):
            lines.append(f"Carried as labels: {some_names(labels, 6)}.")
        return lines


def _cause(column: str, value: float, expected: float) -> str:
    """With enough digits to show the difference."""
    difference = abs(value - expected) or 1.0
    digits = int(np.clip(np.ceil(np.log10(max(abs(expected) / difference, 1))) + 2, 3, 15))
    return f"{column} is {value:.{digits + 3}g}, expected {float(f'{expected:.{digits}g}'):.15g}"


def find_table_outliers(
    table: DataTable,
    components: int | None,
    outliers: OutlierKind,
    count: float | None,
    false_alarm_rate: float,
    method: Method,
) -> TableOutliers:
    require_count(components=components)
    if method not in get_args(Method):
        raise InputError(f"method is {method!r}. Give one of {', '.join(get_args(Method))}.")
    count = int(count) if isinstance(count, float) and count.is_integer() else count
    require_count_or_share(count=count)
    loss = "trimmed" if method == "plain" else method
    rule = OutlierRule(loss=loss, n_outliers=count, false_alarm_rate=false_alarm_rate)
    if method == "plain" and (count is not None or outliers == "cells"):
        raise InputError("--method plain sets nothing aside, so it takes neither --count nor --outliers cells.")
    numbers = table.numbers()
    with naming(table.sources[0] if table.sources else "the table"), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # it becomes a finding
        if (rows := np.count_nonzero(~np.isnan(numbers).all(axis=1))) < FEWEST_ROWS:
            raise InputError(f"{counted(int(rows), 'row')} cannot show what is ordinary. Give at least {FEWEST_ROWS}.")
        limits.refuse_above(SHORT_SIDE, min(numbers.shape), "rows and as many columns", "Take fewer of either.")
        fit = (
            _plain_pca(numbers, components, rule)
            if method == "plain"
            else robust_pca(numbers, components, outliers, rule)
        )
    placement = fit.model.place(numbers)
    return TableOutliers(
        table=table,
        numbers=numbers,
        model=fit.model,
        placement=placement,
        false_alarm_rate=false_alarm_rate if count is None else None,
        findings=(*_findings(fit, placement, numbers), *table.findings),
        sources=table.sources,
    )


def _plain_pca(numbers: Floats, rank: int | None, rule: OutlierRule) -> PcaFit:
    """The baseline: every row is in the fit, and the cutoffs are set afterwards."""
    fit = robust_pca(numbers, rank, "rows", replace(rule, n_outliers=0))
    subspace, rate = fit.model.subspace, rule.false_alarm_rate / 2
    off, within = subspace.distances(fit.model.scaling.apply(numbers))
    off_cutoff, within_cutoff = cutoff(off, subspace.freedom, rate), cutoff(within, subspace.rank, rate)
    return replace(fit, model=replace(fit.model, off_cutoff=off_cutoff, within_cutoff=within_cutoff))


def _findings(fit: PcaFit, placement: Placement, numbers: Floats) -> list[Finding]:
    findings = []
    if not fit.convergence.converged:
        message = f"The fit was still moving after {fit.convergence.iterations} rounds. Try fewer --components."
        findings.append(Finding("warning", "not_converged", "", message))
    if fit.model.kind == "rows" and (share := np.mean(placement.outlyingness > 1)) > 1 - COVERAGE:
        message = (
            f"{share:.0%} of the rows stand out, so the table may hold several groups or skewed columns. "
            "The scores still rank the rows. If single cells are wrong, give --outliers cells."
        )
        findings.append(Finding("warning", "many_outliers", "", message))
    if empty := int(np.isnan(numbers).all(axis=1).sum()):
        message = f"There is no number in {counted(empty, 'row')}. Such a row counts as ordinary."
        findings.append(Finding("note", "empty_rows", "", message))
    last, sums = numbers[-1], np.nansum(numbers[:-1], axis=0)
    if placement.outlyingness[-1] > 1 and np.allclose(last[~np.isnan(last)], sums[~np.isnan(last)], rtol=1e-3, atol=0):
        findings.append(Finding("note", "total_row", "", "The last row stands out because it adds up the others."))
    return findings
