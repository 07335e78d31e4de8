"""`watch --check`: try the config and the source, and change nothing."""

from collections.abc import Iterator

from netcartography.errors import InputError
from netcartography.io.folder import check_folder
from netcartography.service.config import Config
from netcartography.service.engine import Engine
from netcartography.service.feeds import Feed, probes_feed
from netcartography.service.intake import OVERLAP, require_usable
from netcartography.service.store import DATABASE, Store, check_format
from netcartography.service.topology_file import TopologyFile
from netcartography.service.watcher import wall_clock
from netcartography.units import counted, format_duration


def rehearse(config: Config, feed: Feed) -> Iterator[str]:
    """A line for each thing that is in order. The first that is not raises."""
    config.server.token()
    topology = TopologyFile(config).topology
    yield f"Topology: {counted(len(topology.nodes), 'router')} and {counted(len(topology.links), 'directed link')}."
    check_folder(config.state, "state")
    if resumes := check_format(config.state):
        Engine(config, topology, Store(config.state / DATABASE))
    yield f"State: {'resumes from' if resumes else 'starts afresh in'} {config.state}."

    now = wall_clock()
    loads = feed(topology, since := now - 4 * OVERLAP * config.step, now)
    recent = loads[loads.index >= since].dropna(how="all")
    if recent.empty or now - recent.index[-1] > config.stale_after:
        raise InputError(f"The newest sample is from {loads.index[-1]:%Y-%m-%d %H:%M} UTC. Check the poller.")
    require_usable(loads, config)
    age = format_duration((now - recent.index[-1]).total_seconds())
    yield f"Loads: {counted(int(recent.notna().any().sum()), 'counter')}; the newest sample began {age} ago."
    yield from (f"  {each.severity}: {each.message}" for each in loads.attrs["findings"])

    if config.probes:
        probes = probes_feed(config.probes)(topology, since, now)
        paths = counted(len(probes.groupby(["source", "target"])), "path")
        yield f"Probes: {paths}; the newest was sent at {probes['time'].iloc[-1]:%Y-%m-%d %H:%M} UTC."

    for name, receiver in config.alerts.receivers.items():
        receiver.token(name)
        yield f"Alerts go to the {name}. Nothing was sent to it."
