"""Tells which files of a folder have changed, from their status alone."""

import contextlib
import os
import stat
import time
from collections.abc import Callable, Iterator
from operator import attrgetter
from pathlib import Path

# Unlike the modification time, the change time cannot be set back. Windows does not report it.
_changed_at: Callable[[os.stat_result], int] = attrgetter(
    "st_mtime_ns" if os.name == "nt" else "st_ctime_ns"
)
_SECOND = 10**9


class Listing:
    """The regular files under a folder at one moment. Links and hidden names are left out."""

    def __init__(self, folder: Path, suffix: str) -> None:
        self.stamps: dict[str, str] = {}
        """By relative path. Empty for a file so new that a further edit might not show."""
        self._folder = folder
        self._suffix = suffix
        self._started = time.time_ns()
        self._is_settled = True
        self._names: list[bytes] = []
        self._times: list[int] = []
        try:
            with _opened(folder) as opened:
                self._add(".", opened)
        except (FileNotFoundError, NotADirectoryError):
            self._is_settled = False

    def is_current(self) -> bool:
        """A new or removed file changes its folder, so nothing has to be listed again."""
        if not self._is_settled:
            return False
        try:
            with _opened(self._folder) as opened:
                statuses = (os.lstat(name, dir_fd=opened) for name in self._names)
                return list(map(_changed_at, statuses)) == self._times
        except OSError:
            return False

    def _add(self, path: str, opened: int | None) -> None:
        name = os.fsencode(self._folder / path if opened is None else path)
        status = os.lstat(name, dir_fd=opened)
        is_folder = stat.S_ISDIR(status.st_mode)
        if not is_folder and not (stat.S_ISREG(status.st_mode) and path.endswith(self._suffix)):
            return
        changed = _changed_at(status)
        # Two edits within one tick of the file system's clock get the same time.
        tick = _SECOND // 25 if changed % _SECOND else 2 * _SECOND
        is_settled = abs(self._started - changed) > tick
        self._is_settled &= is_settled
        self._names.append(name)
        self._times.append(changed)
        if not is_folder:
            stamp = f"{changed} {status.st_mtime_ns} {status.st_size} {status.st_ino}"
            self.stamps[path] = stamp if is_settled else ""
            return
        prefix = "" if path == "." else f"{path}/"
        for child in os.listdir(self._folder / path):
            if child[0] != ".":
                try:
                    self._add(prefix + child, opened)
                except (FileNotFoundError, NotADirectoryError, PermissionError):
                    self._is_settled = False


@contextlib.contextmanager
def _opened(folder: Path) -> Iterator[int | None]:
    """Through an open folder, the system need not walk the whole path for each file."""
    if os.stat not in os.supports_dir_fd:
        yield None
        return
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
