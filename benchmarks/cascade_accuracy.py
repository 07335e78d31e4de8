"""The default model against NetRate, and on public data: `python -m benchmarks.cascade_accuracy`.

NetRate is told the true window, and each of its figures is the best of its three delay laws, chosen with hindsight.
"""

import time
from itertools import product

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import netcartography as nc
from benchmarks.cascade_netrate import SHAPES, netrate
from benchmarks.cascade_scenes import LAWS, Scene, edge_scores, edgeless_events, random_graph, steady_scene
from benchmarks.data import DATA
from netcartography.methods.cascades import CascadeLog, fit_influence, log_likelihood

NODES, SEED = 64, 2027
GRAPHS = ("random", "hubs", "small world", "core and periphery")
# Cascades, nodes reached from outside in each, and the step to which times are rounded.
LOGS = {
    "100 cascades": (100, 0, 0),
    "600 cascades": (600, 0, 0),
    "300, outsiders": (300, 2, 0),
    "300, rounded": (300, 0, 1),
}


def scores(events, truth, window, **options):
    started = time.process_time()
    edges = nc.track_influence(events, **options).edges
    ours = edge_scores(edges["source"].astype(int), edges["target"].astype(int), edges["weight"], truth)
    middle, rival = time.process_time(), []
    for shape in SHAPES:
        rates = netrate(events, int(events["node"].max()) + 1, window, shape)
        rival.append(edge_scores(*np.nonzero(rates), rates[rates > 0], truth))
    seconds = {"s": middle - started, "NetRate s": (time.process_time() - middle) / len(SHAPES)}
    return ours | {f"NetRate {name}": max(each[name] for each in rival) for name in ours} | seconds


def seeded_graphs():
    rows = []
    for number, (law, log) in enumerate(product(LAWS, LOGS)):
        graph = GRAPHS[(number + number // len(LOGS)) % len(GRAPHS)]
        random, (cascades, outsiders, tick) = np.random.default_rng([SEED, number]), LOGS[log]
        scene = steady_scene(graph, NODES, random, law=law, outsiders=outsiders)
        events = scene.events(np.sort(random.uniform(0, 1000, cascades)), random)
        events["time"] = np.floor(events["time"] / tick) * tick if tick else events["time"]
        rows.append({"law": law, "graph": graph, "log": log, **scores(events, scene.pairs, scene.window + tick)})
    table = pd.DataFrame(rows)
    for by in ("law", "log"):
        show(table.groupby(by, sort=False).mean(numeric_only=True))
    show(table.median(numeric_only=True).to_frame("median").T)
    for name in ("break_even", "f1"):
        lead = table[name] - table[f"NetRate {name}"]
        print(f"{name}: ahead on {(lead > 0).sum()} of {len(table)} logs, and behind on {(lead < 0).sum()}")


def no_graph():
    for kind in ("independent", "craze", "shock"):
        log = edgeless_events(kind, 50, 200, np.random.default_rng(SEED))
        exact, rounded = (len(nc.track_influence(each).edges) for each in (log, log.round()))
        print(f"False edges among 2,450 pairs, {kind}: {exact}, and {rounded} with rounded times")


def abrupt_changes(trials=5):
    """20 periods. In a jump, a fifth of the edges end at period 12 and another fifth begin."""
    for drift, jump in product((0, 0.5), (False, True)):
        found = false = 0
        for trial in range(trials):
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
        print(f"Drift of {drift:.0%}, {jump * trials} jumps in {trials} logs: {found} found, {false} false")


def known_graphs():
    rows = {}
    for name in ("netinf", "infopath"):
        events, truth = (_numbered(DATA / "cascades" / name / file) for file in ("events.csv", "edges.csv"))
        window = events.groupby("cascade")["time"].agg(np.ptp).max()
        rows[name], rows[f"{name}, sem"] = scores(events, truth, window), scores(events, truth, window, method="sem")
    show(pd.DataFrame(rows).T)
    rate_errors("infopath", events, _numbered(DATA / "cascades" / "infopath" / "rates.csv"), 10)


def drifting_rates():
    """Exponential delays, whose rates swing by 70% once over ten periods."""
    random = np.random.default_rng(SEED)
    pairs = random_graph("random", NODES, random)
    usual, phase = random.uniform((0.3, 0), (0.9, 2 * np.pi), (len(pairs), 2)).T
    scene = Scene(NODES, pairs, lambda start: usual * (1 + 0.7 * np.sin(np.pi * start / 5000 + phase)), "exponential")
    ends = pd.DataFrame(pairs, columns=["source", "target"])
    rates = pd.concat(ends.assign(time=float(at), rate=scene.strength(at) / 7) for at in range(50, 10_000, 100))
    rate_errors("drifting", scene.events(np.sort(random.uniform(0, 9990, 2000)), random), rates, 1000)


def rate_errors(name, events, rates, period):
    for label, options in (
        ("static", {}),
        ("by period", {"period": period}),
        ("online", {"period": period, "online": True}),
    ):
        result = nc.track_influence(events, **options)
        starts, edges = result.periods["period"].to_numpy(), result.edges.astype({"source": int, "target": int})
        rates["period"] = starts[np.maximum(np.searchsorted(starts, rates["time"], side="right") - 1, 0)]
        joined = rates.merge(edges, how="left").fillna(0)
        error, forgetting = (joined["weight"] - joined["rate"]).abs().mean(), result.estimate.forgetting
        print(f"{name}, {label}: mean absolute error of the rates {error:.4f}, with forgetting {forgetting}")


def held_out_policies(folds=5):
    table = pd.read_csv(DATA / "cascades" / "state-policies.csv")
    cells = pd.factorize(table["policy"])[0], pd.factorize(table["statenam"])[0], table["adopt_year"].to_numpy()
    rows = []
    for fold in range(folds):
        hidden = cells[0] % folds == fold
        seen, unseen = (
            CascadeLog.from_events(*(column[part] for column in cells), nodes=50, until=cells[2].max())
            for part in (~hidden, hidden)
        )
        whole = fit_influence(seen, ties=False)
        fits = {
            "no edges, no crowd": fit_influence(seen, ties=False, edges=False, crowd=False),
            "no edges": fit_influence(seen, ties=False, edges=False),
            "reported edges": whole.likely(),
            "all pairs, by confidence": whole,
        }
        rows.append({name: log_likelihood(fit, unseen) / (~unseen.seed).sum() for name, fit in fits.items()})
    print("State policies: held-out log likelihood per adoption, by fold")
    show(pd.concat([pd.DataFrame(rows), pd.DataFrame(rows).mean().to_frame("mean").T]))


def _numbered(path):
    table = pd.read_csv(path)
    return table.assign(**{name: table[name].str[1:].astype(int) for name in table.select_dtypes(exclude="number")})


def show(table):
    print(table.to_string(float_format="%.3f"), end="\n\n", flush=True)


if __name__ == "__main__":
    own = seeded_graphs, no_graph, abrupt_changes, drifting_rates
    with threadpool_limits(1):
        for part in (known_graphs, held_out_policies) * DATA.is_dir() + own:
            part()
