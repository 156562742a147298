"""The SQL of an index, in a file that is only a cache: no fault in it may cost an answer."""

import contextlib
import json
import re
import sqlite3
import threading
import zlib
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import fields, replace
from pathlib import Path
from sqlite3 import Connection
from typing import NamedTuple, TypeVar

from cortex.search.item import Item
from cortex.search.words import TOKENIZER, indexable, well_formed

T = TypeVar("T")

_BUSY_SECONDS = 30
# These say nothing against the file's content, so deleting it would not help.
_UNUSABLE = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_FULL)

FIELDS = ("passage", "detail")
SCHEMA = (
    "CREATE TABLE state (epoch, generation)",
    "INSERT INTO state VALUES (hex(randomblob(8)), 0)",
    "CREATE TABLE sources (path BLOB PRIMARY KEY, stamp, digest, row) WITHOUT ROWID",
    "CREATE TABLE items (row INTEGER PRIMARY KEY AUTOINCREMENT, entry, detail)",
    "CREATE TABLE keys (key, row, PRIMARY KEY (key, row)) WITHOUT ROWID",
    "CREATE INDEX keys_by_row ON keys (row)",
    *(f'CREATE VIRTUAL TABLE {f} USING fts5(text, tokenize="{TOKENIZER}")' for f in FIELDS),
    *(f"CREATE VIRTUAL TABLE {f}_terms USING fts5vocab({f}, instance)" for f in FIELDS),
)
_MARK_WRITE = "UPDATE state SET generation = random()"
_ITEM_FIELDS = [field.name for field in fields(Item) if field.name != "detail"]


class Database:
    def __init__(self, path: Path | None, schema: Sequence[str]) -> None:
        """Without a path, or where it cannot be written, the data lives in memory."""
        self._path = path
        self._schema = schema
        self._memory: sqlite3.Connection | None = None
        self._memory_lock = threading.Lock()

    def run(self, work: Callable[[sqlite3.Connection], T]) -> T:
        """Do the work and commit it. If the file is corrupt, do it again on an empty one."""
        for _ in range(3):
            if (path := self._path) is None:
                break
            try:
                # No connection is kept, so the file may be deleted or replaced at any time.
                with contextlib.closing(sqlite3.connect(path, timeout=_BUSY_SECONDS)) as db:
                    db.execute("PRAGMA secure_delete = ON")
                    # Waiting for the disk would double the cost of a search after a store.
                    db.execute("PRAGMA synchronous = OFF")
                    return self._run_on(db, work)
            except (sqlite3.DatabaseError, UnicodeDecodeError) as fault:
                if getattr(fault, "sqlite_errorcode", 0) & 0xFF in _UNUSABLE:
                    break
                with contextlib.suppress(OSError):
                    path.with_name(f"{path.name}-journal").unlink(missing_ok=True)
                    path.unlink()
        with self._memory_lock:
            self._path = None
            self._memory = self._memory or sqlite3.connect(":memory:", check_same_thread=False)
            return self._run_on(self._memory, work)

    def _run_on(self, connection: sqlite3.Connection, work: Callable[[sqlite3.Connection], T]) -> T:
        with connection:
            if not _has_schema(connection):
                connection.execute("BEGIN IMMEDIATE")
                if not _has_schema(connection):
                    for statement in (*self._schema, "PRAGMA user_version = 1"):
                        connection.execute(statement)
                connection.commit()
            return work(connection)


def _has_schema(connection: sqlite3.Connection) -> bool:
    return bool(connection.execute("PRAGMA user_version").fetchone()[0])


def sealed(data: bytes) -> bytes:
    """SQLite notices damage to its own structure, but not to a value. A checksum does."""
    return zlib.crc32(data).to_bytes(4) + data


def unsealed(value: object) -> bytes:
    if not isinstance(value, bytes) or zlib.crc32(value[4:]).to_bytes(4) != value[:4]:
        raise sqlite3.DatabaseError("a cached value is damaged")
    return value[4:]


class State(NamedTuple):
    epoch: str
    """Differs between two builds of the database, whose rows are numbered differently."""
    generation: int
    """Differs after each write."""


