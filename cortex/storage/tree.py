"""The one interface that everything reads files through."""

import os
import posixpath
import re
import stat
from abc import ABC, abstractmethod
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import StrEnum
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from cortex.limits import FILE, OPENING_BYTES, Limit
from cortex.problems import Unreadable

if TYPE_CHECKING:
    from cortex.storage.cache_file import CacheFile


Stamp = str | int
_MAX_LINKS = 8
_READ_AHEAD = 500_000

_POINTER = re.compile(
    rb"version https://git-lfs\.github\.com/spec/v1\r?\n(?:ext-.*\n)*"
    rb"oid sha256:([0-9a-f]{64})\r?\nsize [0-9]+\r?\n?"
)


class Mode(StrEnum):
    """What kind of file this is, as git writes it."""

    FILE = "100644"
    EXECUTABLE = "100755"
    SYMLINK = "120000"


class Entry(NamedTuple):
    mode: Mode
    size: int | None = None
    """Known without reading the file, in some trees."""
    blob: str | None = None
    """The git blob that has this content, in the trees that git holds."""
    stamp: Stamp | None = None


class Tree(ABC):
    """The files of a workspace at one moment. Paths are relative to it, with `/`.

    Listings intern them, and caches keep that, so all trees and caches share one copy of each.
    """

    is_portable = False
    """Whether another process can be given it, and read its files for itself."""

    @property
    @abstractmethod
    def entries(self) -> Mapping[str, Entry]: ...

    @abstractmethod
    def read(self, path: str) -> bytes:
        """A listed file's bytes, or a symlink's target. Raises Unreadable."""

    def prefetch(self, paths: Iterable[str]) -> None:  # noqa: B027
        """Announce many reads, so that a tree can make them in one go."""

    def opening(self, path: str) -> bytes:
        """The start of a file that is too large to be read whole."""
        return self.read(path)[:OPENING_BYTES]

    def read_each(self, paths: Sequence[str], limit: Limit = FILE) -> Iterator[bytes | Unreadable]:
        """Many files in turn, of which only a few are in memory at once.

        It reads ahead, since work runs slower when system calls keep breaking it up.
        """
        batch: list[bytes | Unreadable] = []
        size = 0
        for path in paths:
            try:
                if (self.entries[path].size or 0) > limit.size:
                    raise limit.exceeded(self.opening(path))
                batch.append(data := self.read(path))
                size += len(data)
            except Unreadable as fault:
                batch.append(fault)
            if size > _READ_AHEAD:
                yield from batch
                batch, size = [], 0
        yield from batch

    def stamp(self, path: str) -> Stamp | None:
        """Equal stamps mean equal content. None if the tree cannot vouch without a read."""
        return self.entries[path].stamp

    def cache(self, name: str) -> "CacheFile | None":
        """Where to keep what is learnt of this tree. Only a user's own workspace has a place."""
        return None

    def blob_ids(self, paths: Iterable[str]) -> dict[str, str | None]:
        return {path: self.entries[path].blob for path in paths}

    def known_blobs(self) -> Mapping[str, str | None]:
        """The blobs that git can name without reading a file."""
        return {path: entry.blob for path, entry in self.entries.items()}

    def get(self, path: str) -> bytes | None:
        return self.read(path) if path in self.entries else None

    @cached_property
    def paths(self) -> list[str]:
        return sorted(self.entries)

    def under(self, folder: str) -> list[str]:
        """The files in a folder, at any depth. The empty name is the whole tree."""
        if not folder:
            return self.paths
        # "0" is the character after "/".
        start, end = (bisect_left(self.paths, folder + mark) for mark in "/0")
        return self.paths[start:end]

    @cached_property
    def joined_paths(self) -> str:
        """Every path, each with a NUL after it. One search of this is quicker than one of each."""
        return "\0".join([*self.paths, ""])

    def named(self, name: str) -> Sequence[str]:
        """The files of this name below the top."""
        return _named(self.joined_paths, name)

    @cached_property
    def unusual(self) -> list[str]:
        """The executable files and the symlinks."""
        usual = Mode.FILE
        return sorted([path for path, entry in self.entries.items() if entry[0] is not usual])

    @cached_property
    def links(self) -> frozenset[str]:
        return frozenset(path for path in self.unusual if self.entries[path].mode is Mode.SYMLINK)

    @cached_property
    def _link_starts(self) -> list[str]:
        return sorted(f"{link}/" for link in self.links)

    def follow(self, path: str) -> str | None:
        """Where a path leads once symlinks are followed, or None if that is out of the tree."""
        if path in self.entries and path not in self.links:
            return path
        for _ in range(_MAX_LINKS):
            path = posixpath.normpath(path)
            if path == ".." or path.startswith(("/", "../")):
                return None
            # No file is under a link, so the one that the path goes through sorts just before it.
            after = bisect_right(self._link_starts, f"{path}/")
            if not (after and f"{path}/".startswith(self._link_starts[after - 1])):
                return "" if path == "." else path
            link = self._link_starts[after - 1][:-1]
            target = self.read(link).decode(errors="replace")
            path = posixpath.join(posixpath.dirname(link), target) + path[len(link) :]
        return None

    def is_link(self, path: str) -> bool:
        return path in self.links

    def exists(self, path: str) -> bool:
        """Whether the path leads to a file or a folder."""
        target = self.follow(path)
        if target is None or target in self.entries:
            return target is not None
        first = bisect_left(self.paths, prefix := f"{target}/" if target else "")
        return first < len(self.paths) and self.paths[first].startswith(prefix)


