"""What Cortex puts into a user's files. Install, setup, drift and undo all work with these.

An edit works on text, in which None stands for no file.
"""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple, Protocol

from cortex.documents.header import KeyPath
from cortex.documents.json_text import JsonText
from cortex.documents.marked_blocks import read_block, with_block
from cortex.documents.text import unix_lines
from cortex.documents.toml_text import table_at, with_table, without_table


class Edit(Protocol):
    @property
    def path(self) -> str: ...

    def find(self, text: str) -> object | None:
        """What stands in its place now, whoever wrote that."""

    def add(self, text: str | None) -> str: ...

    def remove(self, text: str) -> str | None:
        """Takes it out again. What is not Cortex's stays."""


class WholeFile(NamedTuple):
    path: str
    content: str

    def find(self, text: str) -> str:
        return text

    def add(self, text: str | None) -> str:
        return self.content if text is None else text

    def remove(self, text: str) -> str | None:
        return None if unix_lines(text) == self.content else text


class MarkedBlock(NamedTuple):
    """Its markers say that it is Cortex's, so it takes the place of what is between them."""

    path: str
    name: str
    content: str = ""

    def find(self, text: str) -> str | None:
        return read_block(text, self.name)

    def add(self, text: str | None) -> str:
        return with_block(text or "", self.name, self.content)

    def remove(self, text: str) -> str | None:
        return with_block(text, self.name, None) or None


class Entry(NamedTuple):
    """A member of a file of settings, or an item of one of its lists."""

    path: str
    keys: tuple[str, ...]
    value: Any
    is_item: bool = False
    has_comments: bool = False
    preamble: Mapping[str, Any] = {}
    """What the host wants in such a file besides."""

    def find(self, text: str) -> Any:
        if self.path.endswith(".toml"):
            return table_at(text, self.keys)
        file = json_file(text, self.has_comments)
        return file.get(place) if (place := self._place(file)) else None

    def add(self, text: str | None) -> str:
        if text and self.find(text) is not None:
            return text
        if self.path.endswith(".toml"):
            return with_table(text or "", self.keys, self.value)
        file = json_file(text, self.has_comments)
        for key in (key for key in self.preamble if file.get((key,)) is None):
            file = file.adding((), key, self.preamble[key])
        if self.is_item:
            return file.adding(self.keys, None, self.value).text
        return file.adding(self.keys[:-1], self.keys[-1], self.value).text

    def remove(self, text: str) -> str | None:
        return self.clear(text) if self.find(text) == self.value else text

    def clear(self, text: str) -> str | None:
        """Takes out what stands in its place, whoever wrote that."""
        if self.path.endswith(".toml"):
            return without_table(text, self.keys) or None
        file = json_file(text, self.has_comments)
        if (place := self._place(file)) is None:
            return text
        rest = file.without(place)
        is_bare = "".join(rest.text.split()) == "".join(json.dumps(dict(self.preamble)).split())
        return None if is_bare else unless_empty(rest)

    def _place(self, file: JsonText) -> KeyPath | None:
        for depth in range(1, len(self.keys)):
            file.get(self.keys[:depth], dict)
        if not self.is_item:
            return self.keys if self.keys in file.header.spans else None
        items = file.get(self.keys, list) or []
        return (*self.keys, items.index(self.value)) if self.value in items else None


def json_file(text: str | None, has_comments: bool = False) -> JsonText:
    return JsonText(text if text and text.strip() else "{}\n", has_comments)


def unless_empty(file: JsonText) -> str | None:
    return None if "".join(file.text.split()) == "{}" else file.text
