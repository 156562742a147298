"""Finds the relative links that lead nowhere, and the files that they were meant for."""

import posixpath
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from cortex.documents.spelling import Speller, fold
from cortex.documents.text import composed
from cortex.problems import Finding, error, warning
from cortex.storage.tree import Tree

_MOST_FILES = 2000
_ALIKE = 0.8

Linking = tuple[str, Sequence[str], Sequence[tuple[str, str]]]
"""An atom's path, its side files and its `FileChecks.links`."""


def check_links(atoms: Iterable[Linking], tree: Tree) -> Iterator[Finding]:
    """In place of a line, each finding has the position of the link among the atom's own."""
    guesser = _Guesser(tree)
    for atom, held, links in atoms:
        folder = posixpath.dirname(atom)
        for position, (key, target) in enumerate(links):
            path = target if key else posixpath.normpath(posixpath.join(folder, target))
            if (path in tree.entries and not tree.links) or tree.exists(path):
                continue
            if key:
                message = f'"{key}" lists {path}, which is not in the workspace'
                hint = "Correct the path, or drop it."
                yield error("broken-reference", message, atom, position, hint)
            # A link out of the workspace cannot be judged, and agents also read paths from the top.
            elif not (path.startswith("../") or any(map(tree.exists, (composed(path), target)))):
                hint = "Correct the link, or add the file."
                if meant := guesser.misspelt(path) or _misplaced(path, held):
                    hint = f'Did you mean "{posixpath.relpath(meant, folder or ".")}"?'
                message = f"the link to {target} leads to no file"
                yield warning("dead-link", message, atom, position, hint)


class _Guesser:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._names = cache(self._names_in)
        self._stems = cache(self._stems_in)

    def misspelt(self, path: str) -> str | None:
        """A path that differs in one name, by a slip in its stem or else by its ending."""
        parts, exists = path.split("/"), self._tree.exists
        depth = next(n for n in range(len(parts)) if not exists("/".join(parts[: n + 1])))
        above, below = tuple(parts[:depth]), parts[depth + 1 :]
        # Endings such as `.instructions.md` are shared, and would make any two names look alike.
        stem, ending = _split(parts[depth])
        stems, speller = self._stems(above, ending)
        options = self._names(above).get(fold(stem), [])
        if near := speller.closest(stem, _ALIKE):
            options = [stems[near], *options]
        return next(filter(exists, ("/".join([*above, name, *below]) for name in options)), None)

    def _names_in(self, folder: tuple[str, ...]) -> dict[str, list[str]]:
        """A folder's names, by their folded stems."""
        paths = self._tree.under("/".join(folder))[:_MOST_FILES]
        names: dict[str, list[str]] = {}
        for name in sorted({path.split("/")[len(folder)] for path in paths}):
            names.setdefault(fold(_split(name)[0]), []).append(name)
        return names

    def _stems_in(self, folder: tuple[str, ...], ending: str) -> tuple[dict[str, str], Speller]:
        names = (name for alike in self._names(folder).values() for name in alike)
        stems = {_split(name)[0]: name for name in names if _split(name)[1] == ending}
        return stems, Speller(stems)


def _misplaced(path: str, held: Sequence[str]) -> str | None:
    """The one side file of that name, in another of the atom's folders."""
    found = [each for each in held if posixpath.basename(each) == posixpath.basename(path)]
    return found[0] if len(found) == 1 else None


def _split(name: str) -> tuple[str, str]:
    stem, _, ending = name[1:].partition(".")
    return name[:1] + stem, ending.lower()
