"""What every job's result can do."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import ClassVar

from netcartography.findings import Finding
from netcartography.io.output import Format, Outputs, write_outputs


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Result(ABC):
    """`sources` are the files that the job read; `write` never replaces one.

    A subclass has `repr=False`, so that it shows at a Python prompt as the command would print it.
    """

    tables: ClassVar[tuple[str, ...]] = ()
    findings: tuple[Finding, ...] = ()
    sources: tuple[Path, ...] = ()

    @abstractmethod
    def outputs(self) -> Outputs:
        """The tables and pages that `write` saves, by name."""

    @abstractmethod
    def summary(self) -> dict[str, object]:
        """The main figures, ready for JSON."""

    @abstractmethod
    def describe(self) -> list[str]:
        """The same for a person, as lines of plain text."""

    def write(self, folder: str | PathLike[str], format: Format = "csv") -> list[Path]:
        return write_outputs(folder, self.outputs(), format=format, inputs=self.sources)

    def __repr__(self) -> str:
        warnings = [f"{each.severity}: {each.message}" for each in self.findings if each.severity != "note"]
        names = ", ".join(f".{name}" for name in (*self.tables, "findings"))
        return "\n".join([*self.describe(), *warnings, f"See {names} and .write(folder)."])
