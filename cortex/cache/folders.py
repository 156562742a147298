"""Tells which files have changed since they were last seen, at one `stat` a file and little else.

Only a file's own status shows an edit in place, so every one is looked at on each call. What is
kept of a folder is therefore packed, and compared whole.
"""

import contextlib
import os
import stat
import time
from array import array
from collections.abc import Callable, Iterator, Mapping
from itertools import compress, count
from operator import attrgetter, ne
from pathlib import Path
from typing import NamedTuple

from cortex.storage.stamps import CHANGE_TIME, is_settled, opened_folder

_facts = attrgetter(CHANGE_TIME, "st_ino", "st_size")
# No hash is -1, so this mark matches no file.
_UNSURE = -1

_changed_at: Callable[[os.stat_result], int] = attrgetter(CHANGE_TIME)
_TOO_NEW = -1


class Seen(NamedTuple):
    """What one folder held. Names are joined by `/`, which none can have."""

    mark: int = _UNSURE
    folders: bytes = b""
    files: bytes = b""
    marks: bytes = b""
    """One 64-bit number a file."""

    def by_name(self) -> dict[bytes, int]:
        return dict(zip(_split(self.files), array("q", self.marks), strict=True))


class Change(NamedTuple):
    folder: bytes
    seen: Seen | None
    """To keep for the next look. None if the folder has gone."""
    edited: list[str]
    """The paths of its files that are new or may differ."""
    gone: list[str]


def changes(root: Path, watched: Mapping[str, str], last: Mapping[bytes, Seen]) -> Iterator[Change]:
    """`watched` has folders, each with the suffix of the files that count at any depth under it."""
    top, now = os.fsencode(root), dict[bytes, Seen]()
    for name, suffix in watched.items():
        now.update(_look(top, os.fsencode(name), suffix.encode(), last))
    for folder in last.keys() | now.keys():
        if (seen := now.get(folder)) == last.get(folder):
            continue
        old, new = last.get(folder, Seen()).by_name(), seen.by_name() if seen else {}
        names = [name for name, mark in new.items() if old.pop(name, None) != mark]
        new.update((name, _settled_mark(os.path.join(top, folder, name))) for name in names)
        kept = seen and seen._replace(marks=array("q", new.values()).tobytes())
        edited, gone = ([os.fsdecode(folder + b"/" + n) for n in each] for each in (names, old))
        yield Change(folder, kept, edited, gone)


def _look(
    top: bytes, folder: bytes, suffix: bytes, last: Mapping[bytes, Seen]
) -> Iterator[tuple[bytes, Seen]]:
    path, seen = os.path.join(top, folder), last.get(folder, Seen())
    try:
        if (mark := _settled_mark(path)) == _UNSURE or mark != seen.mark:
            seen = _listed(path, suffix, mark)
        marks = _marks(path, _split(seen.files))
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        return
    yield folder, seen._replace(marks=array("q", marks).tobytes())
    for name in _split(seen.folders):
        yield from _look(top, folder + b"/" + name, suffix, last)


def _listed(path: bytes, suffix: bytes, mark: int) -> Seen:
    """Links and hidden names are left out."""
    with os.scandir(path) as found:
        entries = [entry for entry in found if entry.name[:1] != b"."]
    folders = [e.name for e in entries if e.is_dir(follow_symlinks=False)]
    files = [
        e.name for e in entries if e.is_file(follow_symlinks=False) and e.name.endswith(suffix)
    ]
    return Seen(mark, b"/".join(folders), b"/".join(files))


def _marks(path: bytes, names: list[bytes]) -> list[int]:
    with opened_folder(path) as opened, contextlib.suppress(FileNotFoundError):
        if opened is not None:
            return [hash(_facts(os.stat(name, dir_fd=opened))) for name in names]
    return [hash(_status(os.path.join(path, name))) for name in names]


def _settled_mark(path: bytes) -> int:
    changed, *_ = facts = _status(path)
    return hash(facts) if is_settled(changed, time.time_ns()) else _UNSURE


def _status(path: bytes) -> tuple[int, ...]:
    try:
        return _facts(os.stat(path))
    except FileNotFoundError:
        return (0,)


def _split(names: bytes) -> list[bytes]:
    return names.split(b"/") if names else []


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
