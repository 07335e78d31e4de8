"""A plan of probes as Prometheus target files (`file_sd_configs`) for blackbox_exporter."""

import json
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from netcartography.errors import InputError
from netcartography.io.delimited import read_list
from netcartography.io.probe_names import router_names
from netcartography.io.text import naming
from netcartography.network.topology import Topology

EXPORTER_PORT = 9115
ROUTER, ADDRESS, EXPORTER = ("router", "node", "name", "device"), ("address", "ip", "host"), ("exporter", "prober")
_HOST = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.-]*|[0-9A-Fa-f]*:[0-9A-Fa-f]*:[0-9A-Fa-f:.]*")


class Address(NamedTuple):
    """Where a router is pinged, and the `host:port` of the exporter beside it, if that is elsewhere."""

    host: str
    exporter: str = ""


def read_addresses(path: Path, topology: Topology) -> dict[str, Address]:
    with naming(path):
        table = read_list(path, ROUTER, ADDRESS)
        router, host, exporter = (table.find(aliases) for aliases in (ROUTER, ADDRESS, EXPORTER))
        assert router is not None
        routers = router_names(table.texts(router), topology, table.faults_in(router))
        addresses: dict[str, Address] = {}
        for row, (name, *where) in enumerate(zip(routers, table.texts(host), table.texts(exporter), strict=True)):
            if addresses.setdefault(name, Address(*where)) != Address(*where):
                raise table.fault(row, router, f"{name!r} has two addresses. Keep one.")
        return addresses


def target_file(pairs: Iterable[tuple[str, str]], addresses: Mapping[str, Address]) -> str:
    """Each entry scrapes the source's exporter with the target as its parameter, so the job needs no relabelling."""
    groups = [
        {
            "targets": [_exporter(source, addresses)],
            "labels": {"__param_target": _host(target, addresses), "source": source, "target": target},
        }
        for source, target in pairs
    ]
    return json.dumps(groups, indent=2, ensure_ascii=False) + "\n"


def _host(router: str, addresses: Mapping[str, Address]) -> str:
    if addresses and router not in addresses:
        raise InputError(f"--addresses has no row for router {router!r}. Add one.")
    if not _HOST.fullmatch(host := addresses[router].host if addresses else router):
        raise InputError(f"{host!r} is not a host name or an IP address. Give each router's in --addresses FILE.")
    return host


def _exporter(router: str, addresses: Mapping[str, Address]) -> str:
    host = _host(router, addresses)
    if not (stated := addresses[router].exporter if addresses else ""):
        return f"[{host}]:{EXPORTER_PORT}" if ":" in host else f"{host}:{EXPORTER_PORT}"
    if not (found := re.fullmatch(r"([\w.-]+|\[[0-9A-Fa-f:.]+\])(:\d{1,5})?", stated, re.ASCII)):
        raise InputError(f"The exporter of {router!r} is {stated!r}. Give it as host:port in --addresses.")
    return stated if found[2] else f"{stated}:{EXPORTER_PORT}"
