"""An index that follows the files of a folder by itself."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from sqlite3 import Connection

from cortex.limits import DOCUMENT
from cortex.search import tables
from cortex.search.index import Changes, Content, Index, digest
from cortex.search.item import Item
from cortex.search.listing import Listing
from cortex.search.snapshot import Snapshot

Read = Callable[[str, bytes], Item | None]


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
