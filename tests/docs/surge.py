"""The one incident in the reader's network."""

import pandas as pd

SURGING, SURGE = "ams->mil", slice(300, 308)


def assert_surge_reported(folder, loads):
    first = pd.read_csv(folder / "incidents.csv", parse_dates=["start"]).nlargest(1, "score").iloc[0]
    flow = "->".join(name.removesuffix(".example.net") for name in (first.source, first.target))
    assert (flow, first.start) == (SURGING, loads.index[SURGE.start])
    assert (folder / "report.html").exists()
