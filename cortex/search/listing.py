"""Tells which files of a folder have changed, from their status alone."""

import os
import stat
import time
from collections.abc import Callable
from itertools import compress, count
from operator import attrgetter, ne
from pathlib import Path

from cortex.search.file_status import CHANGE_TIME, is_settled, opened_folder

_changed_at: Callable[[os.stat_result], int] = attrgetter(CHANGE_TIME)
_TOO_NEW = -1


class Listing:
    """The regular files under a folder. Links and hidden names are left out."""

    def __init__(self, folder: Path, suffix: str) -> None:
        self.stamps: dict[str, str] = {}
        """By relative path. Empty for a file so new that a further edit might not show."""
        self._folder = folder
        self._suffix = suffix
        self._started = time.time_ns()
        self._is_whole = True
        self._paths: list[str] = []
        self._names: list[bytes] = []
        self._times: list[int] = []
        self._children: dict[str, set[str]] = {}
        try:
            with opened_folder(folder) as opened:
                self._add(".", opened)
        except (FileNotFoundError, NotADirectoryError):
            self._is_whole = False

    def refresh(self) -> list[str] | None:
        """Catch up, and give the files that are new or may have changed.

        A new file changes its folder, so only such a folder is listed again. If a file has gone,
        the answer is None, and this listing is of no further use.
        """
        if not self._is_whole:
            return None
        self._started, known = time.time_ns(), len(self._names)
        try:
            with opened_folder(self._folder) as opened:
                times = map(_changed_at, (os.lstat(name, dir_fd=opened) for name in self._names))
                changed = list(compress(count(), map(ne, times, self._times)))
                if not all(self._update(place, opened) for place in changed):
                    return None
        except OSError:
            return None
        paths = [self._paths[place] for place in changed] + self._paths[known:]
        return [path for path in paths if path in self.stamps]

    def _add(self, path: str, opened: int | None) -> bool:
        name = os.fsencode(self._folder / path if opened is None else path)
        status = os.lstat(name, dir_fd=opened)
        is_folder = stat.S_ISDIR(status.st_mode)
        if not is_folder and not (stat.S_ISREG(status.st_mode) and path.endswith(self._suffix)):
            return False
        self._paths.append(path)
        self._names.append(name)
        self._times.append(self._note(path, status))
        if is_folder:
            self._children[path] = set()
            self._list(path, opened)
        return True

    def _update(self, place: int, opened: int | None) -> bool:
        path, status = self._paths[place], os.lstat(self._names[place], dir_fd=opened)
        is_folder = path in self._children
        if not (stat.S_ISDIR if is_folder else stat.S_ISREG)(status.st_mode):
            return False
        self._times[place] = self._note(path, status)
        return not is_folder or self._list(path, opened)

    def _list(self, path: str, opened: int | None) -> bool:
        """Add a folder's new children. False if it has lost any."""
        known, prefix = self._children[path], "" if path == "." else f"{path}/"
        children = os.listdir(self._folder / path)
        new = set(children) - known
        lost_none = len(children) - len(new) == len(known)
        for child in new:
            try:
                if child[0] != "." and self._add(prefix + child, opened):
                    known.add(child)
            except (FileNotFoundError, NotADirectoryError, PermissionError):
                self._is_whole = False
        return lost_none

    def _note(self, path: str, status: os.stat_result) -> int:
        """Stamp a file, and give the time that vouches for it or for a folder."""
        changed = _changed_at(status)
        is_sure = is_settled(changed, self._started)
        if stat.S_ISREG(status.st_mode):
            stamp = f"{changed} {status.st_mtime_ns} {status.st_size} {status.st_ino}"
            self.stamps[path] = stamp if is_sure else ""
        return changed if is_sure else _TOO_NEW
