"""Tells which files have changed since they were last seen, at one `stat` a file and little else.

Only a file's own status shows an edit in place, so every one is looked at on each call. What is
kept of a folder is therefore packed, and compared whole.
"""

import contextlib
import os
import time
from array import array
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from cortex.storage.stamps import opened_folder, stamp_of, stamp_parts

# No hash is -1, so this mark matches no file.
_UNSURE = -1


class Seen(NamedTuple):
    """What one folder held. Names are joined by `/`, which none can have."""

    mark: int = _UNSURE
    folders: bytes = b""
    files: bytes = b""
    marks: bytes = b""
    """One 64-bit number a file."""

    @property
    def has_new_files(self) -> bool:
        return _UNSURE.to_bytes(8, signed=True) in self.marks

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
        if (seen := now.get(folder)) == last.get(folder) and not (seen and seen.has_new_files):
            continue
        old, new = last.get(folder, Seen()).by_name(), seen.by_name() if seen else {}
        names = [n for n, mark in new.items() if old.pop(n, None) != mark or mark == _UNSURE]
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
            return [hash(stamp_parts(os.stat(name, dir_fd=opened))) for name in names]
    return [_settled_mark(os.path.join(path, name)) for name in names]


def _settled_mark(path: bytes) -> int:
    with contextlib.suppress(FileNotFoundError):
        if (stamp := stamp_of(os.stat(path), time.time_ns())) is not None:
            return stamp
    return _UNSURE


def _split(names: bytes) -> list[bytes]:
    return names.split(b"/") if names else []


class Listing:
    """The stamps of the files under one folder, for a process that asks many times."""

    def __init__(self, folder: Path, suffix: str) -> None:
        self.stamps: dict[str, str] = {}
        """By relative path. Empty for a file so new that a further edit might not show."""
        self._root, self._watched = folder.parent, {folder.name: suffix}
        self._start = len(folder.name) + 1
        self._seen: dict[bytes, Seen] = {}
        self.refresh()

    def refresh(self) -> list[str] | None:
        """Catch up, and give the files that are new or may have changed. None if one has gone."""
        edited, has_lost_any = [], False
        for folder, seen, paths, gone in list(changes(self._root, self._watched, self._seen)):
            self._seen[folder] = seen or Seen()
            marks = self._seen[folder].by_name()
            for path in paths:
                mark = marks[os.fsencode(path.rpartition("/")[2])]
                edited.append(name := path[self._start :])
                self.stamps[name] = "" if mark == _UNSURE else str(mark)
            for path in gone:
                del self.stamps[path[self._start :]]
                has_lost_any = True
        return None if has_lost_any else edited
