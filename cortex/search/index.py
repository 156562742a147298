"""Keeps a database in step with a folder or with any set of sources, whoever else uses it."""

import hashlib
import os
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from sqlite3 import Connection, DatabaseError
from typing import NamedTuple

from cortex.cache.folders import Listing
from cortex.limits import DOCUMENT
from cortex.search import tables
from cortex.search.item import Item
from cortex.search.snapshot import Snapshot
from cortex.search.tables import Database, Source, State

Stamps = Mapping[str, str]

# What is read ahead is held in memory until it is written.
_MOST_READ_AHEAD = 5000

Read = Callable[[str, bytes], Item | None]


class Content(NamedTuple):
    digest: str
    item: Callable[[], Item | None]
    """Called only if the index does not hold this digest already."""


class Changes(NamedTuple):
    """While the database is in this state, no other source can be out of date."""

    since: State | None
    paths: Sequence[str]


Load = Callable[[str], Content]


class Index:
    """An index of items that the caller makes."""

    def __init__(self, database: Path | None = None) -> None:
        """Whoever can write the file decides what is found, so it must be this machine's own."""
        self._database = Database(database, tables.SCHEMA)
        self._lock = threading.Lock()
        self._state: State | None = None
        self._sources: dict[str, Source] = {}
        self._snapshot: Snapshot | None = None

    def following(self, stamps: Stamps, item: Callable[[str], Item]) -> Snapshot:
        """Hold an item for each of these names, and no others. Only a new stamp has one made."""

        def load(path: str) -> Content:
            return Content(stamps[path], lambda: item(path))

        with self._lock:
            return self._database.run(lambda db: self._snapshot_of(db, stamps, load))

    def _follow(
        self, db: Connection, stamps: Stamps, load: Load, changes: Changes | None = None
    ) -> None:
        """Bring the rows up to date. A transaction stays open, so they can be read as they are."""
        db.execute("BEGIN")
        if not (stale := self._stale(db, stamps, changes)):
            return
        db.commit()
        # Reading is the slow part, so it is done before the other processes are locked out.
        ahead = [path for path in stale if path in stamps][:_MOST_READ_AHEAD]
        contents = {path: self._read_ahead(path, load(path)) for path in ahead}
        db.execute("BEGIN IMMEDIATE")
        if tables.state(db) != self._state:
            stale = self._stale(db, stamps)
        self._state = None
        for path in stale:
            if path in stamps:
                self._put(db, path, stamps[path], contents.get(path) or load(path))
            elif self._is_gone(path):
                tables.remove_source(db, path, self._sources.pop(path))
        self._state = tables.state(db)

    def _is_gone(self, path: str) -> bool:
        return True

    def _read_ahead(self, path: str, content: Content) -> Content:
        if path in self._sources and self._sources[path].digest == content.digest:
            return content
        item = content.item()
        return Content(content.digest, lambda: item)

    def _put(self, db: Connection, path: str, stamp: str, content: Content) -> None:
        old = self._sources.get(path)
        if old and old.digest == content.digest:
            row = old.row
        else:
            if old:
                tables.remove_source(db, path, old)
            row = tables.add_item(db, path, item) if (item := content.item()) else None
        self._sources[path] = Source(stamp, content.digest, row)
        if self._sources[path] != old:
            tables.set_source(db, path, self._sources[path])

    def _stale(self, db: Connection, stamps: Stamps, changes: Changes | None = None) -> list[str]:
        if (state := tables.state(db)) != self._state:
            self._sources, self._state = tables.sources(db), state
        if changes and changes.since == state:
            return sorted(changes.paths)
        known = self._sources
        changed = [p for p, s in stamps.items() if not s or p not in known or known[p].stamp != s]
        return [*sorted(changed), *(known.keys() - stamps.keys())]

    def _snapshot_of(
        self, db: Connection, stamps: Stamps, load: Load, changes: Changes | None = None
    ) -> Snapshot:
        self._follow(db, stamps, load, changes)
        state, last = tables.state(db), self._snapshot
        is_same_build = last and last.state.epoch == state.epoch
        known = last.entries if last and is_same_build else {}
        rows = {source.row for source in self._sources.values() if source.row}
        added = tables.entries(db, new := rows.difference(known))
        has_only_grown = is_same_build and len(known) + len(new) == len(rows)
        if last and has_only_grown and not new:
            return last
        entries = {**known} if has_only_grown else {r: known[r] for r in rows & known.keys()}
        entries |= added
        if len(entries) != len(rows):
            raise DatabaseError("an item is missing")
        self._snapshot = Snapshot(
            entries, self._database, state, last, added if has_only_grown else None
        )
        return self._snapshot


def digest(data: bytes) -> str:
    return hashlib.blake2b(data, digest_size=16).hexdigest()


class FolderIndex(Index):
    def __init__(
        self, folder: Path, read: Read, database: Path | None = None, suffix: str = ".md"
    ) -> None:
        """`read` gets a file's path, relative to the folder, and its bytes.

        What it gives is cached, so it may depend on nothing else. The folder need not exist.
        """
        super().__init__(database)
        self._folder = folder
        self._read = read
        self._suffix = suffix
        self._checked: tuple[Listing, tables.State | None, Snapshot] | None = None

    def current(self) -> Snapshot:
        """The items as the files are now. It is the same object for as long as they stay so."""
        with self._lock:
            checked, self._checked = self._checked, None
            if checked and (paths := checked[0].refresh()) is not None:
                listing, state, snapshot = checked
                if not paths and self._database.run(tables.state) == state:
                    self._checked = checked
                    return snapshot
                changes = Changes(state, paths)
            else:
                listing, changes = Listing(self._folder, self._suffix), None
            snapshot = self._database.run(
                lambda db: self._snapshot_of(db, listing.stamps, self._load, changes)
            )
            # A file that only another process has listed could go again without this one seeing.
            is_exact = len(self._sources) == len(listing.stamps)
            self._checked = listing, self._state if is_exact else None, snapshot
            return snapshot

    def with_keys(self, keys: Iterable[str]) -> dict[str, Item]:
        """The current items that have any of these keys, by path. No other item is loaded."""
        wanted = list(keys)

        def look_up(db: Connection) -> dict[str, Item]:
            self._follow(db, stamps, self._load)
            entries = tables.entries(db, tables.rows_with_keys(db, wanted))
            return dict(sorted((entry.path, entry.item) for entry in entries.values()))

        with self._lock:
            stamps = Listing(self._folder, self._suffix).stamps
            return self._database.run(look_up)

    def _is_gone(self, path: str) -> bool:
        """Another process may have indexed a file that is newer than this one's listing."""
        file = os.path.join(os.path.realpath(self._folder), os.path.normpath(path))
        try:
            # The listing, unlike the file system, always tells one letter case from another.
            return (
                not os.path.isfile(file)
                or os.path.realpath(file) != file
                or os.path.basename(file) not in os.listdir(os.path.dirname(file))
            )
        except OSError:
            return True

    def _load(self, path: str) -> Content:
        try:
            data = DOCUMENT.read_start(self._folder / path)
        except (FileNotFoundError, NotADirectoryError, IsADirectoryError, PermissionError):
            # Whatever brings it back or makes it readable will change its stamp.
            return Content("", lambda: None)
        return Content(digest(data), lambda: self._read(path, data))
