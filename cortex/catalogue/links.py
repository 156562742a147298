"""Finds the relative links that lead nowhere, and the files that they were meant for."""

import posixpath
from collections.abc import Iterator

from cortex.catalogue.atom import Atom
from cortex.catalogue.checks import field_line
from cortex.documents.markdown import relative_links
from cortex.documents.spelling import closest, fold
from cortex.documents.text import composed
from cortex.problems import Finding, warning
from cortex.storage.tree import Tree

_MOST_FILES = 2000
_ALIKE = 0.8


def check_links(atom: Atom, tree: Tree) -> Iterator[Finding]:
    document, folder = atom.source.document, posixpath.dirname(atom.path)
    links = [(document.line_of(n), target) for n, target in relative_links(document.body)]
    if "contentRef" in atom.values:
        line = field_line(atom, "contentRef")
        links += [(line, t) for _, t in relative_links(f"[](<{atom.values['contentRef']}>)")]
    for line, target in links:
        path = posixpath.normpath(posixpath.join(folder, target))
        # A link out of the workspace cannot be judged, and agents also read paths from the top.
        if path.startswith("../") or any(map(tree.exists, (path, composed(path), target))):
            continue
        hint = "Correct the link, or add the file."
        if meant := _misspelt(path, tree) or _misplaced(path, atom):
            hint = f'Did you mean "{posixpath.relpath(meant, folder or ".")}"?'
        yield warning("dead-link", f"the link to {target} leads to no file", atom.path, line, hint)


def _misspelt(path: str, tree: Tree) -> str | None:
    """A path that differs in one name, by a slip in its stem or else by its ending."""
    parts = path.split("/")
    depth = next(n for n in range(len(parts)) if not tree.exists("/".join(parts[: n + 1])))
    above, below = parts[:depth], parts[depth + 1 :]
    names = {p.split("/")[depth] for p in tree.under("/".join(above))[:_MOST_FILES]}
    # Endings such as `.instructions.md` are shared, and would make any two names look alike.
    stem, ending = _split(parts[depth])
    stems = {_split(name)[0]: name for name in names if _split(name)[1] == ending}
    namesakes = sorted(name for name in names if fold(_split(name)[0]) == fold(stem))
    near = closest(stem, stems, _ALIKE)
    options = [stems[near], *namesakes] if near else namesakes
    return next(filter(tree.exists, ("/".join([*above, name, *below]) for name in options)), None)


def _misplaced(path: str, atom: Atom) -> str | None:
    """The one side file of that name, in another of the atom's folders."""
    held = map(atom.source.side_path, atom.source.side_files)
    found = [each for each in held if posixpath.basename(each) == posixpath.basename(path)]
    return found[0] if len(found) == 1 else None


def _split(name: str) -> tuple[str, str]:
    stem, _, ending = name[1:].partition(".")
    return name[:1] + stem, ending.lower()
