"""Time and memory of the default detector on simulated traffic over large ISP maps."""

import resource
import time

import numpy as np

import netcartography as nc
from benchmarks.data import DATA
from netcartography.analysis.tracking import WARM_UP

STEPS = 100


def peak_megabytes() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10


def main() -> None:
    topology = nc.read_topology(DATA / "topologies" / "rocketfuel-79.csv")
    nc.detect(nc.simulate(topology, days=0.2).loads, topology)  # compiles the kernels
    for days in (1, 7, 28):
        loads = nc.simulate(topology, days=days, seed=1).loads
        start = time.perf_counter()
        nc.detect(loads, topology)
        seconds = time.perf_counter() - start
        pace = f"{1e3 * seconds / len(loads):.1f} ms a sample"
        print(f"79 routers, {days:2} days: {seconds:5.1f} s, {pace}, {peak_megabytes()} MB")

    topology = nc.read_topology(DATA / "topologies" / "rocketfuel-315.csv")
    loads = nc.simulate(topology, days=(WARM_UP + STEPS) / 288, seed=1).loads
    tracker, steps = nc.IncidentTracker(topology, loads.columns, "5min"), []
    for moment, sample in zip(loads.index, loads.to_numpy(), strict=True):
        start = time.perf_counter()
        tracker.update(sample, moment)
        steps.append(time.perf_counter() - start)
    later = np.array(steps[WARM_UP:])
    print(
        f"315 routers online: warm-up {sum(steps[:WARM_UP]):.0f} s once, then a step takes {np.median(later):.2f} s "
        f"(median), {later.mean():.2f} s (mean), {later.max():.2f} s (worst of {len(later)}); {peak_megabytes()} MB"
    )


if __name__ == "__main__":
    main()
