"""The report of a delay map."""

from netcartography.analysis.delays.mapping import DelayMap
from netcartography.report.delay_data import delay_data
from netcartography.report.findings import findings_context
from netcartography.report.page import render_page


def delay_report(found: DelayMap) -> str:
    troubled = found.events or any(finding.severity != "note" for finding in found.findings)
    return render_page(
        "delays.html",
        {"delays": delay_data(found)},
        delays=found,
        figures=found.summary(),
        tone="attention" if troubled else "quiet",
        **findings_context(found.findings),
    )
