"""The service with a clock that the test moves, and small servers on loopback for it to talk to."""

import json
import subprocess
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pandas as pd
import requests

from netcartography.io.topology_csv import topology_table
from netcartography.service.config import read_config
from netcartography.service.feeds import loads_feed
from netcartography.service.health import health_of
from netcartography.service.service import Service
from netcartography.service.store import open_store
from netcartography.service.watcher import Watcher
from tests.detection.scenes import RING


def write_config(folder, top="", tables="", source="loads.csv", topology=RING):
    folder.mkdir(exist_ok=True)
    topology_table(topology).to_csv(folder / "topology.csv", index=False)
    (folder / "watch.toml").write_text(f'topology = "topology.csv"\n{top}\n[loads]\nsource = "{source}"\n{tables}')
    return folder / "watch.toml"


class Rig(ExitStack):
    """The source holds the rows of `loads` that are whole by `now`, unless `feed` is false and the config's is used."""

    def __init__(self, folder, loads, row, *config, feed=True, **more):
        super().__init__()
        self.loads, self.path, self.own_feed = loads, write_config(folder, *config, **more), feed
        self.config = read_config(self.path)
        self.now = loads.index[row] + self.config.delay
        self.restart()

    def restart(self):
        self.close()
        self.config = read_config(self.path)
        self.store = self.enter_context(open_store(self.config.state))
        feed = self._feed if self.own_feed else loads_feed(self.config)
        self.watcher = Watcher(self.config, self.store, feed, lambda: self.now)
        self.service = Service(self.watcher)

    def _feed(self, topology, since, now):
        return self.loads[since : now - self.config.step]

    def run(self, steps=0):
        """Poll and deliver now, and then after each of this many steps."""
        for step in range(steps + 1):
            self.now += self.config.step * bool(step)
            self.watcher.poll()
            for courier in self.service.couriers:
                self.service.deliver(courier)
        return self

    @property
    def health(self):
        return health_of(self.watcher)

    @property
    def outcomes(self):
        records = self.store.records()[::-1]
        return [(each.incident.kind, each.incident.flow, each.status) for each in records]


@contextmanager
def listening(answer):
    """`answer(path, body)` gives a status and the bytes to send, or None to hang up. Yields the server's address."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if reply := answer(self.path, self.rfile.read(int(self.headers.get("Content-Length", 0)))):
                self.send_response(reply[0])
                self.send_header("Content-Type", "text/plain; version=0.0.4")
                self.end_headers()
                self.wfile.write(reply[1])

        do_POST = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


class Inbox(list):
    """Keeps what is posted to it, while its `status` is 200."""

    status = 200

    def __call__(self, path, body):
        if self.status == 200:
            self.append(json.loads(body))
        return self.status, b""


def wait_for(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while True:
        with suppress(requests.ConnectionError):
            if result := condition():
                return result
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)


@contextmanager
def running(command, log, ready_url):
    with log.open("w") as stream, subprocess.Popen(command, stderr=stream) as process:
        try:
            wait_for(lambda: process.poll() is not None or requests.get(ready_url, timeout=30).ok)
            assert process.poll() is None, log.read_text()
            yield process
        finally:
            process.kill()


def alertmanager(program, folder, port, inbox_address):
    """A real Alertmanager that passes each alert on at once."""
    route = {"receiver": "test", "group_by": ["..."], "group_wait": "0s", "group_interval": "200ms"}
    receiver = {"name": "test", "webhook_configs": [{"url": f"http://{inbox_address}"}]}
    (folder / "alertmanager.yml").write_text(json.dumps({"route": route, "receivers": [receiver]}))
    command = [
        program("prometheus-alertmanager"),
        f"--config.file={folder / 'alertmanager.yml'}",
        f"--storage.path={folder / 'alertmanager'}",
        f"--web.listen-address=127.0.0.1:{port}",
        "--cluster.listen-address=",
    ]
    return running(command, folder / "alertmanager.log", f"http://127.0.0.1:{port}/-/ready")


def ending_now(loads, rows_ahead=0):
    step = loads.index[1] - loads.index[0]
    return loads.set_axis(loads.index + (pd.Timestamp.now("UTC").floor(step) - loads.index[-1 - rows_ahead]))
