"""Reading ten million values, beside pandas.read_csv, and writing a week of demands. One thread on both sides."""

import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

import netcartography as nc
from netcartography.io.output import write_outputs

REPEATS = 3


def best_times(*jobs):
    """The least CPU time of each job, with the jobs taking turns."""
    seconds = np.zeros((REPEATS, len(jobs)))
    for repeat, (number, job) in ((repeat, each) for repeat in range(REPEATS) for each in enumerate(jobs)):
        start = time.process_time()
        job()
        seconds[repeat, number] = time.process_time() - start
    return seconds.min(axis=0)


def rates(samples, counters):
    times = pd.date_range("2024-03-01", periods=samples, freq="5min", tz="UTC", name="time")
    values = np.random.default_rng(0).lognormal(20, 1, (samples, counters))
    return pd.DataFrame(values, times, [f"r{number}->r{number + 1}" for number in range(counters)])


def cases():
    yield "wide, 20,000 x 500, whole numbers", rates(20_000, 500).round(), {}
    yield "wide, 20,000 x 500, 17 digits", rates(20_000, 500), {}
    yield "wide, 2,000 x 5,000, whole numbers", rates(2000, 5000).round(), {}
    yield "wide, 20,000 x 500, raw counters", (rates(20_000, 500) * 37.5).cumsum().round(), {"counters": True}
    yield (
        "long, 10,000,000 rows",
        rates(20_000, 500).round().rename_axis(columns="counter").stack().rename("value").reset_index(),
        {},
    )


def refuse(path):
    try:
        nc.read_loads(path)
    except nc.InputError:
        return
    raise AssertionError(f"{path} was accepted")


def main():
    pa.set_cpu_count(1)
    with tempfile.TemporaryDirectory() as folder:
        print(f"{'file':<38}{'read_loads':>11}{'read_csv':>10}{'ratio':>7}")
        for name, table, options in cases():
            [path] = write_outputs(folder, {"loads": table})
            ours, theirs = best_times(
                lambda path=path, options=options: nc.read_loads(path, **options), lambda path=path: pd.read_csv(path)
            )
            print(f"{name:<38}{ours:>9.2f} s{theirs:>8.2f} s{ours / theirs:>7.2f}")
        misdated = (
            rates(20_000, 500).round().rename(index={pd.Timestamp("2024-03-02T00:00Z"): pd.Timestamp(0, tz="UTC")})
        )
        [path] = write_outputs(folder, {"loads": misdated})
        print(f"refusing 20,000 x 500 with one time in 1970: {best_times(lambda: refuse(path))[0]:.2f} s")
        for name, demands in (("whole numbers", rates(2016, 6162).round()), ("17 digits", rates(2016, 6162))):
            [seconds] = best_times(lambda demands=demands: write_outputs(folder, {"demands": demands}))
            size = Path(folder, "demands.csv").stat().st_size
            print(f"writing 2,016 x 6,162, {name}: {seconds:.2f} s, {size / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
