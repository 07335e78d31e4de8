"""From a file to its text, and from a fault in it to a message that names the file."""

import bz2
import gzip
import io
import lzma
import math
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any

from charset_normalizer import CharsetMatch, from_bytes

from netcartography.errors import InputError
from netcartography.network import limits

# Left to choose among all code pages, the library guesses wrong on a few accented names.
ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
NOT_TEXT = "the file is not text in UTF-8, Windows-1252 or UTF-16 with a byte-order mark. Save it as UTF-8."
PIECE, SCANNED = 2**26, 2**18  # bytes at a time: of a packed file, and of one that is only looked through
WORKBOOKS = (".xlsx", ".xls", ".ods")
SHORTEN = "Export a shorter period, or use Parquet."

Utf8 = bytes | Path  # text in memory, or the file that holds it just so


@contextmanager
def naming(source: object) -> Iterator[None]:
    """Start the message of any `InputError` with the source that it concerns."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
    except UnicodeError:
        raise InputError(f"{source}: {NOT_TEXT}") from None
    except FileNotFoundError:
        raise InputError(f"{source}: there is no such file. Check the path.") from None
    except (OSError, EOFError, lzma.LZMAError, zipfile.BadZipFile, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{source}: the file cannot be read ({cause}). Check it, or export it again.") from None


def _only_member(path: Path) -> IO[bytes]:
    with zipfile.ZipFile(path) as archive:
        members = [name for name in archive.namelist() if not name.endswith("/") and not name.startswith("__MACOSX")]
        if len(members) != 1:
            raise InputError(f"the archive holds {len(members)} files. Unpack it, and name one.")
        return archive.open(members[0])


def _zstandard(path: Path) -> IO[bytes]:
    import pyarrow as pa

    return pa.input_stream(path, compression="zstd")


OPENERS: dict[str, Any] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zip": _only_member,
    ".zst": _zstandard,
}


def format_suffix(path: Path) -> str:
    """The extension that tells the format: `.csv` for `loads.CSV.gz`."""
    return (Path(path.stem) if path.suffix.lower() in OPENERS else path).suffix.lower()


def read_bytes(path: Path) -> bytes:
    limits.refuse_above(limits.FILE_BYTES, path.stat().st_size, "bytes", SHORTEN)
    if path.suffix.lower() not in OPENERS:
        return path.read_bytes()
    # Measured before it is kept, so that a small file that unpacks past the limit takes no memory.
    size, opener = 0, OPENERS[path.suffix.lower()]
    with opener(path) as stream:
        first = piece = stream.read(PIECE)
        while piece:
            size += len(piece)
            limits.refuse_above(limits.FILE_BYTES, size, "unpacked bytes", SHORTEN)
            piece = stream.read(PIECE)
    if size == len(first):
        return first
    with opener(path) as stream:
        return stream.read(size)


def _decoded(path: Path) -> CharsetMatch:
    if format_suffix(path) in WORKBOOKS:
        raise InputError("this is a spreadsheet workbook. Save the sheet as CSV.")
    # A table is no prose. Judged at length, or as a language, valid UTF-8 with Chinese names loses to Windows-1252.
    found = from_bytes(
        read_bytes(path), steps=1, chunk_size=12, threshold=math.inf, language_threshold=2, cp_isolation=ENCODINGS
    ).best()
    if found is None:
        raise InputError(NOT_TEXT)
    return found


def read_text(path: Path) -> str:
    return str(_decoded(path))


def read_utf8(path: Path) -> bytes:
    found = _decoded(path)
    # Encoding a large file again, only to get the same bytes, would add a tenth to the time that reading takes.
    return bytes(found.raw) if found.encoding == "utf_8" and not found.bom else str(found).encode()


def as_utf8(path: Path) -> Utf8:
    """A file of plain ASCII stays on disk, as its text is larger than the table that it holds."""
    if path.is_file() and path.suffix.lower() not in (*OPENERS, *WORKBOOKS):
        limits.refuse_above(limits.FILE_BYTES, path.stat().st_size, "bytes", SHORTEN)
        if all(map(bytes.isascii, pieces(path))):
            return path
    return read_utf8(path)


def open_utf8(text: Utf8) -> IO[bytes]:
    return io.BytesIO(text) if isinstance(text, bytes) else text.open("rb")


def pieces(text: Utf8) -> Iterator[bytes]:
    with open_utf8(text) as stream:
        yield from iter(partial(stream.read, SCANNED), b"")


def first_piece(text: Utf8) -> bytes:
    with open_utf8(text) as stream:
        return stream.read(SCANNED)
