"""How to read loads. The command line and `read_loads` share these options; this module loads nothing heavy."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from netcartography.errors import InputError

CHOICES = {"stamped": ("start", "end"), "decimal": ("point", "comma"), "date_order": ("dmy", "mdy")}


@dataclass(frozen=True, kw_only=True)
class ValueOptions:
    counters: bool = False
    """The values are cumulative octets."""
    unit: str | None = None
    """The unit of the rates that name none, such as Mb/s, bytes/s or percent. Default: bit/s."""
    timezone: str | None = None
    """The zone of the times that have no offset, such as Europe/Paris. Default: UTC."""
    since: str | None = None
    """The first time to read, or a span such as 7d before --until."""
    until: str | None = None
    """The time at which to stop."""
    step: str | None = None
    """The interval of the results, such as 5m. Default: that of the polls."""
    stamped: Literal["start", "end"] = "start"
    """Which end of its interval a rate's time marks."""
    decimal: Literal["point", "comma"] | None = None
    """The decimal mark, where the numbers do not show it."""
    date_order: Literal["dmy", "mdy"] | None = None
    """The order of day and month, where the dates do not show it."""
    skip_unknown: bool = False
    """Leave out the counters that the topology does not have."""

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            if (value := getattr(self, name)) is not None and value not in choices:
                raise InputError(f"{name} is {value!r}. Give {' or '.join(map(repr, choices))}.")


@dataclass(frozen=True, kw_only=True)
class ColumnOptions:
    time_column: str | None = None
    """The column of times."""
    counter_column: str | None = None
    """The column, or Prometheus label, that names the counter."""
    value_column: str | None = None
    """The column, or Prometheus metric, of the values."""
    device_column: str | None = None
    """The column, or Prometheus label, that names the router."""
    port_column: str | None = None
    """The column, or Prometheus label, that names the port."""
    in_column: str | None = None
    """The column, Prometheus metric or RRD data source of what a port receives."""
    out_column: str | None = None
    """The same for what a port sends."""


@dataclass(frozen=True, kw_only=True)
class SourceOptions:
    selector: str | None = None
    """Prometheus: further label matchers, such as job="snmp"."""
    token_file: Path | None = None
    """Prometheus: a file that holds a bearer token. Default: $NETCARTO_TOKEN."""
    user: str | None = None
    """Prometheus: the name for basic authentication."""
    password_file: Path | None = None
    """Prometheus: a file that holds that user's password. Default: $NETCARTO_PASSWORD."""
    ca_file: Path | None = None
    """Prometheus: the certificate of a private authority."""
    header: tuple[str, ...] = field(default=(), repr=False)
    """Prometheus: a further header, as 'Name: value'. May be repeated."""
    rrd_ports: Path | None = None
    """RRD: a table that says which port each file holds."""


@dataclass(frozen=True, kw_only=True)
class LoadOptions(SourceOptions, ColumnOptions, ValueOptions):
    """All of them."""
