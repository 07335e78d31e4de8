"""The default model against NetRate, and on public data.

NetRate is told the true window, and each of its figures is the best of its three delay laws, chosen with hindsight.
"""

from functools import partial
from itertools import product

import numpy as np
import pandas as pd

import netcartography as nc
from benchmarks.cascade_netrate import SHAPES, netrate
from benchmarks.cascade_scenes import LAWS, Scene, edge_scores, edgeless_events, random_graph, steady_scene
from benchmarks.data import public
from benchmarks.settings import sized
from benchmarks.tables import fixed, seconds, show
from benchmarks.timing import timed
from netcartography.methods.cascades import CascadeLog, fit_influence, log_likelihood

NODES, SEED = sized(64, 16), 2027
TRIALS, FOLDS = sized((5, 5), (1, 2))
GRAPHS = ("random", "hubs", "small world", "core and periphery")
# Cascades, nodes reached from outside in each, and the step to which times are rounded.
LOGS = {
    "100 cascades": (100, 0, 0),
    "600 cascades": (600, 0, 0),
    "300, outsiders": (300, 2, 0),
    "300, rounded": (300, 0, 1),
}


def scores(events, truth, window, **options):
    result, spent = timed(partial(nc.track_influence, events, **options), 1)
    edges = result.edges
    ours = edge_scores(edges["source"].astype(int), edges["target"].astype(int), edges["weight"], truth)
    fits = [timed(partial(netrate, events, int(events["node"].max()) + 1, window, shape), 1) for shape in SHAPES]
    rival = [edge_scores(*np.nonzero(rates), rates[rates > 0], truth) for rates, _ in fits]
    times = {"s": spent, "NetRate s": np.mean([each for _, each in fits])}
    return ours | {f"NetRate {name}": max(each[name] for each in rival) for name in ours} | times


def score_row(log, found):
    return {
        "log": log,
        "break-even": fixed(found["break_even"]),
        "NetRate's break-even": fixed(found["NetRate break_even"]),
        "F1": fixed(found["f1"]),
        "NetRate's F1": fixed(found["NetRate f1"]),
        "time": seconds(found["s"]),
        "NetRate's, for one law": seconds(found["NetRate s"]),
    }


