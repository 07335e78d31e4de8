"""How what was planted lines up with what a detector found."""

import numpy as np
import pandas as pd


def match_incidents(found: pd.DataFrame, planted: pd.DataFrame) -> pd.DataFrame:
    """Every pair of row positions, in columns `planted` and `found`, that describe the same event.

    The two overlap in time and agree in kind, ends and sign. A link has neither direction nor sign, and a misread
    is known by its counter, which is the first of the found incident's evidence.
    """
    found = found.assign(counter=[evidence.split("; ")[0] for evidence in found["evidence"]])
    pairs = _identities(planted, "planted").merge(_identities(found, "found"), on="identity", suffixes=("", "_found"))
    overlap = (pairs["start"] <= pairs["end_found"]) & (pairs["start_found"] <= pairs["end"])
    return pairs.loc[overlap, ["planted", "found"]].reset_index(drop=True)


def _identities(incidents: pd.DataFrame, position: str) -> pd.DataFrame:
    identities = [
        {
            "link_down": (row.kind, frozenset((row.source, row.target))),
            "bad_counter": (row.kind, row.counter, row.peak_bps > 0),
        }.get(row.kind, (row.kind, row.source, row.target, row.peak_bps > 0))
        for row in incidents.itertuples()
    ]
    times = incidents[["start", "end"]].reset_index(drop=True)
    return times.assign(identity=pd.Series(identities, dtype=object), **{position: np.arange(len(incidents))})
