"""Writes a folder that Cortex owns, and never clears one that it does not."""

import contextlib
import os
import re
import shutil
from collections.abc import Iterable
from pathlib import Path

from cortex.problems import Refusal
from cortex.storage.repository import Repository

MARKER = ".cortex-site"
_STAGING = ".cortex-building"


def write_folder(folder: Path, files: Iterable[tuple[str, bytes]]) -> None:
    """Replaces what the folder holds, once every file is made. So `check_folder` comes first."""
    folder.mkdir(parents=True, exist_ok=True)
    mark(folder)
    _hide_from_git(folder)
    _remove(staging := folder / _STAGING)
    staging.mkdir()
    try:
        for path, data in files:
            file = staging / path
            try:
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(data)
            except OSError as fault:
                # The user knows the file by the place that it is meant for.
                raise OSError(fault.errno, fault.strerror, str(folder / path)) from None
        # As MkDocs does, this spares dot files: the folder may be a checkout of a pages branch.
        for entry in [entry for entry in folder.iterdir() if not entry.name.startswith(".")]:
            _remove(entry)
        for entry in list(staging.iterdir()):
            entry.replace(folder / entry.name)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _remove(entry: Path) -> None:
    if entry.is_dir() and not entry.is_symlink():
        shutil.rmtree(entry)
    else:
        entry.unlink(missing_ok=True)


def mark(folder: Path) -> None:
    """Says whose the folder is, and tells GitHub Pages to serve it as it is."""
    for name in (MARKER, ".nojekyll"):
        if not os.path.lexists(folder / name):
            (folder / name).touch()


def check_folder(folder: Path, workspace: Path) -> None:
    hint = "Name an empty folder, or one that is not there yet."
    if workspace.is_relative_to(folder.resolve()):
        raise Refusal("path-taken", 409, f"{folder} holds the workspace itself", hint)
    if ".git" in folder.resolve().parts:
        raise Refusal("unsafe-path", 403, f"{folder} is inside git's own folder", hint)
    if folder.exists() and not folder.is_dir():
        raise Refusal("path-taken", 409, f"{folder} is a file", hint)
    if folder.exists() and any(folder.iterdir()) and not (folder / MARKER).is_file():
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
