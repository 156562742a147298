"""The files on disk that git does not ignore."""

import os
import stat
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property

from cortex.storage.git_trees import MODES
from cortex.storage.repository import Repository
from cortex.storage.tree import Entry, Mode, Tree, cannot_read

# With no repository there is no git to say what is ignored.
_NEVER_SOURCES = {".git", ".cortex", ".venv", "venv", "node_modules", "__pycache__"}


class WorkingTree(Tree):
    def __init__(self, repository: Repository) -> None:
        self.repository = repository
        self._root = f"{repository.folder}{os.sep}"
        self._real_folders = {"": True}

    @cached_property
    def entries(self) -> Mapping[str, Entry]:
        if self.repository.exists:
            listed = self._listed_by_git()
            has_modes = self.repository.ask("config", "--bool", "core.fileMode") != "false"
        else:
            listed, has_modes = self._walked(), os.name != "nt"
        entries = {}
        for path, indexed, is_sparse in listed:
            entry = self._on_disk(path, indexed, has_modes)
            # A file that a sparse checkout leaves out has not been deleted.
            if entry := entry or (indexed if is_sparse else None):
                entries[path] = entry
        return entries

    def read(self, path: str) -> bytes:
        entry = self.entries[path]
        if entry.blob and (found := self.repository.read_blobs([entry.blob])):
            return found[entry.blob]
        try:
            if entry.mode is Mode.SYMLINK and os.path.islink(self._root + path):
                return os.fsencode(os.readlink(self._root + path))
            with open(self._root + path, "rb") as file:
                return file.read()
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

    def _listed_by_git(self) -> Iterator[tuple[str, Entry | None, bool]]:
        listing = self.repository.run(
            "ls-files", "-z", "-t", "--stage", "--others", "--exclude-standard"
        )
        for row in listing.split(b"\0")[:-1]:
            if row.startswith(b"? "):
                yield os.fsdecode(row[2:]), None, False
                continue
            about, _, path = row.partition(b"\t")
            tag, mode, blob, _ = about.split()
            if mode in MODES:
                yield os.fsdecode(path), Entry(MODES[mode], blob=blob.decode()), tag == b"S"

    def _walked(self) -> Iterator[tuple[str, Entry | None, bool]]:
        for folder, folders, files in os.walk(self._root):
            folders[:] = [name for name in folders if name not in _NEVER_SOURCES]
            links = [name for name in folders if os.path.islink(os.path.join(folder, name))]
            for name in files + links:
                path = os.path.join(folder, name)[len(self._root) :]
                yield path.replace(os.sep, "/"), None, False

    def _on_disk(self, path: str, indexed: Entry | None, has_modes: bool) -> Entry | None:
        if not self._is_real_folder(path.rpartition("/")[0]):
            return None
        try:
            status = os.lstat(self._root + path)
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError:
            # It may well be there. Reading it will say what is wrong.
            return Entry(indexed.mode if indexed else Mode.FILE)
        if stat.S_ISLNK(status.st_mode):
            return Entry(Mode.SYMLINK)
        if not stat.S_ISREG(status.st_mode):
            return None
        if not has_modes:
            return Entry(indexed.mode if indexed else Mode.FILE, status.st_size)
        executable = status.st_mode & stat.S_IXUSR
        return Entry(Mode.EXECUTABLE if executable else Mode.FILE, status.st_size)

    def _is_real_folder(self, folder: str) -> bool:
        """The index can still list files under a folder that has since become a symlink."""
        if folder not in self._real_folders:
            above = self._is_real_folder(folder.rpartition("/")[0])
            self._real_folders[folder] = above and not os.path.islink(self._root + folder)
        return self._real_folders[folder]
