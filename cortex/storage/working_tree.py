"""The files on disk that git does not ignore."""

import contextlib
import os
import stat
import time
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property, partial
from itertools import chain
from sys import intern

from cortex.layout import STATE_FOLDER
from cortex.limits import FILE, OPENING_BYTES
from cortex.storage.cache_file import CacheFile, fingerprint
from cortex.storage.git_trees import MODES
from cortex.storage.parallel import in_background, parallel_map
from cortex.storage.repository import Repository
from cortex.storage.stamps import stamp_of
from cortex.storage.tree import Entry, Mode, Stamp, Tree, cannot_read

_WORTH_KEEPING = 200
# Windows takes little more on one command line.
_MOST_CHARACTERS = 20_000

# With no repository there is no git to say what is ignored.
_NEVER_SOURCES = {".git", ".cortex", ".venv", "venv", "node_modules", "__pycache__"}
_MANY = 2000

_Listing = dict[str, tuple[str, int | None, str | None, Stamp | None]]
"""Each `Entry` as plain data."""


def not_ignored(repository: Repository, places: Collection[str]) -> list[str]:
    """The untracked files in these places."""
    if not places:
        return []
    named = places if sum(map(len, places)) < _MOST_CHARACTERS else ()
    return repository.paths("ls-files", "-z", "--others", "--exclude-standard", "--", *named)


def untracked_files(
    repository: Repository, tracked: Collection[str], top: str = ""
) -> tuple[list[str], list[str]]:
    """What else the tracked folders hold; and those of them that are folders no longer.

    Only a folder whose stamp has changed is opened. `top` is the one that `tracked` is confined to.
    """
    cache = (
        repository.cache(f"folders{top and '-'}{top}") if len(tracked) >= _WORTH_KEEPING else None
    )
    key = fingerprint("\0".join(tracked))
    stamps: dict[str, int | None]
    others: dict[str, list[str]]
    kept_for, stamps, others = (cache and cache.load()) or ("", {}, {})
    if kept_for != key:
        stamps, others = dict.fromkeys(sorted(_folders_of(tracked))), {}
    root, now = f"{repository.folder}{os.sep}", time.time_ns()
    replaced, opened = [], []
    for folder, earlier in stamps.items():
        try:
            status = os.lstat(root + folder)
        except OSError:
            others.pop(folder, None)
            stamps[folder] = None
            continue
        if not stat.S_ISDIR(status.st_mode):
            replaced.append(folder)
        elif (stamp := stamp_of(status, now)) is None or stamp != earlier:
            stamps[folder] = stamp
            others.pop(folder, None)
            opened.append(folder)

    def unknown_in(folder: str) -> list[str]:
        try:
            names, start = os.listdir(root + folder), folder and f"{folder}/"
        except OSError:
            return []  # Git cannot look into it either.
        return [p for name in names if (p := start + name) not in tracked and p not in stamps]

    unknown = parallel_map(lambda folders: list(map(unknown_in, folders)), opened, _MANY)
    others |= {folder: paths for folder, paths in zip(opened, unknown, strict=True) if paths}
    if cache and len(opened) > len(stamps) // 100:
        cache.save((key, stamps, others), "\0".join(chain(stamps, *others.values())))
    found = (path for paths in others.values() for path in paths)
    return [path for path in found if path not in (".git", STATE_FOLDER)], replaced


def _folders_of(paths: Collection[str]) -> set[str]:
    folders, level = {""}, {path.rpartition("/")[0] for path in paths}
    while level := level - folders:
        folders |= level
        level = {folder.rpartition("/")[0] for folder in level}
    return folders


