"""When a file's status can stand for its content. The agent hook imports this, so it is light."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

# Unlike the modification time, the change time cannot be set back. Windows does not report it.
CHANGE_TIME = "st_mtime_ns" if os.name == "nt" else "st_ctime_ns"
_SECOND = 10**9


def is_settled(changed: int, now: int) -> bool:
    """Two edits within one tick of the file system's clock get the same time."""
    tick = _SECOND // 25 if changed % _SECOND else 2 * _SECOND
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
