"""Results that show themselves at a Python prompt as the command would print them."""

from typing import ClassVar

from netcartography.analysis.result import Result


class Described(Result):
    """A subclass that is a dataclass needs `repr=False`."""

    tables: ClassVar[tuple[str, ...]]

    def __repr__(self) -> str:
        warnings = [f"{each.severity}: {each.message}" for each in self.findings if each.severity != "note"]
        names = ", ".join(f".{name}" for name in (*self.tables, "findings"))
        return "\n".join([*self.describe(), *warnings, f"See {names} and .write(folder)."])
