import numpy as np
import pytest

from tests.detection.scenes import GB, calm


@pytest.mark.parametrize(
    ("method", "size", "names"),
    [("low-rank", 0.7 * GB, "A->D"), ("pca", 0.7 * GB, "A->D"), ("bands", 3 * GB, "A:in D:out A->B B->C C->D")],
)
def test_each_baseline_ranks_a_plain_surge_first(detect, method, size, names):
    loads = calm().add("A->D", 250, np.full(2, size)).polled(lost=0.005)
    top = max(detect(loads, method=method).found, key=lambda incident: incident.score)
    assert (top.evidence[0] if method == "bands" else top.flow) in names.split()
    assert (top.start, top.end) == (loads.index[250], loads.index[251])
    assert top.peak_bps == pytest.approx(size, rel=0.4)
