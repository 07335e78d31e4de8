"""InfluxDB's CSV. Version 2 puts several tables in a file, and perhaps an error after them; version 1 packs tags."""

import re
from dataclasses import replace

import pyarrow as pa

from netcartography.errors import InputError
from netcartography.io.delimited import parse_csv
from netcartography.io.table import Table

_START = rb"(?<![^\r\n])"  # of a line, whichever way lines end
_MARKS = rb'[,;\t" ]'
_HEADER = re.compile(rb"%b%b*result%b+table%b" % (_START, _MARKS, _MARKS, _MARKS))
_ANNOTATION = re.compile(rb"#(?:datatype|group|default)\b")
_ERROR = re.compile(rb"error%b+reference%b*[\r\n]+%b*([^\r\n]*)" % (_MARKS, _MARKS, _MARKS))


def is_annotated(data: bytes) -> bool:
    return bool(_HEADER.search(data, 0, 20_000) or _ERROR.search(data, 0, 20_000))


def _lines(data: bytes, start: int, stop: int) -> int:
    return data.count(b"\n", start, stop) or data.count(b"\r", start, stop)


def _line_start(data: bytes, position: int) -> int:
    return max(data.rfind(end, max(0, position - 1000), position) for end in (b"\n", b"\r")) + 1


def annotated_tables(data: bytes) -> list[Table]:
    if error := _ERROR.search(data):
        cause = f"InfluxDB's query failed ({error[1].decode()}), so data is missing."
        raise InputError(f"line {_lines(data, 0, error.start(1)) + 1}: {cause} Export it again.")
    # Searching for the word first is many times quicker than trying the pattern at every byte.
    starts = [_line_start(data, found.start()) for found in re.finditer(rb"result%b+table" % _MARKS, data)]
    starts = [start for start in starts if _HEADER.match(data, start)]
    tables, line = [], 1
    for previous, start, stop in zip([0, *starts], starts, [*starts[1:], len(data)], strict=False):
        line += _lines(data, previous, start)
        following = _ANNOTATION.search(data, start, stop)
        block = data[start : _line_start(data, following.start()) if following else stop]
        if re.search(rb"[\r\n]%b*\w" % _MARKS, block):
            tables.append(parse_csv(block, lambda cells: "table" in cells[:3], first_line=line))
    return tables


def unpack_tags(table: Table) -> Table:
    """A column for each tag in cells such as `host=r1,ifName=e0`, in place of those and the measurement's name."""
    if table.header[:3] != ["name", "tags", "time"]:
        return table
    codes, cells = table.categories(1)
    pairs = (re.findall(r"((?:\\.|[^\\,=])+)=((?:\\.|[^\\,])*)", cell) for cell in cells)
    tags = [{key: re.sub(r"\\([ ,=])", r"\1", value) for key, value in each} for each in pairs]
    keys = list(dict.fromkeys(key for each in tags for key in each))
    columns = [pa.array([each.get(key) for each in tags], pa.string()).take(codes) for key in keys]
    return replace(table, header=[*table.header[2:], *keys], columns=[*table.columns[2:], *columns])
