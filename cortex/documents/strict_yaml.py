"""Builds values from libyaml's events, keeping every scalar as it was typed.

PyYAML's own loader turns `1.10` into 1.1 and `no` into False, lets a duplicate key win silently,
and has no limits.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import yaml

from cortex.documents import header
from cortex.documents.header import (
    BRACKETED_TEXT_KEYS,
    Header,
    KeyPath,
    Remark,
    Span,
    is_retyped,
    plain_value,
)
from cortex.documents.spelling import fold
from cortex.documents.text import composed

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_STANDARD_TAG = re.compile(r"tag:yaml\.org,2002:(str|int|float|bool|null|map|seq|timestamp)")
_CUT_BY_COMMENT = re.compile(r"[ \t]+(#(?:[^\s#]| [0-9])[^\n]{0,30})")
_WINDOWS_PATH = re.compile(r"\b[A-Za-z]:\\[abefnrtv]")
# Text counts towards the node limit, so that aliases cannot multiply a long string.
_CHARACTERS_PER_NODE = 64


class NotYaml(Exception):
    def __init__(self, problem: str, line: int) -> None:
        super().__init__(problem)
        self.problem = problem
        self.line = line


@dataclass(frozen=True, slots=True)
class Anchored:
    value: Any
    nodes: int
    depth: int


def read_strict(
    text: str, first_line: int = 1, anchors: dict[str, Anchored] | None = None
) -> Header:
    """Read a YAML mapping. Raises NotYaml for a syntax fault and Unreadable for any other."""
    try:
        return _Builder(text, first_line, {} if anchors is None else anchors).build()
    except yaml.MarkedYAMLError as fault:
        mark = fault.context_mark if "simple key" in (fault.context or "") else fault.problem_mark
        line = min(mark.line if mark else 0, text.rstrip("\n").count("\n"))
        if "nesting" in (fault.problem or ""):
            raise header.too_deep(first_line + line) from None
        raise NotYaml(fault.problem or "invalid YAML", first_line + line) from None
    except (yaml.YAMLError, UnicodeError):
        control = re.search(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]", text)
        line = text.count("\n", 0, control.start()) if control else 0
        raise NotYaml("it holds a control character", first_line + line) from None


class _Builder:
    def __init__(self, text: str, first_line: int, anchors: dict[str, Anchored]) -> None:
        self.text = text
        self.first_line = first_line
        self.anchors = anchors
        self.events: Iterator[Any] = yaml.parse(text, Loader=_LOADER)
        self.spans: dict[KeyPath, Span] = {}
        self.remarks: list[Remark] = []
        self.nodes = 0
        self.deepest = 0
        self.end = 0

    def build(self) -> Header:
        next(self.events)
        if isinstance(next(self.events), yaml.StreamEndEvent):
            return Header(text=self.text, first_line=self.first_line)
        fields = self.node(next(self.events), (), 0)
        next(self.events)
        if not isinstance(following := next(self.events), yaml.StreamEndEvent):
            raise NotYaml("a second document starts here", self.line(following))
        if not isinstance(fields, dict | None):
            raise NotYaml('expected lines of the form "key: value"', self.first_line)
        return Header(fields or {}, self.spans, self.text, self.first_line, tuple(self.remarks))

    def node(self, event: Any, path: KeyPath, key_at: int) -> Any:
        if isinstance(event, yaml.AliasEvent):
            value = self.alias(event, len(path))
        else:
            if event.tag and not _STANDARD_TAG.fullmatch(event.tag):
                raise NotYaml(f'"{event.tag}" is read as a tag', self.line(event))
            nodes, outer_deepest, self.deepest = self.nodes, self.deepest, 0
            value = self.content(event, path)
            if event.anchor:
                depth = max(0, self.deepest - len(path))
                self.anchors[event.anchor] = Anchored(value, self.nodes - nodes, depth)
            self.deepest = max(outer_deepest, self.deepest)
        self.spans[path] = Span(key_at, _start(event), self.end)
        return value

    def content(self, event: Any, path: KeyPath) -> Any:
        if isinstance(event, yaml.ScalarEvent):
            self.spend(event, 1 + len(event.value) // _CHARACTERS_PER_NODE, len(path))
            self.end = _end(event)
            return self.scalar(event, path)
        self.spend(event, 1, len(path) + 1)
        is_list = isinstance(event, yaml.SequenceStartEvent)
        value = self.sequence(path) if is_list else self.mapping(path)
        if event.flow_style and len(path) == 1 and fold(str(path[0])) in BRACKETED_TEXT_KEYS:
            if fold(str(path[0])) == "description":
                self.remark(event, path, "is in brackets, so YAML does not read it as text")
            return composed(self.text[_start(event) : self.end])
        return value

    def alias(self, event: Any, depth: int) -> Any:
        if event.anchor not in self.anchors:
            raise NotYaml(f'"*{event.anchor}" is read as an alias', self.line(event))
        anchored = self.anchors[event.anchor]
        self.spend(event, anchored.nodes, depth + anchored.depth)
        self.end = _end(event)
        return anchored.value

    def sequence(self, path: KeyPath) -> list[Any]:
        items: list[Any] = []
        while not isinstance(event := next(self.events), yaml.SequenceEndEvent):
            items.append(self.node(event, (*path, len(items)), _start(event)))
        self.end = _end(event)
        return items

    def mapping(self, path: KeyPath) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        while not isinstance(event := next(self.events), yaml.MappingEndEvent):
            if not isinstance(event, yaml.ScalarEvent):
                raise NotYaml("a key must be text", self.line(event))
            key = composed(event.value)
            self.spend(event, 1 + len(key) // _CHARACTERS_PER_NODE, 0)
            if key in own:
                first = self.first_line + self.text.count("\n", 0, self.spans[(*path, key)].key)
                raise header.duplicate_key(key, first, self.line(event))
            value = self.node(next(self.events), (*path, key), _start(event))
            parents = value if isinstance(value, list) else [value]
            if key == "<<" and not event.style and all(isinstance(p, dict) for p in parents):
                for parent in reversed(parents):
                    merged.update(parent)
            else:
                own[key] = value
        self.end = _end(event)
        return merged | own

    def scalar(self, event: Any, path: KeyPath) -> Any:
        text = composed(event.value)
        if event.style == '"' and _WINDOWS_PATH.search(self.text, _start(event), self.end):
            change = "has backslashes, which YAML reads as escapes between double quotes"
            self.remark(event, path, change, "Use single quotes.")
        if event.style or event.tag or not path:
            return text
        cut = _CUT_BY_COMMENT.match(self.text, self.end)
        if cut and (" " in text or not text or cut[1][1].isdigit()):
            self.remark(event, path, f'ends before "{cut[1]}", which YAML takes for a comment')
        if event.anchor and text and f"*{event.anchor}" not in self.text:
            self.remark(event, path, f'loses "&{event.anchor}", which YAML takes for an anchor')
        if is_retyped(text, path):
            change = f"is {text}, which other YAML readers turn into a number or a flag"
            self.remark(event, path, change, code="yaml-retyped")
        return plain_value(text, path)

    def remark(
        self,
        event: Any,
        path: KeyPath,
        change: str,
        hint: str = "Put the whole value in quotes.",
        code: str = "yaml-surprise",
    ) -> None:
        key = next((part for part in reversed(path) if isinstance(part, str)), "")
        self.remarks.append(Remark(code, key, f'"{key}" {change}', self.line(event), hint))

    def spend(self, event: Any, nodes: int, depth: int) -> None:
        self.nodes += nodes
        self.deepest = max(self.deepest, depth)
        if depth > header.MAX_DEPTH:
            raise header.too_deep(self.line(event))
        if self.nodes > header.MAX_NODES:
            raise header.too_many_nodes(self.line(event))

    def line(self, event: Any) -> int:
        return self.first_line + int(event.start_mark.line)


def _start(event: Any) -> int:
    return int(event.start_mark.index)


def _end(event: Any) -> int:
    return int(event.end_mark.index)
