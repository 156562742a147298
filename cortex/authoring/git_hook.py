"""Installs and removes the plain git hook that checks each commit."""

import os
import re
import shlex
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from cortex.context.context import Context
from cortex.layout import SETTINGS_PATH
from cortex.problems import Refusal
from cortex.storage import disk
from cortex.storage.journal import cannot_write

_SCRIPT = """\
#!/bin/sh
# Written by "cortex hooks install". Remove it with "cortex hooks uninstall".
python={python}
{guard}set -- {arguments}
# An editor may commit without the PATH that has Cortex on it.
[ -x "$python" ] && exec "$python" -P -m cortex "$@"
exec cortex "$@"
"""
# The lines that differ between two installations for one workspace.
_INCIDENTAL = re.compile(rb"(?m)^(?:python=.*|\[ -f .* \] \|\| exit 0)\n")


@dataclass(frozen=True, slots=True)
class GitHook:
    path: str
    """Relative to the workspace."""
    action: Literal["installed", "updated", "removed", "unchanged"]


def install(context: Context, dry_run: bool) -> GitHook:
    file, script = _hook_file(context), _script(context)
    present = _own_hook(context, file, f"Add this line to it: cortex {_arguments(context)}")
    if present == script and os.access(file, os.X_OK):
        return GitHook(_shown(context, file), "unchanged")
    if not dry_run:
        try:
            file.parent.mkdir(parents=True, exist_ok=True)
            if present is None:
                disk.create_file(file, script, 0o777)
            else:
                disk.replace_file(file, script, 0o777)
        except OSError as fault:
            raise cannot_write(fault) from None
    return GitHook(_shown(context, file), "installed" if present is None else "updated")


def uninstall(context: Context, dry_run: bool) -> GitHook:
    file = _hook_file(context)
    if _own_hook(context, file, "Take Cortex's line out of it yourself.") is None:
        return GitHook(_shown(context, file), "unchanged")
    if not dry_run:
        try:
            file.unlink()
        except OSError as fault:
            raise cannot_write(fault) from None
    return GitHook(_shown(context, file), "removed")


def _hook_file(context: Context) -> Path:
    return context.repository.hooks_folder() / "pre-commit"


def _own_hook(context: Context, file: Path, hint: str) -> bytes | None:
    """The hook that is there, if any. One that Cortex did not write as it stands is refused."""
    if not os.path.lexists(file):
        return None
    present = file.read_bytes() if file.is_file() and not file.is_symlink() else b""
    if _INCIDENTAL.sub(b"", present) != _INCIDENTAL.sub(b"", _script(context)):
        message = f"{_shown(context, file)} is another hook, so Cortex leaves it alone"
        if b"pre-commit.com" in present:
            hint = "It is pre-commit's: list the hook cortex-validate in .pre-commit-config.yaml."
        raise Refusal("hook-exists", 409, message, hint)
    return present


def _script(context: Context) -> bytes:
    # One folder of hooks serves every branch and worktree, and sometimes every repository.
    settings = shlex.quote(f"./{context.repository.prefix}{SETTINGS_PATH}")
    guard = f"[ -f {settings} ] || exit 0\n" if (context.root / SETTINGS_PATH).exists() else ""
    python = shlex.quote(Path(sys.executable).as_posix())
    return os.fsencode(_SCRIPT.format(python=python, guard=guard, arguments=_arguments(context)))


def _arguments(context: Context) -> str:
    folder = context.repository.prefix.rstrip("/")
    start = ["-C", folder] if folder else []
    return shlex.join([*start, "validate", "--staged", "--since", "HEAD"])


def _shown(context: Context, file: Path) -> str:
    is_near = file.anchor == context.root.anchor
    return Path(os.path.relpath(file, context.root) if is_near else file).as_posix()
