"""Run a job's tasks, a few at a time, and keep each result on disk as soon as it is there."""

import logging
import tempfile
from collections.abc import Iterable
from contextlib import ExitStack
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from netcartography.distributed.engine import Engine
from netcartography.distributed.options import Windows
from netcartography.distributed.shelf import Arrays, Shelved, clear_others

log = logging.getLogger("netcarto.windows")


class Runner(ExitStack):
    """For jobs of `count` tasks that each take about `task_bytes`. Nothing is started until a task needs it."""

    def __init__(self, options: Windows, count: int, task_bytes: float) -> None:
        super().__init__()
        self._options, self._count, self._task_bytes = options, count, task_bytes

    @cached_property
    def folder(self) -> Path:
        if self._options.folder is None:
            return Path(self.enter_context(tempfile.TemporaryDirectory(prefix="netcarto-", ignore_cleanup_errors=True)))
        Path(self._options.folder).mkdir(parents=True, exist_ok=True)
        return Path(self._options.folder)

    def run(self, tasks: Iterable[partial]) -> list[Arrays]:
        """The results in order. A task is made only when there is room for it, since it holds its input."""
        if self._count == 1:
            return [self._run_alone(task) for task in tasks]
        results: list[Shelved] = []
        running: dict[Any, Shelved] = {}
        reused = 0

        def collect() -> None:
            handle, arrays = self._engine.next_result(running)
            running.pop(handle).save(arrays)
            log.info("%d of %d windows", len(results) - len(running), self._count)

        for task in tasks:
            results.append(Shelved.of(task, self.folder))
            if results[-1].is_whole():
                reused += 1
                continue
            running[self._engine.submit(task)] = results[-1]
            while len(running) >= self._engine.capacity():
                collect()
        while running:
            collect()
        if reused:
            log.info("Reused %d of %d windows from an earlier run.", reused, self._count, extra={"lasting": True})
        clear_others(results)
        return list(results)

    def _run_alone(self, task: partial) -> Arrays:
        if self._options.scheduler is None:
            return task()
        return self._engine.next_result([self._engine.submit(task)])[1]

    @cached_property
    def _engine(self) -> Engine:
        engine: Engine
        if self._options.scheduler is not None:
            from netcartography.distributed.cluster import Cluster

            engine = Cluster(self._options.scheduler, self._options.workers)
        else:
            from netcartography.distributed.local import Processes, ThisProcess, affordable_workers

            workers = min(self._options.workers or affordable_workers(self._task_bytes), self._count)
            engine = Processes(workers) if workers > 1 else ThisProcess()
        self.callback(engine.close)
        return engine
