"""The names that exports give to their columns, as `column_key` spells them, the likeliest first."""

import re

from netcartography.io.options import LoadOptions
from netcartography.io.table import column_key
from netcartography.network.series import Direction

TIME = ("time", "timestamp", "datetime", "timeutc", "timestamputc", "ts", "epoch", "unixtime", "clock", "date")
COUNTER = ("counter", "link", "series", "metric", "label", "name", "variable", "field")
VALUE = ("value", "rate", "load", "traffic", "bps", "octets", "bytes", "utilization", "utilisation")
DEVICE = ("device", "router", "hostname", "sysname", "node", "agenthost", "producer", "source", "host", "instance")
PORT = ("port", "ifname", "interface", "interfacename", "portname", "iface", "intf", "ifdescr", "name")
DIRECTION = ("direction", "dir", "field")
# A change in one of these starts another series of the same port.
IDENTITY = ("ifindex", "ifalias", "ifdescr", "description", "job", "instance", "poller", "table")
NAMING = (*TIME, *COUNTER, *DEVICE, *PORT, *DIRECTION, *IDENTITY, "target", "tags", "unit", "units")

_QUANTITY = "(?:octets?|bytes?|bits|[kmg]?bps|rate|traffic|load|util)?"
_SIDES: dict[Direction, str] = {
    "in": "in|input|inbound|ingress|rx|recv|receive|received",
    "out": "out|output|outbound|egress|tx|sent|transmit|transmitted",
}


def direction_of(name: str, options: LoadOptions) -> Direction | None:
    """For names such as `in`, `ifHCInOctets` and `bytes-sent`, but not `ifInErrors`."""
    key = column_key(name)
    for direction, stated in zip(_SIDES, (options.in_column, options.out_column), strict=True):
        usual = rf"(?:if|ifhc|nodenetwork)?{_QUANTITY}(?:{_SIDES[direction]}){_QUANTITY}(?:total)?"
        if key == column_key(stated) if stated else re.fullmatch(usual, key):
            return direction
    return None


def counts_octets(name: str) -> bool:
    return bool(re.search(r"octet|(?<![a-z])bytes?(?![a-z])", name, re.IGNORECASE))
