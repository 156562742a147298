"""What Cortex keeps in `.cortex/` to save time, and the reason that it can be trusted.

A cache is tied to the checkout that wrote it and to the code that wrote it. One that arrives with
a clone, is left by another version or is damaged counts as absent.
"""

import contextlib
import functools
import hashlib
import marshal
import os
import re
import site
import sys
import zlib
from pathlib import Path
from typing import Any

from cortex.layout import SETTINGS_PATH, STATE_FOLDER, shipped
from cortex.problems import Refusal
from cortex.secrets import find_secrets
from cortex.storage import disk
from cortex.storage.stamps import file_mark

_FOLDER = f"{STATE_FOLDER}/cache"
_read_ahead: dict[tuple[Path, str], Any] = {}


def checkout_mark(root: Path) -> str:
    """Names this checkout by an inode and its time of change, which no clone or copy can set."""
    return file_mark(root / STATE_FOLDER / ".gitignore")


@functools.cache
def code_mark() -> str:
    """Changes with Python, with Cortex's own files and with the packages installed beside it."""
    marks = [sys.version, *map(file_mark, site.getsitepackages())]
    waiting = [str(Path(__file__).parents[1]), str(shipped("schemas"))]
    while waiting:
        with contextlib.suppress(OSError), os.scandir(waiting.pop()) as entries:
            for entry in entries:
                if entry.name.endswith((".py", ".json")):
                    marks.append(file_mark(entry.path))
                elif not entry.name.startswith("_") and entry.is_dir():
                    waiting.append(entry.path)
    return hashlib.sha256("\n".join(sorted(marks)).encode()).hexdigest()


class CacheFile:
    """One value of plain data: text, bytes, numbers, and tuples, lists, sets and dicts of them."""

    def __init__(self, root: Path, name: str) -> None:
        self.name = name
        self._root = root
        self._path = f"{_FOLDER}/{name}"

    def load(self) -> Any:
        """None if nothing is kept that can be trusted."""
        if (value := _read_ahead.pop((self._root, self.name), None)) is not None:
            return value
        with contextlib.suppress(OSError, Refusal):
            path, seal = disk.inside(self._root, self._path), self._seal()
            if seal and path.is_file():
                # A buffer would have the megabytes copied once more.
                with path.open("rb", buffering=0) as file:
                    if file.read(len(seal)) == seal:
                        checksum, content = file.read(4), file.read()
                        if checksum == _checksum(content):
                            return marshal.loads(content)
        return None

    def save(self, value: Any, paths: str | None = None) -> None:
        """A value with a credential in it is not kept, nor any in a folder without a cortex.yml.

        If all its text has been redacted but these `paths`, with NULs between them, only the
        names in them are searched.
        """
        if not (self._root / SETTINGS_PATH).exists():
            return
        if find_secrets(repr(value)) if paths is None else _names_a_secret(paths):
            self.delete()
            return
        with contextlib.suppress(OSError, Refusal):
            disk.state_folder(self._root)
            path, content = disk.inside(self._root, self._path), marshal.dumps(value)
            path.parent.mkdir(parents=True, exist_ok=True)
            # The checksum finds what a crash has torn, so there is no need to wait for the disk.
            disk.replace_file(path, (self._seal(), _checksum(content), content), durable=False)

    def others(self, pattern: str) -> "list[CacheFile]":
        """The other caches whose names match, the latest first."""
        return [each for each in _matching(self._root, pattern) if each.name != self.name]

    def delete(self) -> None:
        with contextlib.suppress(OSError, Refusal):
            disk.inside(self._root, self._path).unlink()

    def _seal(self) -> bytes:
        mark = checkout_mark(self._root)
        return hashlib.sha256(f"{mark} {code_mark()}".encode()).digest() if mark else b""


@functools.lru_cache(maxsize=1)
def _names_a_secret(paths: str) -> bool:
    """A tree's caches are saved one after another, each with the same paths."""
    names: set[str] = set()
    # A megabyte at a time, since a list of every name in every path would take ten times the room.
    for some in re.finditer(r"(?s).{1,1000000}[^\0]*", paths):
        names.update(some[0].replace("/", "\0").split("\0"))
    return bool(find_secrets("\0".join(names)))


def read_ahead(root: Path, *patterns: str) -> None:
    """While there is time to spare, load the latest cache of each pattern for its next `load`."""
    for pattern in patterns:
        for file in _matching(root, pattern)[:1]:
            _read_ahead[root, file.name] = file.load()


def _matching(root: Path, pattern: str) -> list[CacheFile]:
    with contextlib.suppress(OSError, Refusal):
        paths = disk.inside(root, _FOLDER).glob(pattern)
        latest = sorted(paths, key=lambda path: -path.lstat().st_mtime_ns)
        return [CacheFile(root, path.name) for path in latest]
    return []


def fingerprint(value: Any) -> str:
    """A short name for some plain data."""
    # Later versions of the format tell equal values apart by how they are shared in memory.
    return hashlib.sha256(marshal.dumps(value, 2)).hexdigest()[:32]


def _checksum(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(4)
