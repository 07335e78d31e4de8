"""`netcarto demo`."""

from netcartography.cli.analyze import deliver_with_report
from netcartography.cli.output import DEFAULT_OUTPUT, Output, working


def demo(*, seed: int = 0, output: Output = DEFAULT_OUTPUT) -> None:
    """Simulate a week on a real backbone's shape, analyse it, and compare with what was planted.

    Parameters
    ----------
    seed
        Another seed gives another week.
    """
    with working("Starting"):
        from netcartography.pipeline.demo import run_demo

    deliver_with_report(run_demo(seed=seed, stage=working), output)