def seeded_graphs():
    rows = []
    for number, (law, log) in enumerate(product(LAWS, LOGS)):
        graph = GRAPHS[(number + number // len(LOGS)) % len(GRAPHS)]
        random, (cascades, outsiders, tick) = np.random.default_rng([SEED, number]), LOGS[log]
        scene = steady_scene(graph, NODES, random, law=law, outsiders=outsiders)
        events = scene.events(np.sort(random.uniform(0, 1000, cascades)), random)
        events["time"] = np.floor(events["time"] / tick) * tick if tick else events["time"]
        rows.append({"law": law, **scores(events, scene.pairs, scene.window + tick)})
    for law, found in pd.DataFrame(rows).groupby("law", sort=False).mean().iterrows():
        yield score_row(f"Seeded, {law.replace('chance', 'by chance').replace('ray', 'Ray')}", found)


def no_graph():
    counts = []
    for kind in ("independent", "craze", "shock"):
        log = edgeless_events(kind, 50, 200, np.random.default_rng(SEED))
        counts += [len(nc.track_influence(each).edges) for each in (log, log.round())]
    yield f"False edges among 2,450 pairs, in {len(counts)} logs with no graph", f"{min(counts)} to {max(counts)}"


def abrupt_changes():
    """20 periods. In a jump, a fifth of the edges end at period 12 and another fifth begin."""
    found = false = 0
    for drift, jump in product((0, 0.5), (False, True)):
        for trial in range(TRIALS):
            random = np.random.default_rng([SEED, trial])
            pairs = random_graph("random", NODES, random)
            usual, phase, fifth = random.uniform((0.2, 0, 0), (0.6, 2 * np.pi, 5), (len(pairs), 3)).T

            def strength(start, usual=usual, phase=phase, fifth=fifth, drift=drift, jump=jump):
                off = jump & (fifth.astype(int) == (start >= 12_000))
                return usual * (1 + drift * np.sin(2 * np.pi * start / 20_000 + phase)) * ~off

            events = Scene(NODES, pairs, strength).events(np.sort(random.uniform(0, 19_990, 1500)), random)
            changes = nc.track_influence(events, period=1000).changes
            right = jump and 12_000 in changes
            found, false = found + right, false + len(changes) - right
    check = f"Jumps in {4 * TRIALS} logs of 20 periods, half of them drifting"
    yield check, f"{found} of {2 * TRIALS} dated to the period, and {false} false"


def known_graphs():
    for name in ("netinf", "infopath"):
        events, truth = _numbered(name, "events"), _numbered(name, "edges")
        window = events.groupby("cascade")["time"].agg(np.ptp).max()
        nc.track_influence(events), nc.track_influence(events, method="sem")  # compiles, off the clock
        yield score_row(name, scores(events, truth, window))
        yield score_row(f"{name}, `--method sem`", scores(events, truth, window, method="sem"))


def drifting_rates():
    """Exponential delays, whose rates swing by 70% once over ten periods."""
    random = np.random.default_rng(SEED)
    pairs = random_graph("random", NODES, random)
    usual, phase = random.uniform((0.3, 0), (0.9, 2 * np.pi), (len(pairs), 2)).T
    scene = Scene(NODES, pairs, lambda start: usual * (1 + 0.7 * np.sin(np.pi * start / 5000 + phase)), "exponential")
    ends = pd.DataFrame(pairs, columns=["source", "target"])
    rates = pd.concat(ends.assign(time=float(at), rate=scene.strength(at) / 7) for at in range(50, 10_000, 100))
    events = scene.events(np.sort(random.uniform(0, 9990, 2000)), random)
    yield "Mean absolute error of drifting rates", rate_errors(events, rates, 1000)
    steady = rate_errors(_numbered("infopath", "events"), _numbered("infopath", "rates"), 10)
    yield "The same on infopath, whose rates are constant", steady


def rate_errors(events, rates, period):
    errors = []
    for label, options in (
        ("by period", {"period": period}),
        ("online", {"period": period, "online": True}),
        ("with one graph", {}),
    ):
        result = nc.track_influence(events, **options)
        starts, edges = result.periods["period"].to_numpy(), result.edges.astype({"source": int, "target": int})
        rates["period"] = starts[np.maximum(np.searchsorted(starts, rates["time"], side="right") - 1, 0)]
        joined = rates.merge(edges, how="left").fillna(0)
        errors.append(f"{fixed((joined['weight'] - joined['rate']).abs().mean(), 3)} {label}")
    return "; ".join(errors)


def held_out_policies():
    table = pd.read_csv(public("cascades/state-policies.csv"))
    cells = pd.factorize(table["policy"])[0], pd.factorize(table["statenam"])[0], table["adopt_year"].to_numpy()
    rows = []
    for fold in range(FOLDS):
        hidden = cells[0] % FOLDS == fold
        seen, unseen = (
            CascadeLog.from_events(*(column[part] for column in cells), nodes=50, until=cells[2].max())
            for part in (~hidden, hidden)
        )
        fits = {
            "with the reported edges": fit_influence(seen, ties=False).likely(),
            "with only the crowd and external influence": fit_influence(seen, ties=False, edges=False),
            "with external influence alone": fit_influence(seen, ties=False, edges=False, crowd=False),
        }
        rows.append({name: log_likelihood(fit, unseen) / (~unseen.seed).sum() for name, fit in fits.items()})
    check = f"State policies: held-out log likelihood per adoption, over {FOLDS} folds, fitted with `ties=False`"
    yield check, "; ".join(f"{fixed(mean, 3)} {name}" for name, mean in pd.DataFrame(rows).mean().items())


def _numbered(log, name):
    table = pd.read_csv(public(f"cascades/{log}/{name}.csv"))
    return table.assign(**{name: table[name].str[1:].astype(int) for name in table.select_dtypes(exclude="number")})


def main():
    show([*known_graphs(), *seeded_graphs()])
    checks = *drifting_rates(), *abrupt_changes(), *no_graph(), *held_out_policies()
    show({"check": check, "result": result} for check, result in checks)


if __name__ == "__main__":
    main()
