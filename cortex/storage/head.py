"""Tells whether HEAD has moved, without the cost of starting git.

The hook asks before every tool call. Reading two small files spares it `subprocess` and a process.
"""

import os
from pathlib import Path

from cortex.storage.stamps import file_mark

_MAX_LINKS = 5


def head_mark(folder: Path) -> list[str] | None:
    """Something that changes whenever HEAD comes to name another commit. None outside git."""
    own = _git_folder(folder)
    if own is None:
        return None
    return _mark(own, Path(os.getenv("GIT_COMMON_DIR") or own / _text(own / "commondir")))


def is_at(git_folder: Path, commit: str) -> bool:
    """Whether git's own files plainly say that HEAD is this commit. If not, it still may be."""
    return _mark(git_folder, git_folder)[-1] == commit


def _mark(own: Path, shared: Path) -> list[str]:
    mark = [str(own), _text(own / "HEAD")]
    while mark[-1].startswith("ref:") and len(mark) < _MAX_LINKS + 2:
        name = mark[-1].removeprefix("ref:").strip()
        mark.append(_text(own / name) or _text(shared / name))
    if not mark[-1]:
        # The branch has no file of its own: it is packed, in a reftable, or yet to be born.
        mark += [_text(place / "reftable/tables.list") for place in (own, shared)]
        mark.append(file_mark(shared / "packed-refs"))
    return mark


def _git_folder(folder: Path) -> Path | None:
    if named := os.getenv("GIT_DIR"):
        return Path(named).absolute()
    for top in (folder, *folder.parents):
        if (top / ".git").is_dir():
            return top / ".git"
        if link := _text(top / ".git"):
            return top / link.removeprefix("gitdir:").strip()
    return None


def _text(path: Path) -> str:
    try:
        return os.fsdecode(path.read_bytes()).strip()
    except (OSError, ValueError):
        return ""
