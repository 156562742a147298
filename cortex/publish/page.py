"""What a site is made of: its pages, other files and sections, and their addresses."""

import posixpath
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from cortex.layout import portable
from cortex.model.atom import Atom
from cortex.model.hashing import SideFile
from cortex.model.source import shown_text
from cortex.publish.site import Site, folder_name
from cortex.storage.tree import Mode

# Pictures that can hold no script, told by their first bytes and never by their name.
_PICTURES = {
    b"\x89PNG\r\n\x1a\n": "png",
    b"\xff\xd8\xff": "jpg",
    b"GIF87a": "gif",
    b"GIF89a": "gif",
}


@dataclass(frozen=True, slots=True)
class Page:
    folder: str
    """Where its `index.html` goes: `atoms/reviewer/`, or "" for the home page."""
    title: str
    template: str
    """Its name in `site/theme/cortex/`."""
    values: Callable[[], Mapping[str, Any]] = dict
    """Called only when the page is rendered, so that a server pays for one page at a time."""
    description: str = ""
    section: str = ""
    """Its entry in the navigation."""

    @property
    def path(self) -> str:
        return f"{self.folder}index.html"


class Asset(NamedTuple):
    path: str
    content: Callable[[], bytes]


class Section(NamedTuple):
    pages: Callable[[Site], Iterable[Page | Asset]]
    label: str = ""
    """Its entry in the navigation, which leads to its first page. With no page it has none."""
    publish: str = ""
    """If set, the section is private unless `site.publish` in cortex.yml lists this word."""
    is_in_parts: bool = False
    """Whether it has many pages, each about a small part of the workspace."""


def brief(text: str, most: int = 240) -> str:
    """On one line, as a title or a description in a list is."""
    line = " ".join(text.split())
    return line if len(line) <= most else line[: most - 1].rstrip() + "…"


class Place(NamedTuple):
    """A file of the workspace that has a page."""

    atom: Atom
    file: SideFile | None = None

    @property
    def folder(self) -> str:
        start = atom_folder(self.atom.id)
        return f"{start}files/{folder_name(self.file.path)}/" if self.file else start

    @property
    def is_markdown(self) -> bool:
        return self.file is None or self.file.path.lower().endswith((".md", ".markdown"))

    def data(self) -> bytes | None:
        """A side file's bytes. A symlink has none: it is never followed."""
        if self.file is None or self.file.mode is Mode.SYMLINK:
            return None
        return self.atom.source.read_side_file(self.file)

    def text(self) -> str | None:
        if self.file is None:
            return self.atom.body
        return shown_text(self.data(), self.file.path)

    def picture(self) -> str | None:
        """The address of its copy, if it is a picture that is safe to serve."""
        if not self.file or not self.file.path.lower().endswith((".png", ".jpg", ".jpeg", ".gif")):
            return None
        starts = partial(bytes.startswith, self.data() or b"")
        return next((f"{self.folder}picture.{s}" for m, s in _PICTURES.items() if starts(m)), None)


def atom_folder(identifier: str) -> str:
    return f"atoms/{portable(identifier)}/"


def famille_folder(name: str) -> str:
    return f"familles/{folder_name(name)}/"


def places(site: Site) -> Mapping[str, Place]:
    """By path in the workspace. A folder of side files leads to the atom that has them."""
    found: dict[str, Place] = {}
    for atom in site.atoms.values():
        for file in atom.source.side_files:
            found[atom.source.side_path(file)] = Place(atom, file)
            folder = posixpath.dirname(file.path)
            while folder:
                found.setdefault(posixpath.join(atom.source.folder or "", folder), Place(atom))
                folder = posixpath.dirname(folder)
    for atom in site.atoms.values():
        found[atom.path] = Place(atom)
        if atom.source.folder is not None:
            found[atom.source.folder or "."] = Place(atom)
    return found
