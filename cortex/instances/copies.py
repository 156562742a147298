"""The installed files as they are now, edits and all."""

import os
import stat
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from cortex.documents.text import decode
from cortex.instances.blocks import read_block
from cortex.instances.files import InstalledFile, as_bytes
from cortex.limits import FILE
from cortex.problems import Unreadable
from cortex.storage import disk
from cortex.storage.repository import Repository
from cortex.storage.tree import Mode, Tree, cannot_read


@dataclass(frozen=True, slots=True)
class Copy:
    data: bytes
    executable: bool | None = None
    """None where the system keeps no modes."""

    def has_content(self, file: InstalledFile) -> bool:
        return file.is_content(self.data)

    def matches(self, file: InstalledFile) -> bool:
        return self.has_content(file) and self.executable in (None, file.executable)


class Copies:
    def __init__(self, whole: Callable[[str], Copy | None]) -> None:
        self.whole = cache(whole)

    @classmethod
    def on_disk(cls, repository: Repository) -> "Copies":
        """Not through the working tree, since people have git ignore what they install."""
        root = repository.folder
        has_modes = os.name != "nt" and not (
            repository.exists and repository.ask("config", "--bool", "core.fileMode") == "false"
        )
        return cls(lambda path: _on_disk(root, path, has_modes))

    @classmethod
    def in_tree(cls, tree: Tree) -> "Copies":
        def whole(path: str) -> Copy | None:
            real = tree.follow(path)
            if real is None or real not in tree.entries:
                return None
            return Copy(tree.read(real), tree.entries[real].mode is Mode.EXECUTABLE)

        return cls(whole)

    def of(self, file: InstalledFile) -> Copy | None:
        """What stands in a file's place. Raises Unreadable."""
        copy = self.whole(file.path)
        if copy is None or file.block is None:
            return copy
        text = read_block(decode(copy.data).text, file.block)
        return None if text is None else Copy(as_bytes(text))

    def differences(self, files: tuple[InstalledFile, ...]) -> tuple[list[str], list[str]]:
        """The paths that differ from their record, and those of them that are missing."""
        changed, missing = {}, {}
        for file in files:
            try:
                copy = self.of(file)
            except Unreadable:
                changed[file.path] = True
                continue
            if copy is None:
                changed[file.path] = missing[file.path] = True
            elif not copy.matches(file):
                changed[file.path] = True
        return list(changed), list(missing)


def _on_disk(root: Path, path: str, has_modes: bool) -> Copy | None:
    place = disk.inside(root, path)
    try:
        mode = place.stat().st_mode
        if not stat.S_ISREG(mode):
            raise cannot_read("it is not a plain file")
        return Copy(FILE.read_file(place), bool(mode & stat.S_IXUSR) if has_modes else None)
    except (FileNotFoundError, NotADirectoryError):
        if place.is_symlink():
            raise cannot_read("it is a symlink that leads nowhere") from None
        return None
    except OSError as fault:
        raise cannot_read(fault.strerror or str(fault)) from None