class WorkingTree(Tree):
    is_portable = True

    def __init__(self, repository: Repository, top: str = "") -> None:
        """With `top`, it has only that folder of the root, and never looks into the others."""
        self.repository = repository
        self._top = top
        self._root = f"{repository.folder}{os.sep}"

    @contextlib.contextmanager
    def listed_meanwhile(self) -> Iterator[None]:
        """List the files on another core, while the caller imports what it needs to read them."""
        with in_background(self._listed) as wait:
            yield
            self.__dict__["entries"] = _entries(wait())

    @cached_property
    def entries(self) -> Mapping[str, Entry]:
        return _entries(self._listed())

    def _listed(self) -> _Listing:
        if not self.repository.exists:
            return self._on_disk(self._within(self._walked()), {}, os.name != "nt")
        listing = ("ls-files", "-z", "-t", "--stage", "--", self._top or ".")
        rows = (row.partition("\t") for row in self.repository.paths(*listing))
        indexed = {path: about for about, _, path in rows if about[2:8] in MODES}
        find_others = partial(untracked_files, self.repository, indexed, self._top)
        with in_background(find_others, len(indexed) > _MANY) as wait:
            has_modes = self.repository.ask("config", "--bool", "core.fileMode") != "false"
            entries = self._on_disk(indexed, indexed, has_modes)
            places, replaced = wait()
        if former := tuple(f"{folder}/" for folder in replaced):
            # The index can still list files under a folder that has since become a symlink.
            entries = {path: each for path, each in entries.items() if not path.startswith(former)}
        for path in indexed.keys() - entries.keys():
            tag, mode, blob, _ = indexed[path].split()
            # A file that a sparse checkout leaves out has not been deleted.
            if tag == "S":
                entries[path] = (mode, None, blob, blob)
            elif os.path.isdir(self._root + path):
                places.append(path)
        untracked = not_ignored(self.repository, self._within(places + replaced))
        return entries | self._on_disk(self._within(untracked), {}, has_modes)

    def _within(self, paths: Iterable[str]) -> list[str]:
        return [path for path in paths if self._top in ("", path.partition("/")[0])]

    def opening(self, path: str) -> bytes:
        with contextlib.suppress(OSError), open(self._root + path, "rb") as file:
            return file.read(OPENING_BYTES)
        return b""

    def read(self, path: str) -> bytes:
        entry = self.entries[path]
        if entry.blob and (found := self.repository.read_blobs([entry.blob])):
            return found[entry.blob]
        FILE.check(entry.size or 0)
        try:
            if entry.mode is Mode.SYMLINK and os.path.islink(self._root + path):
                return os.fsencode(os.readlink(self._root + path))
            return _read(self._root + path, entry.size or 0)
        except OSError as fault:
            raise cannot_read(fault.strerror or str(fault)) from None

    def blob_ids(self, paths: Iterable[str]) -> dict[str, str | None]:
        ids = super().blob_ids(paths)
        if self.repository.exists:
            unknown = [path for path, blob in ids.items() if blob is None]
            files = [path for path in unknown if not self.is_link(path)]
            ids |= zip(files, self.repository.blob_ids(files), strict=True)
            ids |= {p: self.repository.blob_id(self.read(p)) for p in unknown if self.is_link(p)}
        return ids

    def known_blobs(self) -> Mapping[str, str | None]:
        """A file that is modified, or that git is told not to check, has a row with another tag."""
        options = ("-z", "-v", "--stage", "--modified")
        listing = self.repository.paths("ls-files", *options) if self.repository.exists else ()
        rows = [row.partition("\t") for row in listing]
        doubtful = {path for about, _, path in rows if about[0] != "H"}
        # The tag and the mode come before the blob, and the stage after it.
        return {path: about[9:-2] for about, _, path in rows if path not in doubtful}

    def cache(self, name: str) -> CacheFile | None:
        return self.repository.cache(f"{name}.disk")

    def _walked(self) -> Iterator[str]:
        for folder, folders, files in os.walk(self._root):
            folders[:] = [name for name in folders if name not in _NEVER_SOURCES]
            links = [name for name in folders if os.path.islink(os.path.join(folder, name))]
            if self._top and folder == self._root:
                folders[:] = self._within(folders)
            for name in files + links:
                yield os.path.join(folder, name)[len(self._root) :].replace(os.sep, "/")

    @cached_property
    def _has_no_links(self) -> bool:
        """Git then checks out each symlink as a plain file that holds its target."""
        return self.repository.ask("config", "--bool", "core.symlinks") == "false"

    def _on_disk(
        self, paths: Iterable[str], indexed: Mapping[str, str], has_modes: bool
    ) -> _Listing:
        entries: _Listing = {}
        root, now = self._root, time.time_ns()
        plain, executable, link = Mode.FILE.value, Mode.EXECUTABLE.value, Mode.SYMLINK.value
        for path in map(intern, paths):
            try:
                status = os.lstat(root + path)
            except (FileNotFoundError, NotADirectoryError):
                continue
            except OSError:
                # It may well be there. Reading it will say what is wrong.
                entries[path] = (_indexed_mode(indexed, path), None, None, None)
                continue
            if stat.S_ISREG(bits := status.st_mode):
                mode = executable if bits & stat.S_IXUSR else plain
                if not has_modes:
                    mode = _indexed_mode(indexed, path)
                if indexed.get(path, "").startswith(link, 2) and self._has_no_links:
                    mode = link
                entries[path] = (mode, status.st_size, None, stamp_of(status, now))
            elif stat.S_ISLNK(bits):
                entries[path] = (Mode.SYMLINK.value, None, None, None)
        return entries


def _read(path: str, size: int) -> bytes:
    """In half the system calls that `open` makes, if the size is still right."""
    descriptor = os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0))
    try:
        data = os.read(descriptor, size + 1)
        if len(data) == size:
            return data
        with open(descriptor, "rb", closefd=False) as rest:
            return data + rest.read()
    finally:
        os.close(descriptor)


def _indexed_mode(indexed: Mapping[str, str], path: str) -> str:
    return indexed[path][2:8] if path in indexed else Mode.FILE.value


def _entries(listing: _Listing) -> dict[str, Entry]:
    new = tuple.__new__  # Twice as quick as the class itself, over tens of thousands of files.
    return {p: new(Entry, (MODES[m], size, blob, s)) for p, (m, size, blob, s) in listing.items()}
