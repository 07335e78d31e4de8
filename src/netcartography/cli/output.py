"""The options that say where results go, and the summary that every command prints."""

from __future__ import annotations

import json
import logging
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

from netcartography.io.folder import check_file, check_folder

if TYPE_CHECKING:
    from netcartography.analysis.result import Result

FINDINGS_SHOWN = 8


def _usable(_: type, folder: Path) -> None:
    check_folder(folder)


@Parameter(name="*", group="Output")
@dataclass(frozen=True, kw_only=True)
class Output:
    out: Annotated[Path, Parameter(validator=_usable)] = Path("out")
    """The folder to write in."""
    format: Literal["csv", "parquet"] = "csv"
    """The format of the tables."""
    json: bool = False
    """Print the summary as JSON."""

    def spare(self, loads: str, *tables: str) -> None:
        """Refuse before the work, and not after it, if one of these tables would replace the loads."""
        for table in tables if "://" not in loads else ():
            check_file(self.out / f"{table}.{self.format}", [Path(loads)])

    def workshop(self, command: str) -> Path:
        """Where a long job keeps its finished windows until its results are written."""
        return self.out / f".unfinished-{command}"

    def deliver(self, result: Result, command: str | None = None) -> None:
        """`command` names a job that may have used its workshop."""
        from netcartography.io.output import write_outputs

        workshop = self.workshop(command) if command and self.workshop(command).is_dir() else None
        with working("Writing"):
            outputs = result.outputs()
            files = write_outputs(self.out, outputs, format=self.format, inputs=result.sources, workshop=workshop)
        if workshop:
            shutil.rmtree(workshop, ignore_errors=True)
        if self.json:
            findings = [asdict(finding) for finding in result.findings]
            print(json.dumps({**result.summary(), "findings": findings, "files": list(map(str, files))}, indent=2))
            return
        lines = result.describe()
        lines += [f"{finding.severity}: {finding.message}" for finding in result.findings[:FINDINGS_SHOWN]]
        if len(result.findings) > FINDINGS_SHOWN:
            lines.append(f"... and {len(result.findings) - FINDINGS_SHOWN} more findings; --json lists them all.")
        lines.append(f"Wrote {', '.join(str(file.relative_to(self.out)) for file in files)} in {self.out}")
        print("\n".join(map(printable, lines)))


DEFAULT_OUTPUT = Output()


def printable(line: str) -> str:
    """Names come from users' files, and must not steer the terminal."""
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in line)


class _Relay(logging.Handler):
    def __init__(self, show: Callable[[str], object]) -> None:
        super().__init__()
        self._show = show

    def emit(self, record: logging.LogRecord) -> None:
        if getattr(record, "lasting", False):
            print(record.getMessage(), file=sys.stderr)
        else:
            self._show(record.getMessage())


@contextmanager
def working(task: str) -> Iterator[None]:
    """Show the task, its windows and its elapsed time on a terminal."""
    with ExitStack() as stack:
        relay = _Relay(stack.enter_context(_spinner(task)) if sys.stderr.isatty() else lambda _: None)
        log = logging.getLogger("netcarto.windows")
        log.setLevel(logging.INFO)
        log.addHandler(relay)
        stack.callback(log.removeHandler, relay)
        yield


@contextmanager
def _spinner(task: str) -> Iterator[Callable[[str], None]]:
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TimeElapsedColumn

    columns = (SpinnerColumn(), "{task.description}", TimeElapsedColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True) as progress:
        shown = progress.add_task(task, total=None)
        yield lambda detail: progress.update(shown, description=f"{task}: {detail}")
