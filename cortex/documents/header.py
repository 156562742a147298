"""A header as read: its values, where each stands, and what deserves a remark."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from cortex.documents.spelling import fold
from cortex.problems import Finding, Unreadable, warning

MAX_DEPTH = 32
MAX_NODES = 100_000

KeyPath = tuple[str | int, ...]

BRACKETED_TEXT_KEYS = frozenset({"argumenthint", "description"})
_WORDS = {"true": True, "false": False, "": None, "~": None, "null": None}
_NUMBER = re.compile(r"(?:0|-?[1-9][0-9]{0,14})(\.[0-9]{1,15})?")
_TEXT_KEYS = frozenset({"id", "name", "label", "title", "description", "version", "versionsemver"})
_RETYPED = re.compile(r"[0-9]+\.[0-9]+0|0[0-9]+|[0-9]+(:[0-5][0-9])+")
_RETYPED_TEXT = re.compile(r"(?i:yes|no|on|off|true|false)|[0-9]+")


class Span(NamedTuple):
    """Offsets in the header's text: of the key, and of the value's two ends."""

    key: int
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Remark:
    """Something that was read, but that another reader may take differently."""

    code: str
    key: str
    message: str
    line: int
    hint: str

    def finding(self, path: str) -> Finding:
        return warning(self.code, self.message, path, self.line, self.hint)


@dataclass(frozen=True, slots=True)
class Header:
    fields: Mapping[str, Any] = field(default_factory=dict)
    spans: Mapping[KeyPath, Span] = field(default_factory=dict)
    text: str = ""
    """The text that `spans` refer to: the header, after any repair, line for line."""
    first_line: int = 1
    remarks: tuple[Remark, ...] = ()
    valid: bool = True
    """False when the header had to be repaired before it could be read."""

    def line(self, *path: str | int) -> int:
        """The line of a value, or of the nearest one that holds it."""
        while path and path not in self.spans:
            path = path[:-1]
        return self.first_line + self.text.count("\n", 0, self.spans[path].key) if path else 1


def too_deep(line: int) -> Unreadable:
    message = f"values are nested more than {MAX_DEPTH} deep, which is the limit"
    return Unreadable("limit-exceeded", message, line, "Flatten the structure.")


def too_many_nodes(line: int) -> Unreadable:
    message = f"the header expands past {MAX_NODES:,} nodes, which is the limit"
    return Unreadable("limit-exceeded", message, line, "Move the data into a side file.")


def duplicate_key(key: str, first: int, second: int) -> Unreadable:
    message = f'"{key}" is set on line {first} and again on line {second}'
    return Unreadable("duplicate-key", message, second, "Merge the two into one.")


def plain_value(text: str, path: KeyPath) -> Any:
    if _WORDS.get(text, text) is None:
        return None
    if isinstance(path[-1], str) and fold(path[-1]) in _TEXT_KEYS:
        return text
    if number := _NUMBER.fullmatch(text):
        value = float(text) if number[1] else int(text)
        return value if str(value) == text else text
    return _WORDS.get(text, text)


def is_retyped(text: str, path: KeyPath) -> bool:
    """Whether other readers of YAML would take it for a number or a flag, and lose by it."""
    names = path in (("name",), ("description",))
    return bool(_RETYPED.fullmatch(text) or (names and _RETYPED_TEXT.fullmatch(text)))
