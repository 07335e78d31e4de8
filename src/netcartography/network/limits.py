"""The largest input that is accepted. Each is tested before the memory for it is taken."""

from netcartography.errors import InputError

ROUTERS = 2_000
LINKS = 40_000
COUNTERS = 50_000
COLUMNS = 200_000
SAMPLES = 2_000_000
VALUES = 250_000_000
DAYS = 3_660
FILE_BYTES = 2_000_000_000
TOPOLOGY_BYTES = 50_000_000


def refuse_above(limit: int, count: float, what: str, mend: str) -> None:
    if count > limit:
        raise InputError(f"{count:,.0f} {what} are more than the limit of {limit:,}. {mend}")


def check_topology(routers: int, links: int) -> None:
    refuse_above(ROUTERS, routers, "routers", "Map one part of the network at a time.")
    refuse_above(LINKS, links, "one-way links", "Map one part of the network at a time.")


def check_counters(count: int) -> None:
    refuse_above(COUNTERS, count, "counters", "Leave out the ports that are not part of the network.")


def check_columns(count: int) -> None:
    """A table with time along its columns may have more of them than there may be counters."""
    refuse_above(COLUMNS, count, "columns", "Put time down the rows, and leave out the ports that do not matter.")


def check_values(count: float) -> None:
    refuse_above(VALUES, count, "values", "Take a shorter period, or fewer counters.")
