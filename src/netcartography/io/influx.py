"""InfluxDB's annotated CSV: several tables in one file, each with its own header, and perhaps an error after them."""

import re

from netcartography.errors import InputError
from netcartography.io.delimited import parse_csv
from netcartography.io.table import Table

_HEADER = re.compile(rb"^,?result,table,", re.MULTILINE)
_ANNOTATION = re.compile(rb"^#(?:datatype|group|default)\b", re.MULTILINE)
_ERROR = re.compile(rb"^,?error,reference\r?\n,?([^\r\n]*)", re.MULTILINE)


def is_annotated(data: bytes) -> bool:
    return bool(_HEADER.search(data, 0, 20_000) or _ERROR.search(data, 0, 20_000))


def annotated_tables(data: bytes) -> list[Table]:
    if error := _ERROR.search(data):
        line = data.count(b"\n", 0, error.start(1)) + 1
        raise InputError(
            f"line {line}: InfluxDB's query failed ({error[1].decode()}), so data is missing. Export it again."
        )
    starts = [found.start() for found in _HEADER.finditer(data)]
    tables, line = [], 1
    for previous, start, stop in zip([0, *starts], starts, [*starts[1:], len(data)], strict=False):
        line += data.count(b"\n", previous, start)
        following = _ANNOTATION.search(data, start, stop)
        block = data[start : following.start() if following else stop]
        if b"\n" in block.strip():
            tables.append(parse_csv(block, lambda cells: "table" in cells[:3], first_line=line))
    return tables
