"""Places an atom's side files in a folder. None may leave it, whatever the release says."""

import posixpath
from collections.abc import Callable
from functools import cache

from cortex.catalogue.atom import Atom
from cortex.catalogue.hashing import SideFile
from cortex.instances.files import InstalledFile, is_plain_path
from cortex.instances.losses import Loss
from cortex.limits import FILE
from cortex.problems import Refusal
from cortex.storage.tree import MemoryTree, Mode

ReadSideFile = Callable[[Atom, SideFile], bytes]
_MOST_COPIES = 2000


def place_side_files(
    atom: Atom, folder: str, read: ReadSideFile
) -> tuple[list[InstalledFile], list[Loss]]:
    """A symlink is never written: what it leads to is copied."""
    held = {file.path: file for file in atom.source.side_files}
    for path in held:
        if not is_plain_path(path):
            raise _unsafe(atom, f'its side file "{path}" could lead out of its folder')
    links = {path: read(atom, file) for path, file in held.items() if file.mode is Mode.SYMLINK}
    tree = MemoryTree(dict.fromkeys(held, b"") | links, {p: f.mode for p, f in held.items()})
    copies = {path: file for path, file in held.items() if path not in links}
    losses, plain, room = [], set(copies), FILE.size
    size = cache(lambda path: len(read(atom, held[path])))
    for link in links:
        target = tree.follow(link)
        if target is None:
            raise _unsafe(atom, f'its symlink "{link}" leads out of its folder')
        reached = [path for path in (target, *tree.under(target)) if path in plain]
        is_too_many = len(copies) - len(plain) + len(reached) > _MOST_COPIES
        if is_too_many or (room := room - sum(map(size, reached))) < 0:
            most = f"{_MOST_COPIES:,} files or {FILE.size // 2**20} MiB"
            message = f'the symlinks of "{atom.id}" would copy over {most}, which is the limit'
            raise Refusal("limit-exceeded", 413, message, "Its maintainer must use fewer links.")
        for path in reached:
            below = path.removeprefix(target).lstrip("/")
            copies[f"{link}/{below}" if below else link] = held[path]
        fate = f"is written as a copy of {target}" if reached else "leads to no side file: left out"
        losses.append(Loss(atom.id, f"files/{link}", f"the symlink {link} {fate}"))
    files = [
        InstalledFile(
            path=posixpath.join(folder, path),
            block=None,
            atom=atom.id,
            hash=f"sha256:{file.sha256}",
            executable=file.mode is Mode.EXECUTABLE,
            side_file=file.path,
        )
        for path, file in sorted(copies.items())
    ]
    return files, losses


def _unsafe(atom: Atom, cause: str) -> Refusal:
    hint = "Its maintainer must put a plain file there, and release it again."
    return Refusal("unsafe-path", 403, f'"{atom.id}" is refused: {cause}', hint)
