"""Reads the few forms of YAML that most headers keep to.

It takes a third of the time of libyaml's events, and spares most commands the import of `yaml`.
It gives exactly what `strict_yaml` would, or else nothing: a test holds the two together.
"""

import re
from typing import Any

from cortex.documents.header import (
    BRACKETED_TEXT_KEYS,
    Header,
    KeyPath,
    Span,
    is_retyped,
    plain_value,
)
from cortex.documents.spelling import fold
from cortex.documents.text import composed

_MAX_LENGTH = 20_000
_QUOTED = r""""[^"\\\n]*"|'[^'\n]*'"""
_START = r"""[^-?:,\[\]{}#&*!|>'"%@` \n]"""
_ENTRY = re.compile(r"( {0,16})([A-Za-z][A-Za-z0-9_-]{0,99}):(?: +([^\n]*))?(?:\n|\Z)")
_SKIPPED = re.compile(r"(?: *\n|#[^\n]*(?:\n|\Z))*")
_ITEM = re.compile(r"( *)- +([^\n]*)(?:\n|\Z)")
_SPEAKER = re.compile(r"\n(?i:user|assistant) *:")
_SCALAR = re.compile(rf"{_QUOTED}|({_START}.*)")
_FLOW_ITEM = re.compile(rf" *({_QUOTED}|{_START}[^,\[\]{{}}:#?]*?) *(?:,(?! *\])|(\])$)")


class _NotSimple(Exception):
    pass


def read_simple(text: str, first_line: int = 1) -> Header | None:
    if len(text) > _MAX_LENGTH or not text.replace("\n", "").isprintable():
        return None
    spans: dict[KeyPath, Span] = {}
    try:
        fields, end = _mapping(text, (), "", start := _skip(text, 0), spans)
    except _NotSimple:
        return None
    if fields:
        spans[()] = Span(0, start, end)
    return Header(fields, spans, text, first_line) if end == len(text) else None


def has_dialogue(header: Header) -> bool:
    """A description that runs on into an example can be valid YAML, with the speakers as keys."""
    return "description" in header.fields and _SPEAKER.search(f"\n{header.text}") is not None


def _mapping(
    text: str, path: KeyPath, margin: str, at: int, spans: dict[KeyPath, Span]
) -> tuple[dict[str, Any], int]:
    """The entries with this margin, and where the line after them starts."""
    fields: dict[str, Any] = {}
    while (entry := _ENTRY.match(text, at)) and entry[1] == margin:
        if (key := entry[2]) in fields:
            raise _NotSimple
        fields[key], at = _value(text, (*path, key), entry, spans)
    return fields, at


def _value(
    text: str, path: KeyPath, entry: re.Match[str], spans: dict[KeyPath, Span]
) -> tuple[Any, int]:
    """An entry's value, and where the next entry starts."""
    written, following = (entry[3] or "").rstrip(" "), _skip(text, entry.end())
    start, end = entry.start(3), entry.start(3) + len(written)
    value: Any
    if written[:1] == "[":
        value = _flow_list(text, path, start, end, spans)
    elif written:
        value = _scalar(written, path)
    elif (first := _ITEM.match(text, following)) and len(first[1]) >= len(entry[1]):
        value, following = _block_list(text, path, first, spans)
        start, end = first.end(1), _word_at(text, following)
    elif (first := _ENTRY.match(text, following)) and len(first[1]) > len(entry[1]):
        value, following = _mapping(text, path, first[1], following, spans)
        start, end = first.end(1), _word_at(text, following)
    else:
        value, start, end = None, entry.end(2) + 1, entry.end(2) + 1
    spans[path] = Span(entry.start(2), start, end)
    return value, following


def _block_list(
    text: str, path: KeyPath, first: re.Match[str], spans: dict[KeyPath, Span]
) -> tuple[list[Any], int]:
    items: list[Any] = []
    following = first.start()
    while (item := _ITEM.match(text, following)) and item[1] == first[1]:
        place, written, at = (*path, len(items)), item[2].rstrip(" "), item.start(2)
        items.append(_scalar(written, place))
        spans[place] = Span(at, at, at + len(written))
        following = _skip(text, item.end())
    return items, following


def _flow_list(
    text: str, path: KeyPath, start: int, end: int, spans: dict[KeyPath, Span]
) -> list[Any]:
    if fold(str(path[0])) in BRACKETED_TEXT_KEYS:
        raise _NotSimple
    items: list[Any] = []
    at, is_closed = start + 1, text[start:end] == "[]"
    while not is_closed:
        if (item := _FLOW_ITEM.match(text, at, end)) is None:
            raise _NotSimple
        place = (*path, len(items))
        items.append(_scalar(item[1], place))
        spans[place] = Span(item.start(1), *item.span(1))
        at, is_closed = item.end(), bool(item[2])
    return items


def _scalar(written: str, path: KeyPath) -> Any:
    if (found := _SCALAR.fullmatch(written)) is None:
        raise _NotSimple
    if not found[1]:
        return composed(written[1:-1])
    if ": " in written or " #" in written or written[-1] == ":" or is_retyped(written, path):
        raise _NotSimple
    return plain_value(composed(written), path)


def _word_at(text: str, line: int) -> int:
    return len(text) - len(text[line:].lstrip(" "))


def _skip(text: str, at: int) -> int:
    """Past blank lines and comments."""
    skipped = _SKIPPED.match(text, at) if text[at : at + 1] in " \n#" else None
    return skipped.end() if skipped else at
