"""Reading event logs and susceptibilities, and cutting a log into periods."""

import pandas as pd
import pytest

import netcartography as nc
from netcartography.analysis.influence.clock import EventClock, period_names
from netcartography.io.events import read_susceptibility


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "events.csv").write_text(text, encoding="utf-8")
        return tmp_path / "events.csv"

    return save


def test_names_stay_text_and_numbers_stay_numbers(saved):
    events = nc.read_events(saved("Alarms\n\nTime;Router;Incident\n1,5;NA;1\n-2;007;1\n1,7e9;'=1+1;01\n"))
    assert events.to_dict("list") == {
        "cascade": ["1", "1", "01"],
        "node": ["NA", "007", "=1+1"],
        "time": [1.5, -2, 1.7e9],
    }


@pytest.mark.parametrize(
    ("cell", "options", "expected"),
    [
        ("1957-03-04", {}, "1957-03-04"),
        ("20240304", {}, "2024-03-04"),
        ("4 Mar 2024", {}, "2024-03-04"),
        ("04.03.2024 10:00", {}, "2024-03-04 10:00"),
        ("03/04/2024", {"date_order": "mdy"}, "2024-03-04"),
        ("2024-03-04T10:00:00.25+01:00", {}, "2024-03-04 09:00:00.25"),
        ("2024-03-04 02:30", {"timezone": "Europe/Paris"}, "2024-03-04 01:30"),
    ],
)
def test_dates(saved, cell, options, expected):
    events = nc.read_events(saved(f"cascade,node,time\nc,a,{cell}\nc,b,{cell}\n"), **options)
    assert events["time"].tolist() == [pd.Timestamp(expected, tz="UTC")] * 2


def test_ties_in_the_hour_that_comes_twice(saved):
    rows = "".join(f"c,n,2024-10-27 {time}\n" for time in ("01:50", "02:40", "02:40", "02:10", "03:10"))
    events = nc.read_events(saved(f"cascade,node,time\n{rows}"), timezone="Europe/Paris")
    assert events["time"].dt.strftime("%H:%M").tolist() == ["23:50", "00:40", "00:40", "01:10", "02:10"]


def test_a_guessed_column_is_reported_and_survives_parquet(saved, tmp_path):
    events = nc.read_events(saved("statenam,policy,adopt_year\nOhio,x,1957\n"))
    events.to_parquet(tmp_path / "events.parquet")
    assert nc.read_events(tmp_path / "events.parquet").values.tolist() == [["x", "Ohio", 1957]]
    assert [message for *_, message in events.attrs["findings"]] == [
        "Column 'adopt_year' was taken as the time.",
        "Column 'statenam' was taken as the node.",
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("cascade,who,time\nc,a,1\n", "no column 'node'.*--node-column"),
        ("cascade,node,time\nc,a,1\nc,,2\n", "line 3, column 'node': the name is missing"),
        ("cascade,node,time\nc,a,1\nc,b,inf\n", "line 3.*not reached"),
        ("cascade,node,time\nc,a,1\nc,b,\n", "line 3.*missing"),
        ("cascade,node,time\nc,a,1\nc,b,soon\n", "line 3.*not a number"),
        ("cascade,node,time\nc,a,03/04/2024\n", "--date-order"),
    ],
)
def test_bad_logs(saved, text, message):
    with pytest.raises(nc.InputError, match=f"events.csv: .*{message}"):
        nc.read_events(saved(text))


@pytest.mark.parametrize(("row", "message"), [("c,b,-1", "zero or more"), ("c,a,3", "differs")])
def test_bad_susceptibilities(saved, row, message):
    with pytest.raises(nc.InputError, match=f"line 4.*{message}"):
        read_susceptibility(saved(f"cascade,node,value\nc,a,2\nc,a,2\n{row}\n"))


@pytest.mark.parametrize(
    ("times", "period", "starts"),
    [
        ([3, 20], 10, ["0", "10", "20"]),
        ([0.3, 0.5], "0.1", ["0.3", "0.4", "0.5"]),
        ([-5, 3], None, ["-5"]),
        ([1709546400, 1709600400], "1d", ["2024-03-04", "2024-03-05"]),
        (pd.to_datetime(["2024-03-03", "2024-03-04"], utc=True), "1w", ["2024-02-26", "2024-03-04"]),
        (pd.to_datetime(["2024-02-03", "2024-04-04"], utc=True), "3mo", ["2024-01-01", "2024-04-01"]),
        (pd.to_datetime(["1957-02-03", "1961-04-04"], utc=True), "10y", ["1950-01-01", "1960-01-01"]),
    ],
)
def test_periods_start_on_round_times(times, period, starts):
    assert period_names(EventClock.of(pd.Series(times), period).periods(period)[0]) == starts


@pytest.mark.parametrize(
    ("times", "dates"),
    [(["19991231", "20000101"], ["1999-12-31", "2000-01-01"]), (["1965-11", "2020-03"], ["1965-11-01", "2020-03-01"])],
)
def test_old_compact_dates_and_months_are_dates(times, dates):
    events = nc.read_events(pd.DataFrame({"node": ["a", "b"], "time": times}))
    assert list(events["time"]) == list(pd.to_datetime(dates, utc=True))


@pytest.mark.parametrize(
    ("zone", "period", "times", "starts"),
    [
        ("Asia/Tokyo", "1mo", ["2024-03-01 00:00", "2024-04-01 00:30"], ["2024-03-01", "2024-04-01"]),
        ("America/New_York", "1d", ["2024-03-10 23:30", "2024-03-11 00:30"], ["2024-03-10", "2024-03-11"]),
        ("America/Havana", "1d", ["2024-11-02 23:30", "2024-11-03 12:00"], ["2024-11-02", "2024-11-03"]),
    ],
)
def test_days_and_months_start_at_local_midnight(zone, period, times, starts):
    events = pd.DataFrame({"cascade": "c", "node": ["a", "b"], "time": times})
    periods = nc.track_influence(events, period=period, timezone=zone).periods
    assert period_names(pd.Index(periods["period"])) == starts
    assert list(periods["events"]) == [1, 1]
