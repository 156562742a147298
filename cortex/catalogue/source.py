"""A file as read, before it has an id or links to other atoms."""

import posixpath
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from cortex.catalogue.hashing import SideFile, content_hash, version_paths
from cortex.documents.document import Document
from cortex.documents.lists import scalar_text
from cortex.documents.text import as_text
from cortex.limits import DOCUMENT
from cortex.secrets import redact
from cortex.storage.tree import pointed_digest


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

    @cached_property
    def document(self) -> Document:
        return self.glance()

    def glance(self) -> Document:
        """The document, without keeping it in memory."""
        kept = self.__dict__.get("document", self.content)
        return kept if isinstance(kept, Document) else kept()

    def forget(self) -> None:
        """Free the document, if it can be read again."""
        self.__dict__.pop("document", None)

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
        return posixpath.join(self.folder or "", file.path)

    def side_text(self, file: SideFile) -> str | None:
        """Redacted, to be shown. None if it is not text, is too large, or is not in this clone."""
        return shown_text(self.read_side_file(file), file.path)

    def text(self, key: str) -> str:
        """A field that should be text, or "" if it is absent or is something else."""
        value = self.document.fields.get(key)
        return "" if isinstance(value, list | dict) else scalar_text(value).strip()

    def line(self, *path: str | int) -> int:
        return self.document.header.line(*path)
