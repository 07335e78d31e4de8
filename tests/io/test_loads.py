import bz2
import gzip
import lzma
import tracemalloc
import unicodedata
import zipfile
from functools import partial

import numpy as np
import pandas as pd
import pyarrow.csv
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import netcartography as nc
from netcartography.network import limits

TOPOLOGY = nc.Topology.from_links([("Zürich", "NA", 1, 1e10)])
TIMES = [f"2024-03-13T12:{minute:02}:00Z" for minute in (0, 5, 10)]
CLEAN = f"time,Zürich->NA,NA:in\n{TIMES[0]},1234567.5,20\n{TIMES[1]},1000,\n{TIMES[2]},2000.25,10\n"
EXPECTED = pd.DataFrame(
    {"Zürich->NA": [1234567.5, 1000, 2000.25], "NA:in": [20, np.nan, 10]}, pd.DatetimeIndex(TIMES, name="time")
)


def assert_clean(loads):
    pd.testing.assert_frame_equal(loads, EXPECTED, check_like=True)


def kinds(loads):
    return {finding.kind for finding in loads.attrs["findings"]}


def peak_memory(job):
    tracemalloc.start()
    try:
        job()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def column(cells, times=None):
    times = times or [1_710_000_000 + 300 * row for row in range(len(cells))]
    return "time;A\n" + "".join(f"{time};{cell}\n" for time, cell in zip(times, cells, strict=True))


