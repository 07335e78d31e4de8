"""Reading the end of a CSV file that a poller is still writing."""

import re
import tempfile
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from netcartography.errors import InputError
from netcartography.findings import Finding
from netcartography.io.text import naming

FIRST_TAIL = 1 << 16  # bytes
MOST_BAD_LINES = 20


def read_tail(
    path: Path, read: Callable[[Path], pd.DataFrame], is_enough: Callable[[pd.DataFrame], bool]
) -> pd.DataFrame:
    """Read the header and as few of the last lines as will do. A line that is still being written is left out.

    Nothing is remembered between calls, so the file may be rotated or rewritten.
    """
    size = FIRST_TAIL
    with tempfile.TemporaryDirectory() as folder:
        excerpt = Path(folder) / "tail.csv"
        while True:
            with naming(path), path.open("rb") as file:
                header = file.readline()
                start = file.seek(max(file.tell(), path.stat().st_size - size))
                if not (whole := start == len(header)):
                    file.readline()
                *finished, _ = file.read().split(b"\n")
            try:
                table = _read_sound(excerpt, [header.rstrip(b"\n"), *finished], read)
                if whole or is_enough(table):
                    return table
            except InputError as error:
                # A few lines may not show the order of day and month, and only the whole file gives line numbers.
                if whole:
                    raise InputError(str(error).replace(str(excerpt), str(path))) from None
            size *= 8


def _read_sound(excerpt: Path, lines: list[bytes], read: Callable[[Path], pd.DataFrame]) -> pd.DataFrame:
    """Blank the few lines that the reader refuses, such as one that a dying poller tore. Each leaves a finding."""
    refusals: list[InputError] = []
    while True:
        excerpt.write_bytes(b"\n".join(lines) + b"\n")
        try:
            table = read(excerpt)
        except InputError as error:
            refusals.append(error)
            place = re.match(rf"{re.escape(str(excerpt))}: line (\d+)", str(error))
            if not place or not 1 < int(place[1]) <= len(lines) or len(refusals) > min(MOST_BAD_LINES, len(lines) / 4):
                raise refusals[0] from None
            lines[int(place[1]) - 1] = b""
        else:
            causes = (re.sub(r".*?: line \d+,? ?", "", str(error), count=1) for error in refusals)
            skipped = (Finding("warning", "bad_line", "", f"Left out a line: {cause}") for cause in causes)
            table.attrs["findings"] = (*table.attrs["findings"], *skipped)
            return table
