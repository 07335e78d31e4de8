"""The state folder: one SQLite file, in which the trackers and their incidents always move on together."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from datetime import datetime
from pathlib import Path

import pandas as pd

from netcartography.analysis.incidents import incidents_from_json, incidents_to_json
from netcartography.errors import InputError
from netcartography.service.records import Record

FORMAT = 1
APPLICATION = int.from_bytes(b"ncrt")
DATABASE, LOCK = "netcarto.sqlite", "lock"
SCHEMA = f"""
BEGIN;
CREATE TABLE parts (name TEXT PRIMARY KEY, content BLOB NOT NULL);
CREATE TABLE incidents (
    id TEXT PRIMARY KEY, start REAL NOT NULL, end REAL NOT NULL, kind TEXT NOT NULL,
    open INTEGER NOT NULL, status TEXT NOT NULL, changed TEXT NOT NULL, incident TEXT NOT NULL
);
CREATE INDEX incidents_by_end ON incidents (end);
CREATE INDEX open_incidents ON incidents (open) WHERE open;
PRAGMA application_id = {APPLICATION};
PRAGMA user_version = {FORMAT};
COMMIT;
"""


def check_format(folder: Path) -> bool:
    """Whether the folder holds a state. One that this release cannot read is refused, and is not written to."""
    path = folder / DATABASE
    if not path.exists():
        return False
    try:
        with closing(sqlite3.connect(path)) as database:
            names = ("application_id", "user_version", "schema_version")
            application, version, tables = (database.execute(f"PRAGMA {name}").fetchone()[0] for name in names)
    except sqlite3.Error as error:
        raise InputError(f"{path} cannot be read ({error}). Restore it, or move it away to start afresh.") from None
    if tables and application != APPLICATION:
        raise InputError(f"{path} is not a state of netcarto watch. Choose another state folder.")
    if version > FORMAT:
        raise InputError(f"{path} has format {version}, and this release reads {FORMAT}. Upgrade netcartography.")
    return bool(tables)


@contextmanager
def open_store(folder: Path) -> Iterator["Store"]:
    check_format(folder)
    folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    try:
        # SQLite's own lock works on every system, and dies with its process.
        lock = sqlite3.connect(folder / LOCK, timeout=0)
    except sqlite3.Error as error:
        raise InputError(f"{folder} cannot be written to ({error}). Check its permissions.") from None
    with closing(lock):
        store = Store(folder / DATABASE)
        try:
            lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
            if not check_format(folder):
                with store.transaction() as database:
                    database.executescript(SCHEMA)
        except sqlite3.Error as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                raise InputError(
                    f"Another netcarto watch is using {folder}. Stop it, or choose another folder."
                ) from None
            raise InputError(f"{folder} cannot be written to ({error}). Check its space and permissions.") from None
        yield store


class Store:
    """Any thread may call it."""

    def __init__(self, path: Path) -> None:
        self.path = path

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with closing(sqlite3.connect(self.path, timeout=30)) as database, database:
            yield database

    def part(self, name: str) -> bytes | None:
        with self.transaction() as database:
            row = database.execute("SELECT content FROM parts WHERE name = ?", (name,)).fetchone()
        return row and row[0]

    def save(
        self, parts: Mapping[str, bytes], records: Iterable[Record] = (), keep_from: pd.Timestamp | None = None
    ) -> None:
        """All or nothing. Closed incidents that ended before `keep_from` are forgotten."""
        with self.transaction() as database:
            database.executemany("REPLACE INTO parts VALUES (?, ?)", parts.items())
            database.executemany("REPLACE INTO incidents VALUES (?, ?, ?, ?, ?, ?, ?, ?)", map(_row, records))
            if keep_from:
                database.execute("DELETE FROM incidents WHERE end < ? AND NOT open", (keep_from.timestamp(),))

    def record(self, id: str) -> Record | None:
        return next(iter(self._select("id = ?", id)), None)

    def open_records(self) -> list[Record]:
        return self._select("open")

    def records(
        self, since: datetime | None = None, until: datetime | None = None, kind: str = "%", limit: int = -1
    ) -> list[Record]:
        """Those that overlap a period, the latest start first."""
        first, last = since.timestamp() if since else -1e18, until.timestamp() if until else 1e18
        return self._select("end >= ? AND start < ? AND kind LIKE ?", first, last, kind, limit=limit)

    def _select(self, condition: str, *values: object, limit: int = -1) -> list[Record]:
        query = f"SELECT incident, open, status, changed FROM incidents WHERE {condition} ORDER BY id DESC LIMIT ?"
        with self.transaction() as database:
            rows = database.execute(query, (*values, limit)).fetchall()
        return [
            Record(incidents_from_json(text)[0], bool(is_open), status, pd.Timestamp(changed))
            for text, is_open, status, changed in rows
        ]


def _row(record: Record) -> tuple:
    incident = record.incident
    found_by = record.id, incident.start.timestamp(), incident.end.timestamp(), incident.kind
    return *found_by, record.open, record.status, record.changed.isoformat(), incidents_to_json([incident])
