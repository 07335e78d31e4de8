"""The running service: a thread each for the loads, the probes, the view and every receiver."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

import pandas as pd

from netcartography.service.alerts import current_alerts
from netcartography.service.delay_watch import DelayWatch
from netcartography.service.delivery import Courier
from netcartography.service.feeds import probes_feed
from netcartography.service.view import View, build_view
from netcartography.service.watcher import Watcher

POLLS_PER_STEP = 5
LONGEST_PAUSE = 5.0  # seconds between two looks for work that needs no query


class Service:
    def __init__(self, watcher: Watcher) -> None:
        self.watcher, config = watcher, watcher.config
        self.view: View | None = None
        self.delays = DelayWatch(watcher, probes_feed(config.probes)) if config.probes else None
        self.couriers = [
            Courier(name, receiver, watcher.store, pd.Timedelta(config.step))
            for name, receiver in config.alerts.receivers.items()
        ]

    def refresh_view(self) -> None:
        snapshot = self.watcher.snapshot
        if len(snapshot.window) > 1 and not (self.view and self.view.snapshot is snapshot):
            with self.watcher.problems.attempt("view"):
                self.view = build_view(snapshot)

    def deliver(self, courier: Courier) -> None:
        # Just after a restart the data looks stale, until the first poll has caught up.
        if not self.watcher.is_starting:
            with self.watcher.problems.attempt(courier.name):
                courier.deliver(current_alerts(self.watcher), self.watcher.now())

    @contextmanager
    def running(self, speed: float = 1) -> Iterator[None]:
        """`speed` is that of the watcher's clock. A thread is never waited for: whatever it saved is whole."""
        stop, pause = threading.Event(), self.watcher.config.step.total_seconds() / POLLS_PER_STEP / speed

        def repeat(task: Callable[[], None], pause: float) -> None:
            while not stop.is_set():
                task()
                stop.wait(pause)

        others = [self.refresh_view, *(partial(self.deliver, courier) for courier in self.couriers)]
        polls = [(each.poll, pause) for each in (self.watcher, self.delays) if each]
        for task in [*polls, *((task, min(pause, LONGEST_PAUSE)) for task in others)]:
            threading.Thread(target=repeat, args=task, daemon=True).start()
        try:
            yield
        finally:
            stop.set()
