"""Tells from a file's status alone that it is as it was."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

_SECOND = 1_000_000_000
# A second write within one tick of the file system's clock would leave the times as they are.
_FINE_TICK, _COARSE_TICK = _SECOND // 20, 3 * _SECOND
# Windows gives the time of creation instead, so there an edit can keep all that a stamp is made of.
_HAS_CHANGE_TIME = os.name != "nt"

# Unlike the modification time, the change time cannot be set back. Windows does not report it.
CHANGE_TIME = "st_mtime_ns" if os.name == "nt" else "st_ctime_ns"
_FILE_STATUS_SECOND = 10**9


def stamp_of(status: os.stat_result, now: int) -> int | None:
    """It rests on the inode's time of change, which no program can set. None if that is too new."""
    changed = status.st_ctime_ns
    if _HAS_CHANGE_TIME and now - changed > (_FINE_TICK if changed % 10**7 else _COARSE_TICK):
        return hash((status.st_ino, status.st_size, status.st_mtime_ns, changed))
    return None


def is_settled(changed: int, now: int) -> bool:
    """Two edits within one tick of the file system's clock get the same time."""
    tick = _FILE_STATUS_SECOND // 25 if changed % _FILE_STATUS_SECOND else 2 * _FILE_STATUS_SECOND
    return abs(now - changed) > tick


@contextlib.contextmanager
def opened_folder(folder: Path | bytes) -> Iterator[int | None]:
    """A `dir_fd`, where there are such. With it, the system need not walk each whole path."""
    if os.stat not in os.supports_dir_fd:
        yield None
        return
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def file_mark(path: str | Path) -> str:
    """Changes when the file is written or replaced, and cannot be set by a checkout or a copy."""
    try:
        status = os.stat(path)
    except OSError:
        return ""
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
