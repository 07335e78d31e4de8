"""What proxies and other servers with Prometheus's API do, played by a stand-in on loopback."""

import json
import logging
import threading
import traceback
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

import netcartography as nc
from netcartography.cli import main
from netcartography.io import prometheus_client
from netcartography.io.options import LoadOptions
from netcartography.io.prometheus_client import Client
from tests.io.exports import free_port

TOKEN = "sesame-4711"
FINE = (200, {"status": "success", "data": ["up"]})


class StandIn(BaseHTTPRequestHandler):
    """Gives the server's `replies` in turn, and the last one from then on."""

    def do_GET(self):
        self.server.asked.append((self.path, self.headers))
        status, body = self.server.replies[min(len(self.server.asked), len(self.server.replies)) - 1]
        self.send_response(status)
        self.send_header("Location", "/login")
        self.end_headers()
        self.wfile.write((body if isinstance(body, str) else json.dumps(body)).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(prometheus_client, "RETRY", prometheus_client.RETRY.new(backoff_factor=0))
    monkeypatch.setenv("NETCARTO_TOKEN", TOKEN)
    with HTTPServer(("127.0.0.1", 0), StandIn) as server:
        server.asked, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def ask(server, *replies, **options):
    server.replies = replies
    with Client(f"{server.url}/tenant/7", LoadOptions(**options)) as client:
        return client.get("labels", {}), list(client.warnings)


def test_token_headers_and_prefix_are_sent(server, save):
    assert ask(server, FINE, header=("X-Scope-OrgID: core",)) == (["up"], [])
    ask(server, FINE, token_file=save("other\n", "token"))
    (path, first), (_, second) = server.asked
    assert path == "/tenant/7/api/v1/labels?partial_response=false&deny_partial_response=1"
    assert (first["Authorization"], first["X-Scope-OrgID"]) == (f"Bearer {TOKEN}", "core")
    assert second["Authorization"] == "Bearer other"


def test_a_passing_fault_is_retried(server):
    assert ask(server, (503, "busy"), (429, "slow down"), FINE)[0] == ["up"]


@pytest.mark.parametrize(
    ("reply", "message", "requests"),
    [
        ((502, "<html>Bad gateway</html>"), r"HTTP 502\) is not from Prometheus", 4),
        ((200, "<html>Sign in</html>"), "not from Prometheus", 1),
        ((200, '{"status": "success", "data": ['), "not from Prometheus", 1),
        ((302, ""), "redirects", 1),
        ((403, f"bad token {TOKEN}"), "access was refused", 1),
        ((422, {"status": "error", "error": f"too many samples for {TOKEN}"}), r"too many samples for \*\*\*", 1),
        ((200, {**FINE[1], "isPartial": True}), "only part of its data", 1),
    ],
)
def test_bad_answers_are_explained_after_few_tries(server, caplog, reply, message, requests):
    caplog.set_level(logging.DEBUG)
    with pytest.raises(nc.InputError, match=message) as caught:
        ask(server, reply)
    assert len(server.asked) == requests
    assert TOKEN not in caplog.text + "".join(traceback.format_exception(caught.value))


def test_a_warning_becomes_a_finding_without_the_secret(server):
    labels = {"__name__": "ifHCInOctets", "instance": "r1", "ifName": "e0"}
    samples = {"result": [{"metric": labels, "values": [[1709251200, "0"], [1709251500, "37500000000"]]}]}
    warned = {"status": "success", "data": samples, "warnings": [f"a store refused {TOKEN}"]}
    server.replies = [(200, {"status": "success", "data": [labels]}), (200, warned)]
    loads = nc.read_loads(server.url, since="5m", until="2024-03-01T00:05Z")
    assert loads.to_numpy().tolist() == [[1e9]]
    assert [finding.message for finding in loads.attrs["findings"]] == ["Prometheus warns: a store refused ***"]


@pytest.mark.parametrize("data", [None, "text", ["up"], {"result": 3}])
def test_an_answer_of_another_shape_is_an_error(server, data):
    server.replies = [(200, {"status": "success", "data": data})]
    with pytest.raises(nc.InputError, match="not from Prometheus"):
        nc.read_loads(server.url)


@pytest.mark.parametrize(
    "arguments",
    [
        ["http://noc:{secret}@{down}"],
        ["http://{secret}@{down}"],
        ["http://noc:{secret}/x@{down}"],
        ["http://noc:{secret}#x@{down}"],
        ["http://{down}/?token={secret}"],
        ["ftp://noc:{secret}@{down}"],
        ["noc:{secret}@{down}"],
        ["{down}/?token={secret}"],
        ["http://{down}", "--header", "Authorization Bearer {secret}"],
        ["http://{down}", "--header", "X-Key: {secret}\nX-Other: 1"],
        ["http://{down}", "--user", "noc:{secret}"],
        ["http://{down}", "--token-file", "{secret}"],
        ["http://{down}", "--user", "noc", "--password-file", "{secret}"],
    ],
)
def test_no_failure_shows_a_secret(server, capfd, caplog, arguments):
    caplog.set_level(logging.DEBUG)
    typed = [each.format(secret=TOKEN, down=f"127.0.0.1:{free_port()}") for each in arguments]
    with pytest.raises(SystemExit, match="2"):
        main(["check", "--loads", *typed])
    message = capfd.readouterr().err
    assert message.count("\n") == 1
    assert TOKEN not in message + caplog.text