SEMICOLONS = CLEAN.replace(",", ";")
VARIANTS = {
    "clean": CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": SEMICOLONS.replace(".", ","),
    "thousands points": SEMICOLONS.replace("1234567.5", "1.234.567,5").replace("1000", "1.000").replace("0.25", "0,25"),
    "thousands commas": CLEAN.replace("1234567.5", '"1,234,567.5"').replace("1000", '"1,000"'),
    "thousands spaces": SEMICOLONS.replace("1234567.5", "1\u00a0234\u00a0567,5").replace("0.25", "0,25"),
    "sep line": "sep=;\r\n" + SEMICOLONS,
    "titles": "Weekly traffic, core\nDate,2024-03-14\n\n" + CLEAN,
    "padded title": "Traffic,,\n,,\n" + CLEAN,
    "blank rows": CLEAN.replace(",\n", ",\n\n  \n,,\n") + ",,\n\n",
    "spaces": CLEAN.replace(",", " , "),
    "spaced quotes": CLEAN.replace(",20\n", ', "20"\n'),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "letter case": CLEAN.upper(),
    "loose arrow": CLEAN.replace("->", " → "),
    "null": CLEAN.replace(",\n", ",null\n"),
    "joined exports": CLEAN + CLEAN,
    "newest first": "\n".join([CLEAN.splitlines()[0], *CLEAN.splitlines()[:0:-1]]),
    "notes": CLEAN.replace("\n", ",fine\n").replace("in,fine", "in,Notes"),
    "pandas index": EXPECTED.reset_index().to_csv(),
    "unnamed time": EXPECTED.rename_axis(None).to_csv(),
    "header units": (EXPECTED / [1e3, 8]).set_axis(["Zürich->NA (kb/s)", "NA:in [bytes/s]"], axis=1).to_csv(),
    "transposed": EXPECTED.T.rename_axis("counter").to_csv(),
    "long": EXPECTED.melt(var_name="Counter", ignore_index=False).to_csv(),
    "long with units": EXPECTED.div(8).melt(var_name="link", ignore_index=False).assign(unit="B/s").to_csv(),
    "accents stored apart": unicodedata.normalize("NFD", CLEAN),
    "units row": EXPECTED.div([1e3, 1]).to_csv().replace("in\n", "in\n,kb/s,[bit/s]\n"),
    "date apart": CLEAN.replace("time", "Date,Time").replace("13T", "13,"),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_variants_give_the_clean_result(save, name):
    assert_clean(nc.read_loads(save(VARIANTS[name]), TOPOLOGY))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("title", ["", "==========\n", "** 2024-03 **\n\n", "\x1b[32mLoads\n"])
def test_encodings(save, encoding, title):
    assert_clean(nc.read_loads(save(title + VARIANTS["tabs"], encoding=encoding), TOPOLOGY))


def test_utf_16_needs_its_mark(save):
    with pytest.raises(nc.InputError, match="byte-order mark"):
        nc.read_loads(save(CLEAN, encoding="utf-16-le"))


def test_a_misspelt_choice_is_refused(save):
    with pytest.raises(nc.InputError, match="'start' or 'end'"):
        nc.read_loads(save(CLEAN), stamped="END")


@pytest.mark.parametrize("name", ["懒貉斑摈懒貉斑摈", "Москва", "서울", "Net Ops"])
def test_names_are_kept(save, name):
    loads = nc.read_loads(save(f"time,{name},São Paulo\n{TIMES[0]},1,2\n"))
    assert loads.iloc[0].to_dict() == {name: 1, "São Paulo": 2}


def test_the_first_accent_may_come_late_in_the_file(save):
    rows = "".join(f"{1_710_000_000 + row},plain,{row % 7}\n" for row in range(60_000))
    assert "Zürich" in nc.read_loads(save(f"time,counter,value\n{rows}1710000000,Zürich,1\n", encoding="cp1252"))


def test_a_frame_that_pandas_saved_keeps_its_findings(save, tmp_path):
    nc.read_loads(save(column([5, -1, 4]))).to_parquet(tmp_path / "saved.parquet")
    checked = nc.check(pd.read_parquet(tmp_path / "saved.parquet"))
    assert [finding.kind for finding in checked.findings] == list(checked.dropped.reason) == ["negative"]


def test_a_path_is_not_a_topology(save):
    with pytest.raises(nc.InputError, match="read_topology"):
        nc.read_loads(save(CLEAN), "topology.csv")
    with pytest.raises(nc.InputError, match="read_topology"):
        nc.check(EXPECTED, "topology.csv")


def test_compressed_and_parquet(tmp_path):
    for suffix, module in (("gz", gzip), ("bz2", bz2), ("xz", lzma)):
        (tmp_path / f"loads.csv.{suffix}").write_bytes(module.compress(CLEAN.encode()))
    with zipfile.ZipFile(tmp_path / "loads.zip", "w") as archive:
        archive.writestr("loads.csv", CLEAN)
    nc.read_loads(tmp_path / "loads.zip").to_parquet(tmp_path / "saved.parquet")
    EXPECTED.melt(var_name="counter", ignore_index=False).astype({"counter": "category"}).to_parquet(tmp_path / "l.pq")
    for path in tmp_path.iterdir():
        assert_clean(nc.read_loads(path, TOPOLOGY))


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m-%d %H:%M:%S",
        "%Y/%m/%d %H:%M",
        "%d.%m.%Y %H:%M",
        "%d/%m/%y %H:%M",
        "%m/%d/%Y %I:%M:%S %p",
        "%b %d, %Y %H:%M",
        "%a, %d %b %Y %H:%M:%S GMT",
        "%a %b %d %H:%M:%S UTC %Y",
        "%Y-%m-%d %H:%M:%S.%f +0000 UTC",
        "%Y%m%dT%H%M%SZ",
        "%Y%m%d%H%M",
    ],
)
def test_date_spellings(save, spelling):
    loads = nc.read_loads(save(column([3, 1, 2], list(EXPECTED.index.strftime(spelling)))))
    assert list(loads.index) == list(EXPECTED.index)


@pytest.mark.parametrize("scale", [1, 10**3, 10**6, 10**9])
def test_unix_times(save, scale):
    times = [int(time.timestamp()) * scale for time in EXPECTED.index]
    assert list(nc.read_loads(save(column([3, 1, 2], times))).index) == list(EXPECTED.index)


