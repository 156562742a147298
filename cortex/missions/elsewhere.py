"""Whether a report's `repository` is another one. In doubt it is not, so the guards stay on."""

import os
import re
from pathlib import Path

from cortex.storage.repository import Repository

_WORDS_FOR_HERE = ("this", "here", "self", "same", "current", "local", "workspace", "repo", "none")
_HOST = re.compile(r"^(?:[a-z+]+://[^/]*|[^/]+:)")


def is_elsewhere(git: Repository, named: str) -> bool:
    root = Path(os.path.realpath(git.folder))
    named = named.replace("\0", "").strip()
    place = Path(os.path.realpath(root / os.path.expanduser(named.removeprefix("file://"))))
    if root.is_relative_to(place):
        return False
    if place.is_relative_to(root) and os.path.lexists(place):
        between = (each for each in (place, *place.parents) if root in each.parents)
        return any(os.path.lexists(each / ".git") for each in between)
    # A phrase is the name of no repository, unless a path or a URL is part of it.
    return any(_names_another(git, word) for word in named.split() if word == named or "/" in word)


def _names_another(git: Repository, word: str) -> bool:
    def ask(*arguments: str) -> list[str]:
        return ((git.exists and git.ask(*arguments)) or "").splitlines()

    remotes = ask("remote")
    if word.casefold() in _WORDS_FOR_HERE or word in remotes or git.find_commit(word):
        return False
    urls = [_segments(url) for name in remotes for url in ask("remote", "get-url", "--", name)]
    folders = (str(git.folder), *ask("rev-parse", "--show-toplevel"))
    names = {each[-1] for each in (*urls, *map(_segments, folders)) if each}
    if len(own := _segments(word)) < 2 or not urls:
        return bool(own) and own[-1] not in names
    return not any(f"/{'/'.join(url[-2:])}/" in f"/{'/'.join(own)}/" for url in urls)


def _segments(address: str) -> list[str]:
    """Without the host, which has aliases, or a `#REF`."""
    path = re.sub("[#@].*", "", _HOST.sub("", address.casefold().replace("\\", "/")))
    return [part.removesuffix(".git") for part in path.split("/") if part not in ("", ".git")]
