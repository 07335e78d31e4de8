"""The error and the time of `fill` on lost polls, beside its other methods and scikit-learn's IterativeImputer."""

from functools import cache, partial
from typing import get_args

import numpy as np

import netcartography as nc
from benchmarks.data import NETWORKS, PAIRS
from benchmarks.fill_cases import LOSSES, SIMULATED, backbone, impute, scores
from benchmarks.tables import figure, paired, percent, seconds, show, target
from benchmarks.timing import timed
from netcartography.analysis.fill import FillMethod

DEFAULT, *RIVALS = get_args(FillMethod)
IMPUTER, NO_TOPOLOGY = "IterativeImputer", "no topology"
SCATTERED = next(iter(LOSSES))
# The highest errors on Abilene and GÉANT.
AIMS = dict(zip(LOSSES, [(0.011, 0.011), (0.024, 0.021), (0.018, 0.017), (0.035, 0.032), (0.026, 0.025)], strict=True))
COVERAGE, MOST_INTERVAL_SCORE, TIMES_AS_FAST = (0.86, 0.95), 8, 2

error = partial(percent, decimals=1)


@cache
def trial(network: str, loss: str, method: str) -> dict[str, float]:
    traffic = backbone(network)
    truth = traffic.loads(LOSSES[loss].edge_counters)
    polled = LOSSES[loss].polled(truth, np.random.default_rng(0))
    lost = polled.isna().to_numpy()
    if method == IMPUTER:
        estimate, spent = timed(partial(impute, polled), 1)
        return {"error": scores(truth.to_numpy()[lost], *[estimate[lost]] * 3)["error"], "seconds": spent}
    settings = {} if method == NO_TOPOLOGY else {"topology": traffic.topology, "method": method}
    result, spent = timed(partial(nc.fill, polled, **settings), 1)
    tables = (table[truth.columns].to_numpy()[lost] for table in (truth, result.loads, result.low, result.high))
    return scores(*tables) | {"stated": result.held_out_error, "seconds": spent}


def each(loss: str, method: str, name: str, networks=NETWORKS) -> np.ndarray:
    return np.array([trial(network, loss, method)[name] for network in networks])


def errors(loss: str, networks=NETWORKS) -> dict[str, str]:
    return {
        "error": paired(each(loss, DEFAULT, "error", networks), error),
        "stated": paired(each(loss, DEFAULT, "stated", networks), error),
        "coverage": paired(each(loss, DEFAULT, "coverage", networks), percent),
        "`interpolation`": paired(each(loss, "interpolation", "error", networks), error),
    }


def verdict(loss: str) -> str:
    """The ranges must also cover about as often as they claim, and not by being wide."""
    wrong, coverage, score = (each(loss, DEFAULT, name) for name in ("error", "coverage", "interval score"))
    sound = (COVERAGE[0] <= coverage) & (coverage <= COVERAGE[1]) & (score <= MOST_INTERVAL_SCORE * wrong)
    return target(paired(AIMS[loss], error), ((wrong <= AIMS[loss]) & sound).all())


def main() -> None:
    few = backbone("abilene").first_days(0.5)
    for method in (DEFAULT, *RIVALS):  # compiles, off the clock
        nc.fill(LOSSES[SCATTERED].polled(few.loads(), np.random.default_rng(0)), few.topology, method=method)
    show(({"lost": loss, **errors(loss), "target": verdict(loss)} for loss in LOSSES), PAIRS)
    names = {DEFAULT: "The default", NO_TOPOLOGY: "The default, with no topology"}
    rows = (
        {
            "method": names.get(method, f"`{method}`"),
            "error": paired(each(SCATTERED, method, "error"), error),
            "time": paired(each(SCATTERED, method, "seconds"), seconds),
        }
        for method in (DEFAULT, NO_TOPOLOGY, IMPUTER, *RIVALS)
    )
    show(rows, "Every method on the first row.")
    gains = each(SCATTERED, IMPUTER, "seconds") / each(SCATTERED, DEFAULT, "seconds")
    aim = target(f"{TIMES_AS_FAST}×", (gains >= TIMES_AS_FAST).all())
    print(f"The default is {paired(gains, figure)} times as fast as the imputer. Target {aim}.\n")
    show(({"network": name, **errors(SCATTERED, [name])} for name in SIMULATED), "The first row on simulated traffic.")


if __name__ == "__main__":
    main()
