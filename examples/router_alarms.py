"""Which routers drag which others down? `python examples/router_alarms.py [FOLDER]`

The log is simulated: a failure overloads the routers that depend on the failed one. Like a real syslog it has no
incident numbers, its times are whole seconds, alarms repeat, and some are unrelated. On 1 March the edge routers of
agg-1 are moved to agg-4.
"""

import sys

import numpy as np
import pandas as pd

import netcartography as nc

random = np.random.default_rng(1)
NEW_YEAR, MOVE = pd.Timestamp("2025-01-01", tz="UTC"), pd.Timestamp("2025-03-01", tz="UTC")
BEFORE = {"core-1": ["core-2", "agg-1", "agg-2"], "core-2": ["agg-3", "agg-4"]}
BEFORE |= {f"agg-{n}": [f"edge-{n}{letter}" for letter in "abcd"] for n in range(1, 5)}
AFTER = BEFORE | {"agg-1": [], "agg-4": BEFORE["agg-4"] + BEFORE["agg-1"]}
ROUTERS = sorted({*BEFORE, *(router for dependants in BEFORE.values() for router in dependants)})


def alarms(router, time):
    for repeat in range(random.geometric(0.7)):
        yield router, (time + pd.Timedelta(seconds=30 * repeat)).floor("s")
    for dependant in (BEFORE if time < MOVE else AFTER).get(router, []):
        if random.random() < 0.6:
            yield from alarms(dependant, time + pd.Timedelta(seconds=random.lognormal(2, 0.8)))


failures = NEW_YEAR + pd.to_timedelta(random.uniform(0, 120, 1500), "D")
log = pd.DataFrame(
    [row for time in failures for row in alarms(random.choice(ROUTERS), time)], columns=["router", "time"]
)

result = nc.track_influence(log, gap="5m", period="1mo")
print(*result.describe(), sep="\n")
for month in ("2025-02-01", "2025-03-01"):
    print(f"From {month}, edge-1a follows", *result.to_networkx(month).predecessors("edge-1a"))
if len(sys.argv) > 1:
    result.write(sys.argv[1])
