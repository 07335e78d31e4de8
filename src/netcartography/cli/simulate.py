"""`netcarto simulate`."""

from pathlib import Path

from netcartography.cli.output import DEFAULT_OUTPUT, Output, working


def simulate(
    *,
    topology: Path,
    routes: Path | None = None,
    days: float = 7,
    step: str = "5min",
    start: str = "2025-03-03",
    seed: int = 0,
    backbone_only: bool = False,
    incidents_per_day: float = 3,
    failures_per_day: float = 0.3,
    misreads_per_day: float = 0.5,
    lost_polls: float = 0.01,
    noise: float = 0.005,
    output: Output = DEFAULT_OUTPUT,
) -> None:
    """Make test traffic with known truth.

    Parameters
    ----------
    topology
        Routers and links.
    routes
        Explicit paths, for the flows that do not follow shortest paths.
    days
        How long to simulate.
    step
        The time between polls.
    start
        The first sample's time, in UTC unless it has an offset.
    seed
        Another seed gives other traffic.
    backbone_only
        Leave out the counters at the network's edge.
    incidents_per_day
        Surges and losses of single flows.
    failures_per_day
        Links that go down and come back.
    misreads_per_day
        Spells in which one counter reads wrongly.
    lost_polls
        The share of polls that are lost.
    noise
        The standard deviation of a reading, as a share of it.
    """
    with working("Simulating"):
        import netcartography as nc

        result = nc.simulate(
            nc.read_topology(topology, routes=routes),
            days=days,
            seed=seed,
            step=step,
            start=start,
            edge_counters=not backbone_only,
            incidents_per_day=incidents_per_day,
            failures_per_day=failures_per_day,
            misreads_per_day=misreads_per_day,
            lost_polls=lost_polls,
            noise=noise,
        )
    output.deliver(result)
