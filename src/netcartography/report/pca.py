"""The report on a table: the outlier map, why each row stands out, the robustification path and the loadings."""

import warnings

import numpy as np

from netcartography.analysis.pca import TableOutliers
from netcartography.errors import ConvergenceWarning
from netcartography.methods.robust.outlier_step import penalty_of
from netcartography.methods.robust.path import robustification_path
from netcartography.methods.robust.scales import some_rows
from netcartography.numerics.arrays import Ints
from netcartography.report.findings import findings_context
from netcartography.report.packing import Json, as_bytes
from netcartography.report.page import render_page

FEWEST_LISTED, MOST_LISTED = 20, 500
MOST_WORST, MOST_OTHERS = 1500, 2500  # points on the maps
MOST_CAUSES = 10
MOST_COLUMNS, MOST_COMPONENTS = 300, 20
PATH_CURVES, PATH_STEPS = 40, 24
PATH_VALUES, PATH_ROWS = 300_000, 200  # the path is traced on so many values, but on no fewer rows
FARTHEST = 1e30  # keeps a wild value within a 32-bit float


def pca_report(found: TableOutliers) -> str:
    flagged = int(found.flagged.sum())
    listed = found.ranking[: np.clip(flagged, FEWEST_LISTED, MOST_LISTED)]
    others = found.ranking[MOST_WORST:]
    drawn = np.concatenate([found.ranking[:MOST_WORST], others[some_rows(len(others), MOST_OTHERS)]])
    path_rows = some_rows(len(found.numbers), max(PATH_VALUES // found.numbers.shape[1], PATH_ROWS))
    traced = np.union1d(np.arange(len(found.numbers))[path_rows], listed[:PATH_CURVES][: max(flagged, 1)])
    data: Json = {
        "kind": found.model.kind,
        "points": _points(found, drawn),
        "listed": _listed(found, listed),
        "path": _path(found, traced, listed[:PATH_CURVES]),
        "loadings": _loadings(found),
    }
    return render_page(
        "pca.html",
        data,
        found=found,
        name=found.sources[0].name if found.sources else "Table",
        rows=len(found.numbers),
        flagged=flagged,
        missing=int(np.isnan(found.numbers).sum()),
        drawn=len(drawn),
        listed=len(listed),
        traced=len(traced),
        most_columns=MOST_COLUMNS,
        most_components=MOST_COMPONENTS,
        **findings_context(found.findings),
    )


def _packed(values: np.ndarray) -> Json:
    return as_bytes(np.clip(values, -FARTHEST, FARTHEST), "f4")


def _points(found: TableOutliers, rows: Ints) -> Json:
    """In order of rank, so that a listed row has the same position here."""
    placed = found.placement
    scores = placed.scores[rows] @ found.axes[2][:, :2]
    return {
        "names": found.row_names(rows),
        "flagged": as_bytes(found.flagged[rows], "u1"),
        "off": _packed(placed.off[rows]),
        "within": _packed(placed.within[rows]),
        "scores": [_packed(column) for column in scores.T],
    }


def _listed(found: TableOutliers, rows: Ints) -> list[Json]:
    values = found.numbers[rows]
    listed: list[Json] = []
    for row, deviations, expected, why in zip(values, *found.model.blame(values), found.reasons(rows), strict=True):
        columns = [at for at in np.argsort(-np.abs(deviations), kind="stable")[:MOST_CAUSES] if not np.isnan(row[at])]
        causes = [
            {
                "column": found.table.measured[at],
                "value": row[at],
                "expected": expected[at],
                "deviation": deviations[at],
            }
            for at in columns
        ]
        listed.append({"why": why, "causes": causes})
    return listed


def _path(found: TableOutliers, traced: Ints, worst: Ints) -> Json:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # the page says so
        path = robustification_path(found.numbers[traced], found.model, PATH_STEPS, from_fit=True)
    ranks = np.flatnonzero(np.isin(worst, traced))
    threshold = found.model.off_cutoff
    return {
        "penalties": _packed(path.penalties / penalty_of(threshold, path.loss)),
        "counts": path.counts.tolist(),
        "ranks": ranks.tolist(),
        "norms": [_packed(norms / threshold) for norms in path.norms[np.searchsorted(traced, worst[ranks])]],
        "converged": path.convergence.converged,
    }


def _loadings(found: TableOutliers) -> Json:
    loadings, shares = (part[:MOST_COMPONENTS] for part in found.axes[:2])
    columns = np.sort(np.argsort(-(shares @ loadings**2), kind="stable")[:MOST_COLUMNS])
    return {
        "columns": [found.table.measured[at] for at in columns],
        "shares": shares.tolist(),
        "values": [_packed(row) for row in loadings[:, columns]],
    }
