"""How to read probes. The command line and `read_probes` share these options; this module loads nothing heavy."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, kw_only=True)
class DelayOptions:
    round_trip: bool = False
    """The delays are round trips. Pings are taken so anyway, and so is a column named rtt."""
    delay_unit: Literal["s", "ms", "us", "ns"] | None = None
    """The unit of the delays, where the table names none. Default: ms."""
    delay_column: str | None = None
    """The column, or Prometheus metric, of the delays."""
    source_column: str | None = None
    """The column, or Prometheus label, that names the sender of a probe."""
    target_column: str | None = None
    """The same for its target."""
    probe_selector: str | None = None
    """Prometheus: label matchers for the probes, such as job="icmp"."""
