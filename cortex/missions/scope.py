"""Whether a file is in a mission's scope, whose entries are words as often as paths."""

import contextlib
import os
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from cortex.memory.note import linked_path, with_folders
from cortex.missions.documents import Subject

_REMARK = re.compile(r"\s+(?:[(#]|[-–—]+\s).*|:\s.*", re.DOTALL)
_EXCEPTION = re.compile(r"\s\(?(?:except|excluding|but|not|outside|other than|apart from)\s")
_SEPARATOR = re.compile(r"[\s,;`\"]+(?:and\s+)?")
# "Node.js" is a product, and "v1.2" a version.
_FILE_NAME = re.compile(r"(?![A-Z][a-z]+\.js$).*\.[a-z][a-z0-9]*")


class Scope:
    def __init__(self, root: Path, levels: Sequence[Subject], is_known: Callable[[str], bool]):
        """`is_known` tells whether there is, or ever was, anything at a path."""
        self._root, self._levels, self._is_known = root, levels, is_known

    def breaches(self, path: str) -> Iterator[str]:
        """Only a scopeIn that is all paths can say what it leaves out."""
        root = self._root
        real = Path(os.path.realpath(root / path.replace("\0", "")))
        names = [path, real.relative_to(root).as_posix()] if real.is_relative_to(root) else [path]
        for level in self._levels:
            inside, where = level.scope("scopeIn"), f'the {level.kind} "{level.id}"'
            for entry in level.scope("scopeOut"):
                if any(self._covers(entry, name) for name in names):
                    yield f"{path} is under {entry}, in the scopeOut of {where}"
            is_covered = not inside or any(self._covers(entry, path) for entry in inside)
            if not is_covered and all(map(self._is_of_paths, inside)):
                yield f"{path} is under nothing in the scopeIn of {where}"

    def _covers(self, entry: str, path: str) -> bool:
        taken, *spared = (
            any(_matches(each, path) for each in self._paths(part))
            for part in _EXCEPTION.split(entry, 1)
        )
        return taken and not any(spared)

    def _paths(self, text: str) -> list[str]:
        """Among other words, a plain one is not taken for the folder of that name."""
        words = self._words(text)
        return [w for w in words if self._is_path(w) and (len(words) == 1 or set(w) & set("/.*"))]

    def _is_of_paths(self, entry: str) -> bool:
        text = _EXCEPTION.split(entry, 1)[0]
        return bool(words := self._words(text)) and self._paths(text) == words

    def _words(self, text: str) -> list[str]:
        named = _REMARK.sub("", text.strip())
        if whole := [each for each in (text, named) if self._exists(each)]:
            return whole[:1]
        return [word.removesuffix(".") for word in _SEPARATOR.split(named) if word]

    def _is_path(self, word: str) -> bool:
        """A file may be yet to come, but "CI/CD" is none."""
        looks_it = word.endswith("/") or "*" in word or _FILE_NAME.fullmatch(word)
        return (
            bool(looks_it)
            or self._exists(word.lstrip("./").partition("/")[0])
            or self._exists(word)
        )

    def _exists(self, text: str) -> bool:
        path = linked_path(text.lstrip("/"))
        return path is not None and self._is_known(path)


def _matches(entry: str, path: str) -> bool:
    from pathspec import GitIgnoreSpec

    pattern = linked_path(entry.lstrip("/")) or entry
    if pattern == "." or pattern in with_folders(path):
        return True
    with contextlib.suppress(ValueError, re.error):
        if set(pattern) & set("*?["):
            return any(map(GitIgnoreSpec.from_lines([pattern]).match_file, with_folders(path)))
    return False
