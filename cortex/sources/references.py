"""Finds where an atom's text names a file outside the atom."""

import posixpath
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from cortex.documents.text import as_text
from cortex.model.atom import Atom
from cortex.model.hashing import SideFile
from cortex.storage.tree import Mode

PLUGIN_ROOT = re.compile(r"\$\{(?:\w*PLUGIN_ROOT|extensionPath)\}|\$\w*PLUGIN_ROOT\b")
_PATH = r"[\w.@+/-]*[\w/]"
_REFERENCE = re.compile(
    rf"(?:{PLUGIN_ROOT.pattern})(?P<quote>\"?)/(?P<rooted>{_PATH})"
    rf"|(?:(?<![\w./-])|(?<=_DIR\}}/))(?P<relative>(?:\./)?\.\./{_PATH})"
)


class Reference(NamedTuple):
    start: int
    end: int
    path: str
    """In the atom's own workspace."""
    is_relative: bool
    """To the file that has it, and not to the plugin's folder."""
    quote: str = ""


def references(text: str, path: str, atom: Atom, plugin: str | None) -> Iterator[Reference]:
    """Those in the file at `path`. `plugin` is the folder of the plugin that holds the atom.

    Examples of code are full of relative paths, so one counts only if it is a link, or if it
    stays among the atom's neighbours.
    """
    home = atom.source.folder
    near = plugin or posixpath.dirname(home or posixpath.dirname(atom.path))
    for found in _REFERENCE.finditer(text) if "../" in text or "$" in text else ():
        if found["rooted"] and plugin is not None:
            target = posixpath.normpath(posixpath.join(plugin, found["rooted"]))
            yield Reference(*found.span(), target, False, found["quote"])
        elif written := found["relative"]:
            target = posixpath.normpath(posixpath.join(posixpath.dirname(path), written))
            is_meant = text.endswith("](", 0, found.start()) or is_within(target, near)
            is_above = target.partition("/")[0] in (".", "..") or is_within(home or path, target)
            if is_meant and not is_above:
                yield Reference(*found.span(), target, True)


def texts_of(atom: Atom, read: Callable[[SideFile], bytes | None]) -> Iterator[tuple[str, str]]:
    """What an agent reads of it, by path."""
    if atom.dialect.members or atom.dialect.is_settings:
        return
    yield atom.path, atom.source.document.text
    for file in filter(is_prose, atom.source.side_files):
        yield atom.source.side_path(file), as_text(read(file) or b"") or ""


def is_prose(file: SideFile) -> bool:
    return file.path.endswith(".md") and file.mode is not Mode.SYMLINK


def is_within(path: str, folder: str) -> bool:
    return not folder or path == folder or path.startswith(f"{folder}/")
