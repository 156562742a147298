"""Where a workspace keeps its search indexes, and the ones that this process has open."""

import contextlib
import os
import shutil
import threading
from collections.abc import Callable, Iterable
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

from cortex.layout import SETTINGS_PATH, STATE_FOLDER
from cortex.problems import Refusal
from cortex.search import FolderIndex, Index
from cortex.search.folder_index import Read
from cortex.search.index import digest
from cortex.storage import disk
from cortex.storage.cache import checkout_mark, code_mark
from cortex.workspace.context import Context

T = TypeVar("T", bound=Index)

_lock = threading.Lock()


def folder_index(context: Context, folder: str, read: Read, suffix: str = ".md") -> FolderIndex:
    """The index of a folder's files. `read` gets each path relative to that folder."""
    place = disk.inside(context.root, folder)
    return shared_index(context, folder, lambda file: FolderIndex(place, read, file, suffix))


def shared_index(context: Context, name: str, make: Callable[[Path | None], T]) -> T:
    """One index of this name for the whole process. `make` gets the file to keep it in."""
    with _lock:
        shared = _open(context.root, folder := cache_folder(context))
        if name not in shared:
            shared[name] = make(folder and _index_file(folder, name))
        index: T = shared[name]
        return index


def cache_folder(context: Context) -> Path | None:
    """None outside a workspace, or if it cannot be written.

    No clone or archive can foresee the name, so a database that arrives with one is never opened.
    """
    if not (context.root / SETTINGS_PATH).exists():
        return None
    try:
        state = disk.state_folder(context.root)
        if not (mark := checkout_mark(context.root)):
            return None
        folder = state / f"search-{digest(mark.encode())}"
        if not folder.is_dir():
            folder.mkdir(exist_ok=True)
            for other in set(state.glob(f"search-{'?' * 32}")) - {folder}:
                shutil.rmtree(other, ignore_errors=True)
    except (OSError, Refusal):
        return None
    return folder


def drop_caches_with(context: Context, texts: Iterable[str]) -> None:
    """Deletes each index and cache that has one of the texts. A database keeps deleted rows."""
    wanted = [text.encode(errors="surrogatepass") for text in texts]
    state = disk.inside(context.root, STATE_FOLDER)
    with _lock:
        _open.cache_clear()
        for pattern in ("search-*/*-*.db*", "cache/*", "hook/*"):
            for file in state.glob(pattern):
                with contextlib.suppress(OSError, Refusal):
                    data = disk.inside(state, file.relative_to(state).as_posix()).read_bytes()
                    if any(text in data for text in wanted):
                        file.unlink()


def _index_file(folder: Path, name: str) -> Path:
    """Other code may read a file differently, so each installation has an index of its own."""
    stem = digest(os.fsencode(name))
    file = folder / f"{stem}-{code_mark()[:16]}.db"
    with contextlib.suppress(OSError):
        if not file.exists():
            # The newest stays: an agent's server and a shell may well run two installations.
            for old in sorted(folder.glob(f"{stem}-*.db"), key=os.path.getmtime)[:-1]:
                old.unlink()
    return file


@lru_cache(maxsize=8)
def _open(root: Path, folder: Path | None) -> dict[str, Any]:
    return {}