@lru_cache(maxsize=32)
def _named(joined_paths: str, name: str) -> Sequence[str]:
    """Two trees that are compared often have the same paths."""
    *starts, _ = joined_paths.split(f"/{name}\0")
    return tuple(f"{start[start.rfind(chr(0)) + 1 :]}/{name}" for start in starts)


class MemoryTree(Tree):
    """Files that are on no disk, as in a state that is only being considered."""

    def __init__(self, files: Mapping[str, bytes], modes: Mapping[str, Mode] | None = None) -> None:
        self._files = files
        self._entries = {
            path: Entry((modes or {}).get(path, Mode.FILE), len(data))
            for path, data in files.items()
        }

    @property
    def entries(self) -> Mapping[str, Entry]:
        return self._entries

    def read(self, path: str) -> bytes:
        return self._files[path]


class AmendedTree(Tree):
    """Another tree, as it would be with new content in some of its files."""

    def __init__(self, tree: Tree, contents: Mapping[str, bytes]) -> None:
        self._tree = tree
        self._contents = contents

    @cached_property
    def entries(self) -> Mapping[str, Entry]:
        entries = self._tree.entries
        amended = {p: Entry(entries[p].mode, len(data)) for p, data in self._contents.items()}
        return {**entries, **amended}

    def read(self, path: str) -> bytes:
        return self._contents[path] if path in self._contents else self._tree.read(path)

    def cache(self, name: str) -> "CacheFile | None":
        return self._tree.cache(name)

    def blob_ids(self, paths: Iterable[str]) -> dict[str, str | None]:
        paths = list(paths)
        return dict.fromkeys(paths) | self._tree.blob_ids(
            p for p in paths if p not in self._contents
        )


class Subtree(Tree):
    """One folder of a tree, as a tree of its own."""

    def __init__(self, whole: Tree, folder: str) -> None:
        self._whole = whole
        self._prefix = f"{folder}/"

    @cached_property
    def entries(self) -> Mapping[str, Entry]:
        paths = self._whole.under(self._prefix[:-1])
        return {path.removeprefix(self._prefix): self._whole.entries[path] for path in paths}

    def prefetch(self, paths: Iterable[str]) -> None:
        self._whole.prefetch(self._prefix + path for path in paths)

    def read(self, path: str) -> bytes:
        return self._whole.read(self._prefix + path)

    def read_each(self, paths: Sequence[str], limit: Limit = FILE) -> Iterator[bytes | Unreadable]:
        return self._whole.read_each([self._prefix + path for path in paths], limit)


