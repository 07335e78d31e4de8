"""One network's traffic, put where operators keep it: in a real Prometheus server, and in real RRD files."""

import json
import socket
import subprocess
import time
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from netcartography.network.topology import EdgePort, Topology

METRICS = {"in": "ifHCInOctets", "out": "ifHCOutOctets"}
LIBRENMS_ARCHIVES = ("RRA:AVERAGE:0.5:1:2016", "RRA:AVERAGE:0.5:6:1440", "RRA:MAX:0.5:1:720")


class PolledPort(NamedTuple):
    device: str
    name: str
    seconds: np.ndarray
    octets: dict


def with_ports(topology):
    """Name a port at each end of every link, and give each router one edge port."""
    number = topology.node_number
    links = [
        replace(link, source_port=f"xe-0/0/{number[link.target]}", target_port=f"xe-0/0/{number[link.source]}")
        for link in topology.links
    ]
    return Topology(topology.nodes, tuple(links), tuple(EdgePort(node, "et-1/0/0") for node in topology.nodes))


def poll_ports(loads, topology, rng, skew=0, jitter=0):
    """The cumulative octets that a poller would read from every port, given the rates."""
    step = (loads.index[1] - loads.index[0]).total_seconds()
    edges = loads.index[0].timestamp() + step * np.arange(len(loads) + 1)
    totals = {name: np.append(0, np.cumsum(rates * step / 8)) for name, rates in loads.items()}
    ports = [
        (link.source, link.source_port, f"{link.target}->{link.source}", f"{link.source}->{link.target}")
        for link in topology.links
    ]
    ports += [(edge.node, edge.port, f"{edge.node}:in", f"{edge.node}:out") for edge in topology.edge_ports]
    clocks = {}
    for node in topology.nodes:
        seconds = edges + rng.integers(skew + 1) + rng.integers(-jitter, jitter + 1, len(edges))
        clocks[node] = seconds[(seconds >= edges[0]) & (seconds <= edges[-1])].astype(np.int64)
    return [
        PolledPort(
            device,
            name,
            clocks[device],
            {
                side: rng.integers(10**13, 10**15) + np.interp(clocks[device], edges, totals[counter]).astype(np.int64)
                for side, counter in zip(METRICS, counters, strict=True)
            },
        )
        for device, name, *counters in ports
    ]


def long_table(ports):
    return pd.concat(
        pd.DataFrame({"time": port.seconds, "device": port.device, "port": port.name, **port.octets}) for port in ports
    )


def snmp_series(ports, job):
    """As (metric, labels, seconds, values), labelled as snmp_exporter does."""
    return [
        (metric, {"job": job, "instance": port.device, "ifName": port.name}, port.seconds, port.octets[side])
        for port in ports
        for side, metric in METRICS.items()
    ]


def load_history(promtool, folder, series):
    lines = []
    for metric, labels, seconds, values in sorted(series, key=lambda each: each[0]):
        escaped = (f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in labels.items())
        name = f"{metric}{{{','.join(escaped)}}}"
        lines += [f"{name} {value} {second}\n" for second, value in zip(seconds, values, strict=True)]
    (folder / "history.txt").write_text("".join(lines) + "# EOF\n", encoding="utf-8")
    command = [promtool, "tsdb", "create-blocks-from", "openmetrics", "--max-block-duration=240h"]
    subprocess.run([*command, folder / "history.txt", folder / "data"], check=True, capture_output=True)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def serving(prometheus, folder, *flags):
    """Run Prometheus on the history in `folder`, with nothing to scrape. Gives its host and port."""
    address, log = f"127.0.0.1:{free_port()}", folder / "prometheus.log"
    (folder / "prometheus.yml").write_text("scrape_configs: []\n")
    command = [
        prometheus,
        f"--config.file={folder / 'prometheus.yml'}",
        f"--storage.tsdb.path={folder / 'data'}",
        "--storage.tsdb.retention.time=100y",
        f"--web.listen-address={address}",
        *flags,
    ]
    with log.open("w") as stream, subprocess.Popen(command, stderr=stream, cwd=folder) as server:
        try:
            deadline = time.monotonic() + 60
            while "Server is ready" not in log.read_text():
                assert server.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.05)
            yield address
        finally:
            server.kill()


def write_rrd(rrdtool, path, port, names=("INOCTETS", "OUTOCTETS"), kind="DERIVE", most="U", archives=None):
    """By default as LibreNMS does, with a count of errors beside the octets."""
    path.parent.mkdir(parents=True, exist_ok=True)
    sources = [f"DS:{name}:{kind}:600:0:{most}" for name in (*names, "INERRORS")]
    create = ["create", path, "--start", str(port.seconds[0] - 1), "--step", "300", *sources]
    subprocess.run([rrdtool, *create, *(archives or LIBRENMS_ARCHIVES)], check=True)
    polls = zip(port.seconds, port.octets["in"], port.octets["out"], strict=True)
    subprocess.run(
        [rrdtool, "update", path, *(f"{second}:{one}:{other}:7" for second, one, other in polls)], check=True
    )
    return path


def write_librenms(rrdtool, folder, ports):
    """Gives the folder of RRD files, and the list of ports as the `mysql` client prints it."""
    rows = ["port_id\thostname\tifName"]
    for number, port in enumerate(ports, 1):
        write_rrd(rrdtool, folder / "rrd" / f"{port.device}.example.net" / f"port-id{number}.rrd", port)
        rows.append(f"{number}\t{port.device}.example.net\t{port.name}")
    (folder / "ports.tsv").write_text("\n".join(rows) + "\n")
    return folder / "rrd", folder / "ports.tsv"