def test_day_and_month(save):
    path = save(column([2, 1], ["01/02/2024 12:00", "01/02/2024 12:05"]))
    with pytest.raises(nc.InputError, match=r"line 2.*--date-order"):
        nc.read_loads(path)
    assert [nc.read_loads(path, date_order=order).index[0].month for order in ("dmy", "mdy")] == [2, 1]
    assert nc.read_loads(save(column([2, 1], ["01/02/2024 23:55", "02/02/2024 00:00"]))).index[0].month == 2


@pytest.mark.parametrize("backwards", [False, True])
def test_the_hour_that_comes_twice(save, backwards):
    order = slice(None, None, -1 if backwards else 1)
    path = save(column([1, 3, 2, 4][order], [f"2024-10-27 {clock}" for clock in ("02:00", "02:30") * 2][order]))
    loads = nc.read_loads(path, timezone="Europe/Paris")
    assert list(loads.index.strftime("%H:%M")) == ["00:00", "00:30", "01:00", "01:30"]
    assert list(loads.A) == [1, 3, 2, 4]
    with pytest.raises(nc.InputError, match="--timezone"):
        nc.read_loads(path)


def test_local_times_of_a_long_table_are_resolved_for_each_counter(save):
    time = pd.date_range("2024-10-26 22:00", periods=60, freq="5min", tz="UTC")
    wide = pd.DataFrame(np.random.default_rng(0).random((60, 2)), time.tz_convert("Europe/Paris").tz_localize(None))
    long = wide.rename_axis(index="time", columns="counter").stack().rename("value")
    loads = nc.read_loads(save(long.to_csv()), timezone="Europe/Paris")
    assert list(loads.index) == list(time)
    assert_array_equal(loads, wide)


def test_units_in_cells(save):
    cells = ["950 Mb/s", "1.02 Gb/s", "2 MB/s", "1 Kib/s", "500 mb/s", "3 b/s", "1.5G"]
    assert_allclose(nc.read_loads(save(column(cells))).A, [9.5e8, 1.02e9, 16e6, 1024, 0.5, 3, 1.5e9])
    assert_allclose(nc.read_loads(save(column([2, "1 b/s"])), unit="Mbps").A, [2e6, 1])


def test_negative_and_infinite_rates_are_gaps_with_a_reason(save):
    loads = nc.read_loads(save(column([5, -1, -1, "inf", 4])))
    assert_array_equal(loads.A, [5, np.nan, np.nan, np.nan, 4])
    assert [(run.reason, run.samples) for run in loads.attrs["dropped"]] == [("negative", 2), ("infinite", 1)]


def test_percent(save):
    path = save(column(["20%", "10 %"]).replace(";A", ";NA->Zürich"))
    assert_allclose(nc.read_loads(path, TOPOLOGY)["NA->Zürich"], [2e9, 1e9])
    kept = nc.read_loads(path, unknown := nc.Topology.from_links([("Zürich", "NA")]))
    assert kept.attrs["unit"] == "percent"
    assert list(nc.check(kept, unknown).rates.iloc[:, 0]) == [20, 10]
    with pytest.raises(nc.InputError, match=r"loads.csv.*percent.*capacity_bps"):
        nc.estimate_demands(kept, unknown)


def test_repeated_labels(save):
    path = save(CLEAN.replace("NA:in", "Zürich->NA"))
    loads = nc.read_loads(path)
    assert list(loads) == ["Zürich->NA", "Zürich->NA (2)"]
    assert "repeated_label" in kinds(loads)
    with pytest.raises(nc.InputError, match=r"column 2.*column 3"):
        nc.read_loads(path, TOPOLOGY)


@pytest.mark.parametrize("modulus", [2**64, 2**32])
def test_running_totals_are_not_taken_for_rates(save, modulus):
    path = save(column(np.cumsum(np.random.default_rng(0).integers(2e8, 4e8, 50)).astype(object) % modulus))
    with pytest.raises(nc.InputError, match="--counters"):
        nc.read_loads(path)
    assert len(nc.read_loads(path, unit="bit/s")) == 50


