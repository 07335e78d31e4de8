"""Against a real Prometheus server on loopback."""

import base64
import logging
import shutil
import subprocess
from urllib.parse import quote

import numpy as np
import pandas as pd
import pytest
import requests
from numpy.testing import assert_allclose

import netcartography as nc
from netcartography.cli import main
from netcartography.network import limits
from tests.io.exports import load_history, serving

START = 1_709_251_200
DAY = {"since": "2024-03-01T00:00Z", "until": "2024-03-02T00:00Z"}
SECONDS = START + 300 * np.arange(289)
RATES = np.random.default_rng(0).integers(500, 1500, 288) * 8e5
OCTETS = 9 * 10**12 + np.append(0, np.cumsum(RATES * 300 / 8)).astype(np.int64)
ODD_NAME = 'a.b|c"} or {x="\\ (é)'
PASSWORD = "correct/horse@9"
PASSWORD_HASH = "$2b$04$gpYAYHiS8EImuuSGG4pS6OO5GB/9548i1HNLEdZuxDNdjwFdlrZuy"
LINK = nc.Topology.from_links([nc.Link("r1", "r2", source_port="e0")])


def sent(job, seconds=SECONDS, octets=OCTETS, **labels):
    return "ifHCOutOctets", {"job": job, "instance": "r1", "ifName": "e0", **labels}, seconds, octets


def history():
    uneven = START + np.append(0, np.cumsum(np.tile([30, 35, 25], 40)))
    dense = START + 5 * np.arange(17_281)
    return [
        sent("plain"),
        sent("plain", ifName="e1"),
        sent("uneven", uneven, 10**15 + (uneven - START) * 19 * 10**9 // 8),
        sent("dense", dense, 10**13 + (dense - START) * 10**9 // 8),
        sent("wrap", octets=(OCTETS - OCTETS[100] - 10**10) % 2**53),
        sent("reboot", octets=np.append(OCTETS[:100], OCTETS[100:] - OCTETS[100] + 10**6)),
        sent("renumbered", SECONDS[:100], OCTETS[:100], ifIndex="5", ifAlias="old"),
        sent("renumbered", SECONDS[100:], OCTETS[100:], ifIndex="9", ifAlias="new"),
        sent("twice", replica="a"),
        sent("twice", replica="b"),
        sent("stopped", SECONDS[:100], OCTETS[:100]),
        sent("odd", ifName=ODD_NAME),
        sent("odd", octets=2 * OCTETS, ifName=ODD_NAME.replace(".", "x")),
        sent("address", instance="192.0.2.1:161", sysName="R1.example.net"),
        ("node_network_transmit_bytes_total", {"instance": "r1:9100", "device": "e0"}, SECONDS, OCTETS),
        ("link:megabits:rate5m", {"link": "r1->r2"}, SECONDS[1:], RATES / 1e6),
    ]


@pytest.fixture(scope="module")
def stored(program, tmp_path_factory):
    load_history(program("promtool"), folder := tmp_path_factory.mktemp("history"), history())
    return folder


@pytest.fixture(scope="module")
def url(program, stored, tmp_path_factory):
    folder = shutil.copytree(stored, tmp_path_factory.mktemp("open") / "server")
    with serving(program("prometheus"), folder) as address:
        yield f"http://{address}"


@pytest.fixture(scope="module")
def guarded(program, stored, tmp_path_factory):
    """A server behind a path prefix, a password and a private certificate. Gives its URL and that certificate."""
    folder = shutil.copytree(stored, tmp_path_factory.mktemp("guarded") / "server")
    request = "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out ca.pem -subj /CN=test"
    command = [program("openssl"), *request.split(), "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    (folder / "web.yml").write_text(
        f"tls_server_config: {{cert_file: ca.pem, key_file: key.pem}}\nbasic_auth_users: {{noc: '{PASSWORD_HASH}'}}\n"
    )
    with serving(program("prometheus"), folder, "--web.config.file=web.yml", "--web.route-prefix=/prom") as address:
        yield f"https://{address}/prom", folder / "ca.pem"


def read(url, job, topology=LINK, **options):
    return nc.read_loads(url, topology, selector=f'job="{job}"', **DAY | options)


def kinds(loads):
    return {finding.kind for finding in loads.attrs["findings"]}


@pytest.mark.parametrize("job", ["plain", "wrap", "renumbered", "address"])
def test_counters_become_the_true_rates_across_chunks(url, job):
    loads = read(url, job)
    assert list(loads) == ["r1->r2"]
    assert list(loads.index.as_unit("s").asi8) == list(SECONDS[:-1])
    assert_allclose(loads["r1->r2"], RATES)
    assert not kinds(loads)


def test_true_poll_times_are_used(url):
    assert_allclose(read(url, "uneven")["r1->r2"], [19e9] * 120)


def test_more_samples_than_a_range_query_gives(url):
    assert_allclose(read(url, "dense")["r1->r2"], [1e9] * 17_280)


def test_a_reboot_is_a_gap(url):
    loads = read(url, "reboot")
    assert_allclose(loads["r1->r2"], np.where(np.arange(288) == 99, np.nan, RATES))
    assert [run.reason for run in loads.attrs["dropped"]] == ["reset"]


def test_two_series_of_one_port_are_both_named(url):
    with pytest.raises(nc.InputError, match=r"replica=a.*replica=b"):
        read(url, "twice")


def test_polls_that_stopped_are_reported(url):
    assert "data_stopped" in kinds(read(url, "stopped"))


def test_a_name_stays_text_in_the_query(url):
    topology = nc.Topology.from_links([nc.Link("r1", "r2", source_port=ODD_NAME)])
    assert_allclose(read(url, "odd", topology)["r1->r2"], RATES)


def test_with_no_topology_every_port_is_read(url):
    assert list(read(url, "plain", None)) == ["r1:e0:out", "r1:e1:out"]


def test_periods(url):
    assert_allclose(read(url, "plain", since="2h")["r1->r2"], RATES[-24:])
    local = read(url, "plain", since="2024-03-01 02:00", until="2024-03-01 03:00", timezone="Europe/Paris")
    assert_allclose(local["r1->r2"], RATES[12:24])
    assert_allclose(read(url, "plain", since=None, step="1h")["r1->r2"], RATES.reshape(24, 12).mean(axis=1))


def test_other_metrics_and_labels(url):
    host = {"out_column": "node_network_transmit_bytes_total", "device_column": "instance", "port_column": "device"}
    assert_allclose(nc.read_loads(url, LINK, selector='job=""', **host, **DAY)["r1->r2"], RATES)
    recorded = {"value_column": "link:megabits:rate5m", "counter_column": "link", "unit": "Mb/s", "stamped": "end"}
    loads = nc.read_loads(url, LINK, **recorded, **DAY)
    assert loads.index[0] == pd.Timestamp(DAY["since"])
    assert_allclose(loads["r1->r2"], RATES)


@pytest.mark.parametrize("path", ["/", "/api/v1/query", "/graph?g0.expr=up&g0.tab=1"])
def test_addresses_as_people_paste_them(url, path):
    assert_allclose(read(url + path, "plain")["r1->r2"], RATES)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"since": None, "until": None}, "there is no ifHCInOctets.*--since"),
        ({"since": "1970-01-02"}, "limit of 3,660"),
        ({"selector": 'job="plain"} or {job="odd"'}, "not a list of label matchers"),
        ({"selector": 'job=~"("'}, "query failed.*regexp"),
        ({"port_column": "iface"}, "no label names the port.*ifName"),
        ({"selector": 'job="odd"'}, "matches the topology"),
        ({"unit": "Mb/s"}, "--unit is for metrics that are rates"),
    ],
)
def test_mistakes_name_the_server_and_the_mend(url, options, message):
    with pytest.raises(nc.InputError, match=f"{url}: .*{message}"):
        nc.read_loads(url, LINK, **DAY | options)


