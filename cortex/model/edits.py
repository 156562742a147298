"""What Cortex puts into a user's files. Install, setup, drift and undo all work with these.

An edit works on text, in which None stands for no file.
"""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from cortex.documents.header import KeyPath
from cortex.documents.json_text import JsonText
from cortex.documents.marked_blocks import read_block, with_block
from cortex.documents.text import unix_lines
from cortex.documents.toml_text import table_at, with_table, without_table
from cortex.model.programs import COMMAND_KEYS, handlers

_ACTIONS = (*COMMAND_KEYS, "powershell", "url", "prompt")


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


class Before(NamedTuple):
    """What of a user's file would go with Cortex's entries, or stay. It has none of its values."""

    bare: str | None = None
    """The text of a file that said nothing."""
    empty: Mapping[str, str] = {}
    """The objects and lists that were empty, by JSON pointer, each with its closing space."""
    lacked: Sequence[str] = ()
    """The keys of the preamble that it did not have."""

    def joined(self, later: "Before") -> "Before":
        bare = later.bare if self.bare is None else self.bare
        return Before(bare, {**later.empty, **self.empty}, sorted({*self.lacked, *later.lacked}))


class Entry(NamedTuple):
    """A member of a file of settings, or an item of one of its lists."""

    path: str
    keys: tuple[str, ...]
    value: Any
    is_item: bool = False
    has_comments: bool = False
    preamble: Mapping[str, Any] = {}
    """What the host wants in such a file besides."""
    before: Before = Before()
    pinned: Sequence[Any] | None = None
    """Once it is installed, the items that pins have in its list. Any other hook there that runs
    its command is then this one, edited."""

    def find(self, text: str) -> Any:
        if self.path.endswith(".toml"):
            return table_at(text, self.keys)
        file = json_file(text, self.has_comments)
        if (place := self._place(file)) is None:
            return None
        if len(place) > len(self.keys) + 1:
            return {**file.get(place[:-2]), "hooks": [file.get(place)]}
        return file.get(place)

    def survey(self, text: str) -> Before:
        """Of a file that it is not in yet."""
        if self._is_bare(text):
            return Before(text)
        if self.path.endswith(".toml"):
            return Before()
        file, empty = json_file(text, self.has_comments), {}
        for keys in (self.keys[:depth] for depth in range(len(self.keys) + self.is_item)):
            if file.get(keys) in ({}, []):
                inside = text[: file.header.spans[keys].end - 1]
                empty[pointer(keys)] = inside[len(inside.rstrip()) :]
        return Before(None, empty, [key for key in self.preamble if file.get((key,)) is None])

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
            return without_table(text, self.keys) or self._bare
        file = json_file(text, self.has_comments)
        if (place := self._place(file)) is None:
            return text
        rest = self._without(file, place)
        return self._bare if self._is_bare(rest) else rest

    def without_preamble(self, text: str) -> str:
        """For when the last entry has left a file that had none."""
        for key in (key for key in self.before.lacked if key in self.preamble):
            if (file := json_file(text, self.has_comments)).get((key,)) == self.preamble[key]:
                text = self._without(file, (key,))
        return text

    @property
    def _bare(self) -> str | None:
        return self.before.bare if self._is_bare(self.before.bare or "") else None

    def _is_bare(self, text: str) -> bool:
        preamble = "".join(json.dumps(dict(self.preamble)).split())
        return "".join(text.split()) in ("", "{}", preamble)

    def _without(self, file: JsonText, place: KeyPath) -> str:
        """What this leaves empty goes too, unless the user had it so."""
        while len(file.get(holder := place[:-1])) == 1:
            if (space := self.before.empty.get(pointer(holder))) is not None:
                return _emptied(file, place, space)
            if not holder:
                break
            place = holder
        return file.without(place).text

    def _place(self, file: JsonText) -> KeyPath | None:
        for depth in range(1, len(self.keys)):
            file.get(self.keys[:depth], dict)
        if not self.is_item:
            return self.keys if self.keys in file.header.spans else None
        items = file.get(self.keys, list) or []
        if self.value in items:
            return (*self.keys, items.index(self.value))
        # The user may have put hooks of their own in its group.
        singles = list(_singles(items)) if self.keys[0] == "hooks" else []
        found = [place for place, single in singles if single == self.value]
        if not found and self.pinned is not None:
            edited = [s for s in singles if s[1] not in self.pinned and _is_edit(s[1], self.value)]
            edited.sort(key=lambda each: each[1].get("matcher") != self.value.get("matcher"))
            found = [place for place, _ in edited]
        return (*self.keys, *found[0]) if found else None


def _singles(items: Sequence[Any]) -> Iterator[tuple[KeyPath, dict[str, Any]]]:
    """Each hook of a list with its place, as the item that it would be alone."""
    for at, item in enumerate(items):
        inner = item.get("hooks") if isinstance(item, dict) else None
        if isinstance(inner, list) and len(inner) > 1:
            yield from (((at, "hooks", n), {**item, "hooks": [h]}) for n, h in enumerate(inner))
        elif isinstance(item, dict):
            yield (at,), item


def _is_edit(item: Any, of: Any) -> bool:
    """Whether it does what the other does, perhaps with more words."""

    def actions(each: Any) -> list[str]:
        hooks = (hook.fields for hook in handlers({"": each}))
        lines = ((h[key], h.get("args")) for h in hooks for key in _ACTIONS if h.get(key))
        words = ([line, *(args if isinstance(args, list) else ())] for line, args in lines)
        return [f" {' '.join(map(str, each))} " for each in words]

    return any(ours in theirs for ours in actions(of) for theirs in actions(item))


def _emptied(file: JsonText, only: KeyPath, space: str) -> str:
    text, member, holder = file.text, file.header.spans[only], file.header.spans[only[:-1]]
    after = re.sub(r"^\s*,", "", text[member.end : holder.end - 1])
    inside = text[holder.start : member.key].rstrip() + after
    # A comment that has been added needs the end of its line.
    if not space.strip() and ("\n" in space or "//" not in inside):
        inside = inside.rstrip() + space
    return text[: holder.start] + inside + text[holder.end - 1 :]


def pointer(keys: KeyPath) -> str:
    return "".join(f"/{str(key).replace('~', '~0').replace('/', '~1')}" for key in keys)


def json_file(text: str | None, has_comments: bool = False) -> JsonText:
    return JsonText(text if text and text.strip() else "{}\n", has_comments)


def unless_empty(file: JsonText) -> str | None:
    return None if "".join(file.text.split()) == "{}" else file.text
