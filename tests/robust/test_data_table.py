"""Reading any table as people save it."""

import numpy as np
import pandas as pd
import pytest

from netcartography import InputError
from netcartography.io.data_table import read_data_table

NUMBERS = [[1.5, 1200], [np.nan, -3], [2.25, 40]]
SAME = {
    "plain": "name,a,b\nNA,1.5,1200\n007,,-3\n=1+1,2.25,40\n",
    "semicolons and commas": "name;a;b\r\nNA;1,5;1.200\r\n007;;-3\r\n=1+1;2,25;40\r\n",
    "a title and blank rows": "Survey\n\nname,a,b\nNA,1.5,1200\n,,\n007,NA,-3\n=1+1,2.25,40\n\n",
    "units and currencies": 'name,a,b\nNA,1.5 kg,"$1,200"\n007,?,−$3\n=1+1,2.25 kg,$40\n',
    "percent": "name\ta\tb\nNA\t1.5%\t1200\n007\t.\t-3\n=1+1\t2.25%\t40\n",
}


@pytest.fixture
def read(tmp_path):
    def read_text(text, encoding="utf-8", **options):
        (tmp_path / "table.csv").write_bytes(text.encode(encoding))
        return read_data_table(tmp_path / "table.csv", **options)

    return read_text


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("form", SAME)
def test_each_form_gives_the_same_table(read, form, encoding):
    table = read(SAME[form], encoding)
    np.testing.assert_array_equal(table.numbers(), NUMBERS)
    assert table.labels.to_dict("list") == {"name": ["NA", "007", "=1+1"]}


def test_numbers_that_measure_nothing_are_labels(read):
    rows = "".join(
        f"{n},{7 * n % 13},0{n * n},{2000 + n},1.1.{n},{'x' if n else 5},,{n % 2},{n * n}\n" for n in range(12)
    )
    table = read(f",patientId,zip,year,version,mixed,empty,class,grid\n{rows}", labels=["class"])
    assert table.measured == ["grid"]
    assert table.labels["zip"][3] == "09"
    assert {finding.subject for finding in table.findings} == {"column 1", "patientId", "zip", "year", "mixed"}


@pytest.mark.parametrize(
    ("first", "header", "rows", "names"),
    [
        ("5.1,3.5,1.4", None, 3, ["column 1", "column 2", "column 3"]),
        ("5.1,NA,1.4", None, 3, ["column 1", "column 2", "column 3"]),
        ("2019,2020,2021", None, 2, ["2019", "2020", "2021"]),
        ("1,2,3", "none", 3, ["column 1", "column 2", "column 3"]),
        ("1,5,20", "names", 2, ["1", "5", "20"]),
        ("1d,5d,20d", None, 2, ["1d", "5d", "20d"]),
        ("a,a,a", None, 2, ["a", "a (2)", "a (3)"]),
    ],
)
def test_the_first_row_is_names_or_data(read, first, header, rows, names):
    table = read(f"{first}\n4.9,3,1\n4.7,3.2,2\n", header=header)
    assert (len(table.frame), table.measured) == (rows, names)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("a,b\n1,2\n3,4O.5\n5,6\n", {}, "table.csv: line 3, column 'b': '4O.5' is not a number"),
        ("a,b\n1,2\n3,inf\n5,6\n", {}, "line 3, column 'b'.*(infinite|not a number)"),
        ("a,b\n1,2 kg\n3,4 g\n5,6 kg\n", {}, "line 3, column 'b': '4 g' is not in the unit"),
        ("7,2\n3,x\n5,6\n4,4\n", {}, "line 2, column 'column 2'"),
        ("a;b\n1;2.500\n3;4.250\n", {}, "--decimal"),
        ("a,b\nx,y\n", {}, "no column holds measurements"),
        ("a,b\n1,2\n", {"labels": ["c"]}, "no column 'c'"),
    ],
)
def test_a_fault_is_named(read, text, options, message):
    with pytest.raises(InputError, match=message):
        read(text, **options)


def test_frames_and_parquet_keep_their_labels(tmp_path):
    frame = pd.DataFrame(NUMBERS, pd.Index(list("xyz"), name="key"), ["a", "b"])
    frame = frame.assign(ok=[True, False, True], day=pd.date_range("2025-01-01", periods=3), id=[2**60 + 1, 5, 9])
    frame.to_parquet(tmp_path / "table.parquet")
    for table in read_data_table(frame), read_data_table(tmp_path / "table.parquet"):
        np.testing.assert_array_equal(table.numbers(), NUMBERS)
        assert set(table.labels) == {"key", "ok", "day", "id"}
        assert table.labels["id"][0] == 2**60 + 1