class Source(NamedTuple):
    stamp: str
    """While a source has this stamp, it need not be read again. Empty means that it must."""
    digest: str
    row: int | None


class Entry(NamedTuple):
    path: str
    item: Item
    lengths: tuple[int, ...]
    """The number of words in each of `FIELDS`."""
    order: str
    """Sorts items of the same time: by id, with "turn-9" before "turn-10"."""
    detail: bytes
    """Packed, and not in the item: it is most of an atom, and needed only to rebuild the tables."""

    def whole_item(self) -> Item:
        return replace(
            self.item, detail=zlib.decompress(self.detail).decode(errors="surrogatepass")
        )


def state(db: Connection) -> State:
    return State(*db.execute("SELECT max(epoch), max(generation) FROM state").fetchone())


def sources(db: Connection) -> dict[str, Source]:
    found = db.execute("SELECT path, stamp, digest, row FROM sources")
    return {path.decode(errors="surrogatepass"): Source(*rest) for path, *rest in found}


def set_source(db: Connection, path: str, source: Source) -> None:
    db.execute("REPLACE INTO sources VALUES (?, ?, ?, ?)", (_encoded(path), *source))
    db.execute(_MARK_WRITE)


def remove_source(db: Connection, path: str, source: Source) -> None:
    db.execute("DELETE FROM sources WHERE path = ?", (_encoded(path),))
    db.execute("DELETE FROM keys WHERE row = ?", (source.row,))
    for table in ("items", *FIELDS):
        db.execute(f"DELETE FROM {table} WHERE rowid = ?", (source.row,))
    db.execute(_MARK_WRITE)


def add_item(db: Connection, path: str, item: Item, row: int | None = None) -> int | None:
    texts = [indexable(getattr(item, field)) for field in FIELDS]
    values = [getattr(item, name) for name in _ITEM_FIELDS]
    order = re.sub("[0-9]+", lambda number: number[0].zfill(12), item.id) + f" {path}"
    entry = json.dumps([path, values, [len(text.split()) for text in texts], order]).encode()
    stored = row, sealed(entry), sealed(zlib.compress(_encoded(item.detail), 1))
    row = db.execute("INSERT INTO items VALUES (?, ?, ?)", stored).lastrowid
    keys = [(well_formed(key), row) for key in item.keys]
    db.executemany("INSERT OR IGNORE INTO keys VALUES (?, ?)", keys)
    for field, text in zip(FIELDS, texts, strict=True):
        if text:
            db.execute(f"INSERT INTO {field} (rowid, text) VALUES (?, ?)", (row, text))
    return row


def entries(db: Connection, rows: Iterable[int]) -> dict[int, Entry]:
    query = "SELECT * FROM items WHERE row IN (SELECT value FROM json_each(?))"
    return {row: _entry(*data) for row, *data in db.execute(query, (json.dumps(list(rows)),))}


def holds_all(db: Connection, rows: Collection[int]) -> bool:
    """Whether these, which were once all of the rows, are still there."""
    query = "SELECT count(*) FROM sources WHERE row <= ?"
    return bool(db.execute(query, (max(rows, default=0),)).fetchone()[0] == len(rows))


def rows_with_keys(db: Connection, keys: Iterable[str]) -> set[int]:
    query = "SELECT row FROM keys WHERE key = ?"
    return {row for key in keys for (row,) in db.execute(query, (well_formed(key),))}


def occurrences(db: Connection, field: str, term: str) -> list[int]:
    """The row of each occurrence of a term. One JSON array is far quicker than many results."""
    query = f"SELECT json_group_array(doc) FROM {field}_terms WHERE term = ?"
    rows: list[int] = json.loads(db.execute(query, (term,)).fetchone()[0])
    return rows


def _entry(data: object, detail: object) -> Entry:
    path, (*values, keys), lengths, order = json.loads(unsealed(data))
    values.append(tuple(keys))
    return Entry(path, Item(*values), tuple(lengths), order, unsealed(detail))


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogatepass")
