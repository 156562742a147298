"""A file before it is an atom: what can be told at a glance, and the file as read."""

import posixpath
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from typing import Any

from cortex.documents.document import Document, header_text, late_header
from cortex.documents.lists import COLLECTIONS, scalar_text
from cortex.documents.text import as_text, composed, decode, unix_lines
from cortex.limits import DOCUMENT
from cortex.model.hashing import SideFile, content_hash, version_paths
from cortex.problems import Unreadable
from cortex.secrets import redact
from cortex.storage.tree import pointed_digest

_KEY = re.compile(r"""^([ \t]*)["']?([\w-]+)["']?[ \t\xa0]*:[ \t\xa0]*(.*)$""", re.MULTILINE)
_GLANCE_CHARACTERS = 256 * 1024
# Keys of site generators and issue templates, which also have a name or a description.
_PAGE_KEYS = frozenset({"title", "layout", "about", "permalink", "slug", "sidebar_position"})


def shown_text(data: bytes | None, path: str) -> str | None:
    if data is None or len(data) > DOCUMENT.size or pointed_digest(data):
        return None
    return None if (text := as_text(data)) is None else redact(text, path)


def no_side_file(_: SideFile) -> None:
    return None


@dataclass(frozen=True, eq=False)
class SourceFile:
    path: str
    content: Document | Callable[[], Document] = field(repr=False)
    """The document, or the way to read it when it is wanted."""
    folder: str | None = None
    """The folder that its side files are in, if it is an atom that can have any."""
    side_files: tuple[SideFile, ...] = ()
    plugin: str | None = None
    """The folder of the plugin that holds it."""
    read_side_file: Callable[[SideFile], bytes | None] = no_side_file
    """Gives None for a release's side file that this clone lacks."""
    known_hash: str = ""
    """Spares working it out again."""
    find_linked: Callable[[], tuple[SideFile, ...] | None] = field(default=tuple, repr=False)

    @cached_property
    def linked(self) -> tuple[SideFile, ...] | None:
        """What it has a host run, and what it draws from outside its folder. No hash covers these.

        None for a release that does not say.
        """
        return self.find_linked()

    @property
    def files(self) -> dict[str, SideFile]:
        """Its side files and its linked ones, by path. A symlink gives way to its content."""
        linked = (file for file in self.linked or () if self.side_path(file) != self.path)
        return {composed(file.path): file for file in (*self.side_files, *linked)}

    @property
    def document(self) -> Document:
        return self.content if isinstance(self.content, Document) else self.content()

    @cached_property
    def hash(self) -> str:
        if self.known_hash:
            return self.known_hash
        written = self.document.as_written
        return content_hash(written.fields, written.body, self.side_files)

    @property
    def declared_versions(self) -> dict[tuple[str, ...], str]:
        """Each version that the header declares, as typed, by its place."""
        declared = {}
        for place in version_paths(self.document.fields):
            value: Any = self.document.fields
            for key in place:
                value = value[key]
            if text := scalar_text(value).strip():
                declared[place] = text
        return declared

    def side_path(self, file: SideFile) -> str:
        """A side file's path in the workspace."""
        return posixpath.join(self.folder or "", file.path).lstrip("/")

    def side_text(self, file: SideFile) -> str | None:
        """Redacted, to be shown. None if it is not text, is too large, or is not in this clone."""
        return shown_text(self.read_side_file(file), file.path)

    def text(self, key: str) -> str:
        """A field that should be text, or "" if it is absent or is something else."""
        value = self.document.fields.get(key)
        return "" if isinstance(value, COLLECTIONS) else scalar_text(value).strip()

    def line(self, *path: str | int) -> int:
        return self.document.header.line(*path)


class Claim(IntEnum):
    NONE = 0
    HEADER = 1
    """Its header has the dialect's keys."""
    FOLDER = 2
    """It is in a folder with the usual name, and its header fits."""
    HOME = 3
    """It is where the host loads such files from."""
    NAME = 4
    """Its name says what it is."""
    OWN = 5


class Candidate:
    def __init__(self, path: str, plugin: str | None, data: bytes, is_held: bool = False) -> None:
        """`plugin` is the folder of the nearest plugin above it.

        It `is_held` if it would otherwise be that plugin's side file. A plugin's hash rests on
        those, so a dialect that format 1 did not start with must leave them alone.
        """
        self.is_held = is_held
        self.path = path
        self.plugin = plugin
        self.data = data
        self.name = path.rpartition("/")[2]
        self._lowered = f"/{path.lower()}"
        self.folders = tuple(self._lowered.split("/")[1:-1])
        self.is_markdown = self._lowered.endswith(".md")
        end = data.find(b"\n---\n") if data.startswith(b"---\n") else -1
        # No encoding of the body can change what such a header says.
        self._is_plain = end > 0 and data[:end].isascii()
        self.head = data[: end + 5] if self._is_plain else data
        """As much of the data as bears on `keys`."""

    @cached_property
    def text(self) -> str | None:
        try:
            return unix_lines(decode(self.data).text)
        except Unreadable:
            return None

    @cached_property
    def keys(self) -> dict[str, str]:
        """The header's top-level keys with their first lines. It works on broken headers too."""
        if self._is_plain:
            text = unix_lines(self.head.decode())
        else:
            text = (self.text or "")[:_GLANCE_CHARACTERS]
        late = late_header(text)
        found = _KEY.findall(late[1] if late else header_text(text) or "")
        margin = len(found[0][0]) + 1 if found else 0
        return {
            key: value.split(" #")[0].strip().strip("\"'")
            for indent, key, value in reversed(found)
            if len(indent) <= margin
        }

    @property
    def is_garbled(self) -> bool:
        """Whether it cannot be seen to be anything: it is not text, or its header has no key."""
        return self.text is None or (not self.keys and header_text(self.text) is not None)

    def has(self, *keys: str) -> bool:
        """In any letter case: a host would ignore `Name`, and its author needs to hear that."""
        return not self._lowered_keys.isdisjoint(map(str.lower, keys))

    @cached_property
    def _lowered_keys(self) -> set[str]:
        return set(map(str.lower, self.keys))

    @property
    def is_page(self) -> bool:
        return self.has(*_PAGE_KEYS)

    def is_under(self, *folders: str) -> bool:
        return f"/{'/'.join(folders)}/" in self._lowered
