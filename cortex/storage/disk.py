"""Single-file operations that stay inside the workspace and survive a crash."""

import contextlib
import os
from collections.abc import Iterable
from pathlib import Path, PureWindowsPath

from cortex.layout import STATE_FOLDER
from cortex.problems import Refusal

MAX_NAME_BYTES = 255
CACHE_FOLDER = f"{STATE_FOLDER}/cache"

_TEMPORARY = ".tmp"

Content = bytes | Iterable[bytes]
"""A file's bytes, whole or in parts."""


def inside(root: Path, path: str) -> Path:
    """The place of a relative path, refused if it or a symlink on its way leaves `root`."""
    parts = PureWindowsPath(path).parts
    unsafe = "\0" in path or not parts or bool(PureWindowsPath(path).anchor)
    unsafe = unsafe or any(part == ".." or part.lower().rstrip(". ") == ".git" for part in parts)
    if not unsafe:
        real = Path(os.path.realpath(root / path))
        top = os.path.realpath(root)
        if real.is_relative_to(top) and ".git" not in real.relative_to(top).parts:
            return root / path
    hint = "Use a path inside the workspace, with no symlink that leads out of it."
    raise Refusal("unsafe-path", 403, f'"{path}" leads outside the workspace\'s files', hint)


def state_folder(root: Path) -> Path:
    """`.cortex/`, made if need be. It ignores itself, so no file of the user's has to change."""
    folder = inside(root, STATE_FOLDER)
    folder.mkdir(exist_ok=True)
    ignore = folder / ".gitignore"
    with contextlib.suppress(FileNotFoundError):
        if not ignore.is_symlink() and ignore.read_bytes() in (b"*\n", b"*\r\n"):
            return folder
        # A crash or a full disk has left it empty, and git would take in all the rest.
        ignore.unlink()
    with contextlib.suppress(FileExistsError):
        create_file(ignore, b"*\n", durable=False)
    return folder


def sweep_caches(root: Path) -> None:
    """Delete the parts of caches that killed commands have left. A live one only loses a save."""
    with contextlib.suppress(OSError, Refusal):
        for name in os.listdir(root / CACHE_FOLDER):
            if name.startswith(".") and name.endswith(_TEMPORARY):
                (inside(root, CACHE_FOLDER) / name).unlink()


def create_file(path: Path, data: Content, mode: int = 0o666, *, durable: bool = True) -> None:
    """Create a file that must not exist yet. To be durable is to wait until the disk has it."""
    flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
    descriptor = os.open(path, flags, mode)
    try:
        with open(descriptor, "wb") as file:
            file.writelines([data] if isinstance(data, bytes) else data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
    except OSError as fault:
        path.unlink(missing_ok=True)
        raise OSError(fault.errno, fault.strerror, str(path)) from None


def replace_file(path: Path, data: Content, mode: int = 0o666, *, durable: bool = True) -> None:
    """Write a file so that a reader sees the old content or the new, never a part."""
    temporary = path.with_name(f".{os.urandom(8).hex()}{_TEMPORARY}")
    try:
        create_file(temporary, data, mode, durable=durable)
        os.replace(temporary, path)
    except OSError as fault:
        raise OSError(fault.errno, fault.strerror, str(path)) from None
    finally:
        with contextlib.suppress(OSError):
            temporary.unlink()
    if durable:
        sync_folder(path.parent)


def sync_folder(folder: Path) -> None:
    # Windows cannot open a folder, and does not need this.
    with contextlib.suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