def test_period_step_and_stamps(save):
    path = save(CLEAN)
    assert list(nc.read_loads(path, since=TIMES[1], until=TIMES[2]).index) == [EXPECTED.index[1]]
    assert len(nc.read_loads(path, since="6m")) == 2
    assert nc.read_loads(path, stamped="end").index[1] == EXPECTED.index[0]
    assert list(nc.read_loads(save(column([1, 3, 2, 6, 9, 1], list(range(0, 360, 60)))), step="3m").A) == [2, 16 / 3]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        (CLEAN.splitlines()[0], "no rows"),
        (CLEAN.replace("NA:in", "NA:inn"), "no counter 'NA:inn'.*Did you mean 'NA:in'"),
        (
            "Title\n\n" + CLEAN.replace("1000", "about 1000"),
            "line 5, column 'Zürich->NA': 'about 1000' is not a number",
        ),
        (CLEAN.replace("1000", "1000 pps"), "line 3.*'1000 pps'"),
        (CLEAN.replace("1000", "1 MBPS"), "bits or bytes"),
        (CLEAN.replace("1000", '"10,00"'), "line 3.*not a number"),
        (CLEAN + "Total,5,6\n", "line 5, column 'time': 'Total' is not a time"),
        (CLEAN + "2024-03-13T12:15:00Z,5", "line 5 has 2 cells"),
        (CLEAN + ",5,6", "line 5.*time is missing"),
        (CLEAN + f"{TIMES[0]},5,20", "line 5.*two values"),
        (CLEAN.replace(TIMES[1], "2024-03-13 12:05"), "line 3.*no offset"),
        (CLEAN.replace("Z,", " CET,"), "abbreviation"),
        (CLEAN.replace(TIMES[1], "9999-01-01T00:00:00Z"), "line 3"),
        (CLEAN.replace(TIMES[0], "2023-03-13T12:00:00Z"), "2023-03-13.*nearly all of them empty"),
        (column(["1,234", "1,100"]).replace(";A", ";NA:in"), "line 2.*--decimal"),
        (column(["1.234", "1.100"]).replace(";A", ";NA:in"), "line 2.*--decimal"),
        (CLEAN.replace("NA:in", "Na:In Bps"), "bits or bytes"),
        ("a,b\n1,2\n", "--time-column"),
        (f"time,box,x\n{TIMES[0]},a,1\n{TIMES[0]},b,2\n", "--counter-column"),
        (f"time,device,port,in_octets\n{TIMES[0]},a,b,1\n", "--counters"),
        ("\0\1\2\3" * 50 + "\x81\xff", "UTF-8|no rows"),
    ],
)
def test_bad_files_name_the_place_and_the_cause(save, text, message):
    with pytest.raises(nc.InputError, match=rf"loads\.csv: .*(?:{message})"):
        nc.read_loads(save(text), TOPOLOGY)


def test_unreadable_files(save, tmp_path):
    (tmp_path / "cut.csv.gz").write_bytes(gzip.compress(CLEAN.encode())[:-20])
    for path in (tmp_path / "absent.csv", tmp_path / "cut.csv.gz", save("x", "a.parquet"), save("x", "a.xlsx")):
        with pytest.raises(nc.InputError, match=path.name):
            nc.read_loads(path)


def test_a_time_in_1970_is_refused_in_little_memory(save):
    path = save(CLEAN.replace(TIMES[1], "1970-01-01T00:00:00Z"))
    nc.read_loads(path, since="2024-01-01")
    with pytest.raises(nc.InputError, match=r"1970-01-01.*limit of 3,660 days"):
        nc.read_loads(path)
    assert peak_memory(partial(pytest.raises, nc.InputError, nc.read_loads, path)) < 1e6


@pytest.mark.parametrize("limit", ["COUNTERS", "COLUMNS", "SAMPLES", "VALUES", "FILE_BYTES"])
def test_limits(save, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 1)
    with pytest.raises(nc.InputError, match="more than the limit of 1"):
        nc.read_loads(save(CLEAN))


def test_too_many_values_are_refused_before_they_are_parsed(save, monkeypatch):
    monkeypatch.setattr(limits, "VALUES", 8)
    monkeypatch.setattr(pyarrow.csv, "read_csv", lambda *_: pytest.fail("the file was parsed"))
    with pytest.raises(nc.InputError, match="9 values are more than the limit of 8"):
        nc.read_loads(save(CLEAN))


