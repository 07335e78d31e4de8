"""Reading ten million values, beside pandas.read_csv."""

import tempfile

import numpy as np
import pandas as pd

import netcartography as nc
from benchmarks.settings import sized
from benchmarks.tables import figure, seconds, show
from benchmarks.timing import best_seconds
from netcartography.io.output import write_outputs

SAMPLES, COUNTERS = sized((20_000, 500), (1000, 20))


def rates(samples=SAMPLES, counters=COUNTERS):
    times = pd.date_range("2024-03-01", periods=samples, freq="5min", tz="UTC", name="time")
    values = np.random.default_rng(0).lognormal(20, 1, (samples, counters))
    return pd.DataFrame(values, times, [f"r{number}->r{number + 1}" for number in range(counters)])


def cases():
    wide, wider = f"Wide, {SAMPLES:,} × {COUNTERS:,}", (SAMPLES // 10, 10 * COUNTERS)
    yield f"{wide}, whole numbers", rates().round(), {}
    yield f"{wide}, 17 digits", rates(), {}
    yield f"Wide, {wider[0]:,} × {wider[1]:,}, whole numbers", rates(*wider).round(), {}
    yield f"{wide}, raw counters", (rates() * 37.5).cumsum().round(), {"counters": True}
    long = rates().round().rename_axis(columns="counter").stack().rename("value").reset_index()
    yield f"Long, {len(long):,} rows", long, {}


def refuse(path):
    try:
        nc.read_loads(path)
    except nc.InputError:
        return
    raise AssertionError(f"{path} was accepted")


def compare(folder, name, table, options):
    [path] = write_outputs(folder, {"loads": table})
    ours, theirs = best_seconds(lambda: nc.read_loads(path, **options)), best_seconds(lambda: pd.read_csv(path))
    return {
        "file": name,
        "`read_loads`": seconds(ours),
        "`pandas.read_csv`": seconds(theirs),
        "ours over theirs": figure(ours / theirs),
    }


def main():
    with tempfile.TemporaryDirectory() as folder:
        show(compare(folder, *case) for case in cases())
        misdated = rates().round().rename(index={pd.Timestamp("2024-03-02T00:00Z"): pd.Timestamp(0, tz="UTC")})
        [path] = write_outputs(folder, {"loads": misdated})
        print(f"With one time in 1970, the first file is refused in {seconds(best_seconds(lambda: refuse(path)))}.")


if __name__ == "__main__":
    main()
