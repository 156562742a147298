"""The one rule for whether a file has changed: its stamp, which is made of its status alone."""

import contextlib
import os
from collections.abc import Iterator
from operator import attrgetter
from pathlib import Path

_SECOND = 1_000_000_000
# A second write within one tick of the file system's clock would leave the times as they are.
_FINE_TICK, _COARSE_TICK = _SECOND // 20, 3 * _SECOND
# No program can set an inode's time of change. Windows has none, so there we do as git does.
_CHANGE_TIME = "st_mtime_ns" if os.name == "nt" else "st_ctime_ns"

stamp_parts = attrgetter(_CHANGE_TIME, "st_ino", "st_size", "st_mtime_ns")
"""Their hash is the stamp. To compare with a stamp that is kept, it need not be settled."""


def stamp_of(status: os.stat_result, now: int) -> int | None:
    """None if the file is so new that a further edit might not show."""
    changed, _, _, _ = parts = stamp_parts(status)
    age = abs(now - changed)
    return hash(parts) if age > _COARSE_TICK or (age > _FINE_TICK and changed % 10**7) else None


def file_mark(path: str | Path) -> str:
    """A name for this very file as it is now, which no checkout or copy can give another."""
    try:
        status = os.stat(path)
    except OSError:
        return ""
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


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