def test_a_small_file_that_unpacks_past_the_limit_is_not_kept(tmp_path, monkeypatch):
    (tmp_path / "loads.csv.gz").write_bytes(gzip.compress(b"0" * 30_000_000, 1))
    monkeypatch.setattr(limits, "FILE_BYTES", 20_000_000)
    monkeypatch.setattr("netcartography.io.text.PIECE", 2**20)
    assert peak_memory(partial(pytest.raises, nc.InputError, nc.read_loads, tmp_path / "loads.csv.gz")) < 8e6


def test_a_long_table_takes_memory_in_proportion(tmp_path):
    values = np.random.default_rng(0).integers(10**9, size=(100_000, 20))
    pd.DataFrame(values, pd.Index(1_700_000_000 + 60 * np.arange(100_000), name="time")).to_csv(tmp_path / "l.csv")
    assert peak_memory(lambda: nc.check(nc.read_loads(tmp_path / "l.csv"))) < 8 * values.nbytes


INFLUX = """#group,false,false,false,false,true,true,true,true
#datatype,string,long,dateTime:RFC3339,long,string,string,string,string
#default,_result,,,,,,,
,result,table,_time,_value,_field,_measurement,agent_host,ifName
,,0,2024-03-13T12:00:00Z,0,ifHCOutOctets,interface,r1,e0
,,0,2024-03-13T12:05:00Z,37500000000,ifHCOutOctets,interface,r1,e0
,,1,2024-03-13T12:00:00Z,3,ifInErrors,interface,r1,e0

#group,false,false,false,false,true,true,true
#datatype,string,long,dateTime:RFC3339,long,string,string,string
#default,_result,,,,,,
,result,table,_time,_value,_field,agent_host,ifName
,,2,2024-03-13T12:00:00Z,75000000000,ifHCInOctets,r1,e0
,,2,2024-03-13T12:05:00Z,150000000000,ifHCInOctets,r1,e0

"""


def test_influx(save):
    loads = nc.read_loads(save(INFLUX.replace("\n", "\r\n")), counters=True)
    assert loads.iloc[0].to_dict() == {"r1:e0:out": 1e9, "r1:e0:in": 2e9}
    with pytest.raises(nc.InputError, match=r"line 18.*memory limit"):
        nc.read_loads(save(INFLUX + "#datatype,string,long\n,error,reference\n,memory limit reached,576\n"))
    with pytest.raises(nc.InputError, match="line 14, column '_value'"):
        nc.read_loads(save(INFLUX.replace("150000000000", "x")), counters=True)


@pytest.mark.parametrize(("old", "new"), [(",", ";"), (",", "\t"), (",", ", "), ("\n", "\r")])
def test_influx_as_a_spreadsheet_saves_it(save, old, new):
    loads = nc.read_loads(save(INFLUX.replace(old, new)), counters=True)
    assert loads.iloc[0].to_dict() == {"r1:e0:out": 1e9, "r1:e0:in": 2e9}


def test_influx_1(save):
    rows = [f'interface,"agent_host=r1,ifName=e\\ {port}",1710000000000000000,{port},7' for port in (1, 2)]
    loads = nc.read_loads(save("\n".join(["name,tags,time,in_bps,out_bps", *rows])))
    assert loads.iloc[0].to_dict() == {"r1:e 1:in": 1, "r1:e 2:in": 2, "r1:e 1:out": 7, "r1:e 2:out": 7}


def test_grafana(save, topology_of):
    topology = topology_of("source,target,source_port,target_port\nr1,r2,Gi0/1,e1\n")
    legend = '"ifHCOutOctets{ifName=""GigabitEthernet0/1"", instance=""r1.example.net:161""}"'
    text = f'"Time"\t{legend}\t"r2 - e1 - Out"\n2024-07-01 14:00:00\t950 Mb/s\t1.02 Gb/s\n'
    loads = nc.read_loads(save(text, encoding="utf-16"), topology, timezone="Europe/Paris")
    assert loads.loc["2024-07-01 12:00Z"].to_dict() == {"r1->r2": 9.5e8, "r2->r1": 1.02e9}


