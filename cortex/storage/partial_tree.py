"""A few named files and folders on disk, listed without git and without looking at the rest."""

import os
import stat
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path

from cortex.limits import FILE
from cortex.storage.tree import Entry, Mode, Tree, cannot_read


class PartialTree(Tree):
    """Files that git ignores are listed too. A symlink is listed, and never followed."""

    def __init__(self, root: Path, only: Iterable[str]) -> None:
        self._root = f"{root}{os.sep}"
        self._only = tuple(only)

    @cached_property
    def entries(self) -> Mapping[str, Entry]:
        return dict(found for path in self._only for found in self._walk(self._first_link(path)))

    def read(self, path: str) -> bytes:
        try:
            if self.is_link(path):
                return os.fsencode(os.readlink(self._root + path))
            return FILE.read_file(self._root + path)
        except OSError as fault:
            raise cannot_read(fault.strerror or str(fault)) from None

    def _first_link(self, path: str) -> str:
        """The symlink on the way to a path, or else the path."""
        parts = path.split("/")
        above = ("/".join(parts[:count]) for count in range(1, len(parts)))
        return next((folder for folder in above if os.path.islink(self._root + folder)), path)

    def _walk(self, path: str) -> Iterator[tuple[str, Entry]]:
        try:
            status = os.lstat(self._root + path)
            names = os.listdir(self._root + path) if stat.S_ISDIR(status.st_mode) else []
        except (FileNotFoundError, NotADirectoryError):
            return
        except OSError:
            # It may well be there. Reading it will say what is wrong.
            yield path, Entry(Mode.FILE)
            return
        if stat.S_ISLNK(status.st_mode):
            yield path, Entry(Mode.SYMLINK)
        elif stat.S_ISREG(status.st_mode):
            yield path, Entry(Mode.FILE, status.st_size)
        for name in names:
            yield from self._walk(f"{path}/{name}")
