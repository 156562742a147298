"""What Cortex puts into a user's files. Install, setup, drift and undo all work with these.

An edit works on text, in which None stands for no file.
"""

from collections.abc import Mapping
from typing import NamedTuple, Protocol

from cortex.documents.json_text import JsonText
from cortex.documents.marked_blocks import read_block, with_block
from cortex.documents.text import unix_lines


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


class JsonEntry(NamedTuple):
    path: str
    section: str
    name: str
    value: Mapping[str, object]
    has_comments: bool = False

    def find(self, text: str) -> object | None:
        section = json_file(text, self.has_comments).get((self.section,), dict) or {}
        return {self.name: section[self.name]} if self.name in section else None

    def add(self, text: str | None) -> str:
        file = json_file(text, self.has_comments)
        is_there = self.find(file.text) is not None
        return file.text if is_there else file.adding((self.section,), self.name, self.value).text

    def remove(self, text: str) -> str | None:
        file, place = json_file(text, self.has_comments), (self.section, self.name)
        return unless_empty(file.without(place)) if file.get(place) == self.value else text


def json_file(text: str | None, has_comments: bool = False) -> JsonText:
    return JsonText(text if text and text.strip() else "{}\n", has_comments)


def unless_empty(file: JsonText) -> str | None:
    return None if "".join(file.text.split()) == "{}" else file.text