def test_too_much_is_refused_after_one_chunk(url, monkeypatch):
    queries, get = [], requests.Session.get
    monkeypatch.setattr(limits, "VALUES", 10_000)
    monkeypatch.setattr(requests.Session, "get", lambda *to, **how: queries.append(to[1]) or get(*to, **how))
    with pytest.raises(nc.InputError, match="more than the limit of 10,000"):
        read(url, "dense")
    assert [query.rpartition("/")[2] for query in queries] == ["series", "query"]


def test_password_certificate_and_prefix(guarded, save, monkeypatch):
    url, certificate = guarded
    with pytest.raises(nc.InputError, match="--ca-file"):
        read(url, "plain")
    with pytest.raises(nc.InputError, match=r"refused \(HTTP 401\)"):
        read(url, "plain", ca_file=certificate, user="noc")
    login = {"ca_file": certificate, "user": "noc"}
    assert_allclose(read(url, "plain", password_file=save(f"{PASSWORD}\r\n", "password"), **login)["r1->r2"], RATES)
    monkeypatch.setenv("NETCARTO_PASSWORD", PASSWORD)
    assert_allclose(read(url, "plain", **login)["r1->r2"], RATES)
    with pytest.raises(nc.InputError, match="path prefix"):
        read(url.removesuffix("/prom"), "plain", **login)


@pytest.mark.parametrize("format", ["csv", "parquet"])
def test_no_secret_reaches_a_log_or_a_file(guarded, save, tmp_path, capfd, caplog, format):
    url, certificate = guarded
    caplog.set_level(logging.DEBUG)
    address = url.replace("//", f"//noc:{quote(PASSWORD, safe='')}@") + "?authKey=horse-key"
    topology = save("source,target,source_port\nr1,r2,e0\n", "topology.csv")
    arguments = ["--loads", address, "--topology", topology, "--ca-file", certificate, "--selector", 'job="plain"']
    arguments += ["--header", "X-Key: horse-header", "--since", DAY["since"], "--until", DAY["until"]]
    main(["analyze", *map(str, arguments), "--out", str(tmp_path / "out"), "--format", format, "--json"])
    written = b"".join(path.read_bytes() for path in (tmp_path / "out").rglob("*.*"))
    assert b"r1->r2" in written
    assert "/api/v1/query" in caplog.text
    shown = (caplog.text + "".join(capfd.readouterr())).encode()
    for secret in (b"correct/horse", b"correct%2F", b"horse-", base64.b64encode(f"noc:{PASSWORD}".encode())):
        assert secret not in written + shown
