import json
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

import netcartography as nc
from netcartography.methods.delays.planning import Budget, choose_probes


def left_over(paths, chosen, noise):
    """The covariance of all the paths after probes on the chosen ones."""
    seen = paths[np.ix_(chosen, chosen)] + noise * np.eye(len(chosen))
    return paths - paths[:, chosen] @ np.linalg.solve(seen, paths[chosen])


@given(st.integers(0, 10_000), st.sampled_from(["variance", "determinant"]))
@settings(max_examples=10)
def test_each_choice_is_the_best_by_brute_force(seed, criterion):
    rng, noise = np.random.default_rng(seed), 0.1
    matrix, root = rng.random((12, 6)), rng.normal(size=(6, 6))
    paths = matrix @ root @ root.T @ matrix.T
    choice = choose_probes(sparse.csr_array(matrix), root @ root.T, noise, Budget(8, np.arange(12)), criterion)

    def cost(chosen):
        errors, rest = left_over(paths, chosen, noise) + noise * np.eye(12), np.setdiff1d(range(12), chosen)
        return errors.trace() if criterion == "variance" else np.linalg.slogdet(errors[np.ix_(rest, rest)])[1]

    for count in range(8):
        before = choice.paths[:count].tolist()
        assert choice.paths[count] == min(np.setdiff1d(range(12), before), key=lambda path: cost([*before, path]))
    assert choice.error[-1] ** 2 == pytest.approx(left_over(paths, choice.paths, noise).trace() / 12 + noise)


def test_a_long_plan_foresees_its_error(backbone):
    matrix = backbone.paths.routes.matrix
    choice = choose_probes(matrix, np.eye(30), 0.5, Budget(80, np.arange(90)))
    left = left_over((matrix @ matrix.T).toarray(), choice.paths, 0.5)
    assert choice.error[-1] ** 2 == pytest.approx(left.diagonal().mean() + 0.5)


def test_as_many_probes_as_links_fix_every_path(backbone):
    plan = nc.plan_probes(backbone.paths.topology, 30).plan
    matrix = backbone.paths.routes.matrix.toarray()
    assert np.linalg.matrix_rank(matrix[backbone.paths.numbers(plan.source, plan.target)]) == np.linalg.matrix_rank(
        matrix
    )
    assert plan.error_share.is_monotonic_decreasing
    assert plan.expected_error_ms.isna().all()


def test_no_router_sends_more_than_its_budget(backbone):
    result = nc.plan_probes(backbone.paths.topology, 50, per_router=2, rounds=2)
    assert result.plan.groupby(["round", "source"]).size().tolist() == [2] * 20
    assert "--per-router allows no more" in result.findings[-1].message


def test_with_a_history_the_restless_link_is_probed_first(backbone):
    crossing = backbone.paths.routes.matrix[:, [4]].toarray().ravel()
    scene = replace(backbone, truth=backbone.truth + np.outer(np.random.default_rng(0).uniform(0, 30, 160), crossing))
    plan = nc.plan_probes(scene.paths.topology, 3, scene.probes(scene.sample(0.3))).plan
    assert crossing[scene.paths.numbers(plan.source, plan.target)[0]] > 0
    assert plan.error_share[0] < 0.6
    assert 0 < plan.expected_error_ms[2] < plan.expected_error_ms[0] < 3


@pytest.mark.parametrize("options", [{"budget": 0}, {"budget": 2.5}, {"budget": 3, "per_router": -1}])
def test_a_senseless_budget_is_refused(backbone, options):
    with pytest.raises(nc.InputError, match="whole number"):
        nc.plan_probes(backbone.paths.topology, **options)


def test_prometheus_makes_the_planned_pings_of_the_target_file(program, tmp_path):
    odd = 'New "York"'
    topology = nc.Topology.from_links([(odd, "B"), ("B", "C")])
    with pytest.raises(nc.InputError, match="not a host name"):
        nc.plan_probes(topology, 6, targets=True)
    (tmp_path / "addresses.csv").write_text(
        'router,address,exporter\n"New ""York""",127.0.0.2,\nB,::1,\nC,127.0.0.3,127.0.0.4:1\n'
    )
    nc.plan_probes(topology, 6, addresses=tmp_path / "addresses.csv").write(tmp_path)
    job = {"job_name": "pings", "metrics_path": "/probe", "params": {"module": ["icmp"]}}
    (tmp_path / "prometheus.yml").write_text(
        json.dumps({"scrape_configs": [job | {"file_sd_configs": [{"files": ["targets.json"]}]}]})
    )
    command = [program("promtool"), "check", "service-discovery", "--timeout=6s", tmp_path / "prometheus.yml", "pings"]
    found = [target["labels"] for target in json.loads(subprocess.run(command, check=True, capture_output=True).stdout)]
    pings = {
        (labels["source"], labels["target"]): (labels["__address__"], labels["__param_target"]) for labels in found
    }
    assert len(pings) == 6
    assert pings[odd, "B"] == ("127.0.0.2:9115", "::1")
    assert pings["B", "C"] == ("[::1]:9115", "127.0.0.3")
    assert pings["C", odd] == ("127.0.0.4:1", "127.0.0.2")
