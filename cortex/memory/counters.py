"""What only this checkout knows: how often each note was recalled, and where a sweep put it.

They are worth less than any answer, so a file that is corrupt starts again from nothing, and one
that cannot be written is left as it is.
"""

import contextlib
import json
import sqlite3
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from pathlib import Path
from sqlite3 import Connection
from typing import NamedTuple

from cortex.layout import STATE_FOLDER
from cortex.memory.note import Tier
from cortex.problems import Refusal
from cortex.search.database import Database
from cortex.search.index import digest
from cortex.storage import disk
from cortex.storage.cache_file import checkout_mark

_TABLE = """CREATE TABLE recalls (
    project TEXT, path TEXT, count INTEGER NOT NULL DEFAULT 0, last REAL, tier TEXT, basis TEXT,
    PRIMARY KEY (project, path)
) WITHOUT ROWID"""


class Swept(NamedTuple):
    tier: Tier
    basis: str
    """What the note was filed as at the time."""


class Recalls(NamedTuple):
    times: int = 0
    last: datetime | None = None
    sweep: Swept | None = None


class Counters:
    """One project's counters, by the note's path."""

    def __init__(self, root: Path, project: str) -> None:
        self._root = root
        self._project = project

    def of(self, paths: Iterable[str]) -> dict[str, Recalls]:
        query = """SELECT path, count, last, tier, basis FROM recalls
            WHERE project = ? AND path IN (SELECT value FROM json_each(?))"""
        wanted = {_key(path): path for path in paths}

        def read(db: sqlite3.Connection) -> dict[str, Recalls]:
            rows = db.execute(query, (self._project, json.dumps(list(wanted))))
            return {wanted[key]: _recalls(*values) for key, *values in rows}

        if wanted and (file := self._file()) and file.exists():
            return Database(file, [_TABLE]).run(read)
        return {}

    def count_recall(self, paths: Iterable[str], now: datetime) -> None:
        self._write(
            """INSERT INTO recalls (project, path, count, last) VALUES (?, ?, 1, ?)
            ON CONFLICT DO UPDATE SET count = count + 1, last = excluded.last""",
            [(self._project, _key(path), now.timestamp()) for path in paths],
        )

    def keep_sweep(self, moved: Mapping[str, Swept]) -> None:
        self._write(
            """INSERT INTO recalls (project, path, tier, basis) VALUES (?, ?, ?, ?)
            ON CONFLICT DO UPDATE SET tier = excluded.tier, basis = excluded.basis""",
            [(self._project, _key(path), to.tier.value, to.basis) for path, to in moved.items()],
        )

    def forget(self, path: str) -> None:
        statement = "DELETE FROM recalls WHERE project = ? AND path = ?"
        self._write(statement, [(self._project, _key(path))])

    def _write(self, statement: str, rows: list[tuple[object, ...]]) -> None:
        def change(db: Connection) -> None:
            # A path has the first words of its note.
            db.execute("PRAGMA secure_delete = ON")
            db.executemany(statement, rows)

        if not rows:
            return
        with contextlib.suppress(OSError, Refusal):
            if not ((file := self._file()) and file.exists()):
                folder, file = disk.state_folder(self._root), self._file()
                for other in set(folder.glob("recalls-*.db")) - {file}:
                    other.unlink()
            Database(file, [_TABLE]).run(change)

    def _file(self) -> Path | None:
        """Counters that arrive with a clone would rank its notes, so the name is unforeseeable."""
        with contextlib.suppress(Refusal):
            if mark := checkout_mark(self._root):
                return disk.inside(self._root, f"{STATE_FOLDER}/recalls-{digest(mark.encode())}.db")
        return None


def _recalls(count: int, last: float | None, tier: str | None, basis: str) -> Recalls:
    try:
        when = None if last is None else datetime.fromtimestamp(last, UTC)
        return Recalls(max(0, int(count)), when, Swept(Tier(tier), basis) if tier else None)
    except (TypeError, ValueError, OverflowError, OSError):
        raise sqlite3.DatabaseError("a counter is damaged") from None


def _key(path: str) -> str:
    """A form that SQLite takes, whatever bytes the name has."""
    return ascii(path)
