"""What templates/findings.html needs."""

from collections import Counter
from collections.abc import Sequence

from netcartography.analysis.check import SEVERITIES
from netcartography.findings import Finding

MOST_FINDINGS = 300


def findings_context(findings: Sequence[Finding]) -> dict[str, object]:
    ranked = sorted(findings, key=lambda finding: SEVERITIES.index(finding.severity))
    return {
        "findings": ranked[:MOST_FINDINGS],
        "findings_left_out": max(len(ranked) - MOST_FINDINGS, 0),
        "severities": Counter(finding.severity for finding in ranked),
    }
