"""The options that say where results go, and the summary that every command prints."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

from netcartography.io.folder import check_folder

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

    def deliver(self, result: Result) -> None:
        with working("Writing"):
            files = result.write(self.out, self.format)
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


@contextmanager
def working(task: str) -> Iterator[None]:
    """Show the task and its elapsed time on a terminal."""
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TimeElapsedColumn

    console = Console(stderr=True)
    columns = (SpinnerColumn(), "{task.description}", TimeElapsedColumn())
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as progress:
        progress.add_task(task, total=None)
        yield
