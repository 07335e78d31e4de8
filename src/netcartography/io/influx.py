"""InfluxDB's annotated CSV: several tables in one file, each with its own header, and perhaps an error after them."""

import re

from netcartography.errors import InputError
from netcartography.io.table import Table, parse_csv

_HEADER = re.compile(r"^,?result,table,", re.MULTILINE)
_ANNOTATION = re.compile(r"^#(?:datatype|group|default)\b", re.MULTILINE)
_ERROR = re.compile(r"^,?error,reference\r?\n,?([^\r\n]*)", re.MULTILINE)


def is_annotated(text: str) -> bool:
    return bool(_HEADER.search(text, 0, 20_000) or _ERROR.search(text, 0, 20_000))


def annotated_tables(text: str) -> list[Table]:
    if error := _ERROR.search(text):
        line = text.count("\n", 0, error.start(1)) + 1
        raise InputError(f"line {line}: InfluxDB's query failed ({error[1]}), so data is missing. Export it again.")
    starts = [found.start() for found in _HEADER.finditer(text)]
    tables, line = [], 1
    for previous, start, stop in zip([0, *starts], starts, [*starts[1:], len(text)], strict=False):
        line += text.count("\n", previous, start)
        following = _ANNOTATION.search(text, start, stop)
        block = text[start : following.start() if following else stop]
        if "\n" in block.strip():
            tables.append(parse_csv(block, lambda cells: "table" in cells[:3], first_line=line))
    return tables