class SelectedTree(Tree):
    """Some of a tree's files, and those that their symlinks lead to."""

    def __init__(self, whole: Tree, paths: Iterable[str]) -> None:
        self._whole = whole
        both = (each for path in paths for each in (path, whole.follow(path)))
        self._entries = {p: whole.entries[p] for p in both if p and p in whole.entries}

    @property
    def entries(self) -> Mapping[str, Entry]:
        return self._entries

    def read(self, path: str) -> bytes:
        return self._whole.read(path)

    def read_each(self, paths: Sequence[str], limit: Limit = FILE) -> Iterator[bytes | Unreadable]:
        return self._whole.read_each(paths, limit)


class MountedTree(Tree):
    """A tree as one folder of a larger one, which has nothing else."""

    def __init__(self, inner: Tree, folder: str) -> None:
        self._inner = inner
        self._start = len(folder) + 1
        self._entries = {f"{folder}/{path}": entry for path, entry in inner.entries.items()}

    @property
    def entries(self) -> Mapping[str, Entry]:
        return self._entries

    def prefetch(self, paths: Iterable[str]) -> None:
        self._inner.prefetch(path[self._start :] for path in paths)

    def read(self, path: str) -> bytes:
        return self._inner.read(path[self._start :])

    def read_each(self, paths: Sequence[str], limit: Limit = FILE) -> Iterator[bytes | Unreadable]:
        return self._inner.read_each([path[self._start :] for path in paths], limit)


def cannot_read(cause: str) -> Unreadable:
    hint = "Check that the file is there and that you may read it."
    return Unreadable("unreadable-file", f"the file cannot be read: {cause}", 1, hint)


def pointed_digest(data: bytes) -> str | None:
    """The SHA-256 of the content, if these bytes are only a pointer to it."""
    found = _POINTER.fullmatch(data) if len(data) < 1024 else None
    return found[1].decode() if found else None


class PartialTree(Tree):
    """Files that git ignores are listed too. A symlink is listed, and never followed."""

    def __init__(self, root: Path, only: Iterable[str]) -> None:
        self._root = f"{root}{os.sep}"
        self._only = tuple(only)

    @cached_property
    def entries(self) -> Mapping[str, Entry]:
        return dict(found for path in self._only for found in self._walk(self._first_link(path)))

    def read(self, path: str) -> bytes:
        try:
            if self.is_link(path):
                return os.fsencode(os.readlink(self._root + path))
            return FILE.read_file(self._root + path)
        except OSError as fault:
            raise cannot_read(fault.strerror or str(fault)) from None

    def _first_link(self, path: str) -> str:
        """The symlink on the way to a path, or else the path."""
        parts = path.split("/")
        above = ("/".join(parts[:count]) for count in range(1, len(parts)))
        return next((folder for folder in above if os.path.islink(self._root + folder)), path)

    def _walk(self, path: str) -> Iterator[tuple[str, Entry]]:
        try:
            status = os.lstat(self._root + path)
            names = os.listdir(self._root + path) if stat.S_ISDIR(status.st_mode) else []
        except (FileNotFoundError, NotADirectoryError):
            return
        except OSError:
            # It may well be there. Reading it will say what is wrong.
            yield path, Entry(Mode.FILE)
            return
        if stat.S_ISLNK(status.st_mode):
            yield path, Entry(Mode.SYMLINK)
        elif stat.S_ISREG(status.st_mode):
            yield path, Entry(Mode.FILE, status.st_size)
        for name in names:
            yield from self._walk(f"{path}/{name}")
