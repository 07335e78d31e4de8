import numpy as np
import pandas as pd
import pytest

import netcartography as nc
from netcartography.io.output import write_outputs

TIME = pd.date_range("2024-03-01 01:00", periods=3, freq="5min", tz="Europe/Paris", name="time")


@pytest.mark.parametrize("format", ["csv", "parquet"])
def test_names_and_values_read_back_unchanged(tmp_path, format):
    names = ["=1+1", "'=2", "NA", "007", "a;=b", 'x, "y"']
    table = pd.DataFrame(np.random.default_rng(0).lognormal(10, 8, (3, 6)), TIME, names)
    table.iloc[1, 2] = np.nan
    again = nc.read_loads(*write_outputs(tmp_path, {"loads": table}, format=format))
    pd.testing.assert_frame_equal(again, table.tz_convert("UTC"), check_exact=True, check_freq=False)


def test_csv_text(tmp_path):
    table = pd.DataFrame({"@name": ["=1+1", "-x", None], "on": [True, False, True], "bps": [1e12, np.nan, -5]}, TIME)
    table["end"] = [TIME[0] + pd.Timedelta("250ms"), pd.NaT, TIME[0]]
    assert write_outputs(tmp_path, {"t": table})[0].read_text().splitlines() == [
        "time,'@name,on,bps,end",
        "2024-03-01T00:00:00Z,'=1+1,1,1000000000000,2024-03-01T00:00:00.250Z",
        "2024-03-01T00:05:00Z,'-x,0,,",
        "2024-03-01T00:10:00Z,,1,-5,2024-03-01T00:00:00.000Z",
    ]


def test_a_failure_leaves_nothing(tmp_path):
    outputs = {"good": pd.DataFrame({"a": [1]}), "bad": pd.DataFrame({"a": [object()]})}
    with pytest.raises(ValueError, match="convert"):
        write_outputs(tmp_path / "new" / "out", outputs)
    assert not list(tmp_path.iterdir())


def test_an_input_is_never_replaced(tmp_path):
    (source := tmp_path / "loads.csv").write_text("mine")
    (tmp_path / "alias").symlink_to(tmp_path)
    with pytest.raises(nc.InputError, match="is an input"):
        write_outputs(tmp_path / "alias", {"page": "", "loads": pd.DataFrame({"a": [1]})}, inputs=[source])
    assert source.read_text() == "mine"
    assert not (tmp_path / "page").exists()