@given(
    st.integers(0, 999),
    st.sampled_from(["wide", "long", "transposed"]),
    st.sampled_from([(",", "."), (";", ","), ("\t", "."), (";", ".")]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    st.lists(st.sampled_from(["NA", "007", "São Paulo, SP", 'a "b"', "x;y", "null"]), min_size=1, unique=True),
)
def test_any_table_reads_back(tmp_path_factory, seed, layout, dialect, encoding, names):
    rng = np.random.default_rng(seed)
    time = pd.date_range("2024-03-13", periods=20, freq=f"{rng.choice([10, 60, 300, 900])}s", tz="UTC", name="time")
    wide = pd.DataFrame(rng.lognormal(18, 3, (20, len(names))), time, pd.Index(names, name="counter"))
    wide = wide.mask(rng.random(wide.shape) < 0.1)
    table = {
        "wide": wide,
        "long": wide.melt(ignore_index=False).sample(frac=1, random_state=seed),
        "transposed": wide.T,
    }
    path = tmp_path_factory.mktemp("table") / "loads.csv"
    table[layout].to_csv(path, sep=dialect[0], decimal=dialect[1], encoding=encoding)
    loads = nc.read_loads(path)
    assert list(loads.index) == list(time)
    assert_array_equal(loads[names], wide)


@given(st.integers(0, 999), st.integers(0, 299))
def test_jittered_rates_keep_their_values_and_order(seed, offset):
    rng = np.random.default_rng(seed)
    polled = np.flatnonzero(np.r_[True, rng.random(98) > 0.2, True])
    values = rng.random(len(polled))
    time = 1_710_000_000 + offset + 300 * polled + rng.integers(-15, 15, len(polled))
    loads = nc.read_loads(pd.DataFrame({"time": time, "A": values}))
    assert len(loads) == 100
    assert_array_equal(loads.A.iloc[polled], values)


def test_a_sound_table_is_shared_until_either_side_changes():
    table = pd.DataFrame({"a": [1.0, np.nan, 2], "b": [5.0, 3, 4]}, pd.date_range("2024-03-01", periods=3, freq="5min"))
    loads = nc.read_loads(table)
    assert np.shares_memory(loads["a"].to_numpy(), table["a"].to_numpy())
    loads.iloc[0, 0] = 9
    assert table.iloc[0, 0] == 1 and table.index.tz is None and not table.attrs
    assert np.isnan(nc.read_loads(table.replace(5.0, -1.0)).iloc[0, 1])


def test_a_file_of_many_blocks_is_read_whole_and_names_a_late_fault(tmp_path):
    time = pd.date_range("2024-03-01", periods=2000, freq="5min", tz="UTC", name="time")
    wide = pd.DataFrame(np.random.default_rng(0).integers(1, 10**9, (2000, 40)).astype(float), time).add_prefix(
        "zürich"
    )
    long = wide.rename_axis(columns="counter").stack().rename("value").reset_index()
    long.to_csv(path := tmp_path / "long.csv", index=False)
    pd.testing.assert_frame_equal(nc.read_loads(path), wide, check_freq=False, check_index_type=False)
    with path.open("a") as file:
        file.write("2224-03-01 00:00:00+00:00,bern,5\n")
    with pytest.raises(nc.InputError, match=r"line 80002, column 'time'.*2224"):
        nc.read_loads(path)


def test_a_parquet_column_of_records_is_refused(tmp_path):
    time = pd.date_range("2024-03-01", periods=2, freq="5min", name="time")
    pd.DataFrame({"tags": [{"site": 1}] * 2, "a": [3.0, 1]}, time).to_parquet(tmp_path / "loads.parquet")
    with pytest.raises(nc.InputError, match="column 'tags': the column holds lists or records"):
        nc.read_loads(tmp_path / "loads.parquet")
