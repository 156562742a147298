"""Finds the files that git neither tracks nor ignores, without having it open every folder."""

import contextlib
import os
import stat
import time
from collections.abc import Collection

from cortex.layout import STATE_FOLDER
from cortex.storage.cache import fingerprint
from cortex.storage.repository import Repository
from cortex.storage.stamps import stamp_of

_WORTH_KEEPING = 200
# Windows takes little more on one command line.
_MOST_CHARACTERS = 20_000


def not_ignored(repository: Repository, places: Collection[str]) -> list[str]:
    """The untracked files in these places."""
    if not places:
        return []
    named = places if sum(map(len, places)) < _MOST_CHARACTERS else ()
    return repository.paths("ls-files", "-z", "--others", "--exclude-standard", "--", *named)


def strangers(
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
        stamps, others = dict.fromkeys(_folders_of(tracked)), {}
    root, now = f"{repository.folder}{os.sep}", time.time_ns()
    replaced, opened = [], 0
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
            stamps[folder], opened = stamp, opened + 1
            others.pop(folder, None)
            # If it cannot be opened, git cannot look into it either.
            with contextlib.suppress(OSError):
                paths = (f"{folder}/{name}".lstrip("/") for name in os.listdir(root + folder))
                if unknown := [p for p in paths if p not in tracked and p not in stamps]:
                    others[folder] = unknown
    if cache and opened > len(stamps) // 100:
        cache.save((key, stamps, others))
    found = (path for paths in others.values() for path in paths)
    return [path for path in found if path not in (".git", STATE_FOLDER)], replaced


def _folders_of(paths: Collection[str]) -> set[str]:
    folders, level = {""}, {path.rpartition("/")[0] for path in paths}
    while level := level - folders:
        folders |= level
        level = {folder.rpartition("/")[0] for folder in level}
    return folders
