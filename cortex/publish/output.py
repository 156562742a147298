"""Writes the site's folder. It replaces or deletes only files that are as it left them."""

import contextlib
import hashlib
import os
import re
import shutil
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from cortex.limits import FILE
from cortex.problems import Refusal, Unreadable
from cortex.storage import disk
from cortex.storage.repository import Repository

MARKER = ".cortex-site"
"""It lists the files that Cortex wrote, as `sha256sum` would."""
_STAGING = ".cortex-building"
_UNKNOWN = "0" * 64
_Listing = set[tuple[str, str]]


class Kept(NamedTuple):
    edited: Sequence[str] = ()
    """A user's files that stand in the place of pages."""
    unknown: Sequence[str] = ()
    """Pages of a build that kept no list, which may have been edited since."""


def write_folder(folder: Path, files: Iterable[tuple[str, bytes]]) -> Kept:
    """Nothing is replaced until every file is made."""
    folder.mkdir(parents=True, exist_ok=True)
    earlier = _listed(folder)
    mark(folder)
    _hide_from_git(folder)
    staging = disk.inside(folder, _STAGING)
    shutil.rmtree(staging, ignore_errors=True)
    staging.mkdir()
    try:
        made = {path: _stage(staging, path, data) for path, data in files}
        # If this is killed halfway, the next build knows both versions for its own.
        ours = set(made.items()) | (_present(folder, made) if earlier is None else earlier)
        _list(folder, ours)
        for path in {path for path, _ in ours} - made.keys():
            if (path, _digest(folder, path)) in ours:
                _delete(folder, path)
        kept = [path for path in made if not _place(staging, folder, path, ours)]
        if earlier is None:
            tops = {path.partition("/")[0] for path in made}
            held = (file for top in tops for file in (folder / top).rglob("index.*"))
            earlier = {(file.relative_to(folder).as_posix(), _UNKNOWN) for file in held}
        listed = sorted(path for path, digest in earlier if digest == _UNKNOWN and path not in made)
        unknown = [path for path in listed if os.path.lexists(folder / path)]
        _list(folder, chain(made.items(), ((path, _UNKNOWN) for path in unknown)))
    finally:
        shutil.rmtree(staging, ignore_errors=True)
    return Kept(kept, unknown)


def mark(folder: Path, *, forget: bool = False) -> None:
    """Says whose the folder is, and tells GitHub Pages to serve it as it is."""
    if forget:
        (folder / MARKER).unlink(missing_ok=True)
    for name in (MARKER, ".nojekyll"):
        if not os.path.lexists(folder / name):
            (folder / name).touch()


def _stage(staging: Path, path: str, data: bytes) -> str:
    try:
        (staging / path).parent.mkdir(parents=True, exist_ok=True)
        (staging / path).write_bytes(data)
    except OSError as fault:
        # The user knows the file by the place that it is meant for.
        raise OSError(fault.errno, fault.strerror, str(staging.parent / path)) from None
    return _hash(data)


def _place(staging: Path, folder: Path, path: str, ours: _Listing) -> bool:
    try:
        target = disk.inside(folder, path)
        if os.path.lexists(target) and (path, _digest(folder, path)) not in ours:
            return False
        target.parent.mkdir(parents=True, exist_ok=True)
    except (Refusal, FileExistsError, NotADirectoryError):
        return False
    (staging / path).replace(target)
    return True


def _delete(folder: Path, path: str) -> None:
    (folder / path).unlink()
    with contextlib.suppress(OSError):
        for parent in Path(path).parents[:-1]:
            (folder / parent).rmdir()


def _listed(folder: Path) -> _Listing | None:
    """None if the marker lists nothing, as after a build by MkDocs."""
    marker = folder / MARKER
    lines = marker.read_bytes().splitlines() if marker.is_file() else []
    return {(os.fsdecode(line[66:]), os.fsdecode(line[:64])) for line in lines} or None


def _present(folder: Path, paths: Iterable[str]) -> _Listing:
    return {(path, digest) for path in paths if (digest := _digest(folder, path))}


def _list(folder: Path, files: Iterable[tuple[str, str]]) -> None:
    lines = (os.fsencode(f"{digest}  {path}\n") for path, digest in sorted(files))
    disk.replace_file(folder / MARKER, lines)


def _digest(folder: Path, path: str) -> str | None:
    with contextlib.suppress(OSError, Refusal, Unreadable):
        if (folder / path).is_file() and not (file := disk.inside(folder, path)).is_symlink():
            return _hash(FILE.read_file(file))
    return None


def _hash(data: bytes) -> str:
    """A checkout on Windows changes the line ends, which is no edit."""
    return hashlib.sha256(data.replace(b"\r\n", b"\n")).hexdigest()


def check_folder(folder: Path, workspace: Path) -> None:
    hint = "Name an empty folder, or one that is not there yet."
    if workspace.is_relative_to(folder.resolve()):
        raise Refusal("path-taken", 409, f"{folder} holds the workspace itself", hint)
    if ".git" in folder.resolve().parts:
        raise Refusal("unsafe-path", 403, f"{folder} is inside git's own folder", hint)
    if folder.exists() and not folder.is_dir():
        raise Refusal("path-taken", 409, f"{folder} is a file", hint)
    names = {*os.listdir(folder)} - {"CNAME", ".git", ".nojekyll"} if folder.exists() else ()
    if names and not (folder / MARKER).is_file():
        raise Refusal("path-taken", 409, f"{folder} has files that Cortex did not put there", hint)


def _hide_from_git(folder: Path) -> None:
    """In the clone's own list: a `.gitignore` in the folder would be published with it."""
    git = Repository(folder.resolve())
    if not git.exists or not git.prefix:
        return
    if not git.run("ls-files", "--others", "--exclude-standard", "--", MARKER):
        return
    listing = git.folder / (git.ask("rev-parse", "--git-path", "info/exclude") or "")
    pattern = re.sub(r"[\\*?\[]", r"\\\g<0>", git.prefix)
    with contextlib.suppress(OSError):
        listing.parent.mkdir(exist_ok=True)
        with listing.open("ab") as file:
            file.write(os.fsencode(f"\n/{pattern}\n"))
