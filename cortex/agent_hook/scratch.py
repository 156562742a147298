"""What the hook keeps between calls, in `.cortex/hook/`. All of it may be deleted."""

import contextlib
import hashlib
import time
from collections.abc import Callable
from pathlib import Path
from sqlite3 import Connection
from typing import TypeVar

from cortex.layout import STATE_FOLDER
from cortex.problems import Refusal
from cortex.storage import disk
from cortex.storage.cache_file import CacheFile, checkout_mark

T = TypeVar("T")

_FOLDER = f"{STATE_FOLDER}/hook"
_KEPT_SECONDS = 30 * 24 * 3600
_WAIT_SECONDS = 30
_NO_DAMAGE = ("SQLITE_BUSY", "SQLITE_READONLY", "SQLITE_FULL", "SQLITE_IOERR", "SQLITE_CANTOPEN")


def scratch_file(root: Path, kind: str, *key: str) -> Path:
    """The name depends on this checkout, so a file that arrives with a clone is never read."""
    disk.state_folder(root)
    disk.inside(root, _FOLDER).mkdir(exist_ok=True)
    name = hashlib.sha256(ascii((checkout_mark(root), *key)).encode()).hexdigest()[:32]
    return disk.inside(root, f"{_FOLDER}/{kind}-{name}")


def remembered(root: Path, name: str, data: bytes, ask: Callable[[bytes], bool]) -> bool:
    """What a file's content says of one question. Parsing it would double the hook's time."""
    cache = CacheFile(root, name)
    if (kept := cache.load()) is None or kept[0] != data:
        cache.save(kept := (data, ask(data)))
    return bool(kept[1])


def in_turn(file: Path | None, work: "Callable[[Connection], T]", is_durable: bool = True) -> T:
    """One transaction on a database, since calls run side by side. A damaged one starts afresh."""
    import sqlite3

    def attempt() -> T:
        opened = sqlite3.connect(file or ":memory:", timeout=_WAIT_SECONDS, isolation_level=None)
        with contextlib.closing(opened) as database:
            if not is_durable:
                database.execute("PRAGMA synchronous = OFF")
            database.execute("BEGIN IMMEDIATE")
            result = work(database)
            database.execute("COMMIT")
            return result

    try:
        return attempt()
    except (sqlite3.DatabaseError, ValueError, TypeError) as fault:
        if file is None or getattr(fault, "sqlite_errorname", "").startswith(_NO_DAMAGE):
            raise
        file.unlink(missing_ok=True)
        return attempt()


def forget_old(root: Path) -> None:
    with contextlib.suppress(OSError, Refusal):
        for file in disk.inside(root, _FOLDER).iterdir():
            if time.time() - file.lstat().st_mtime > _KEPT_SECONDS:
                file.unlink()


def blob(text: str) -> bytes:
    return text.encode(errors="backslashreplace")
