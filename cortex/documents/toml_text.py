"""Reads TOML as a header."""

import re
from typing import Any

from cortex.documents import header
from cortex.documents.header import Header, KeyPath, Span
from cortex.problems import Unreadable


def read_toml(text: str) -> Header:
    """The parser keeps no places, so each key is looked for after the one above it."""
    import tomllib

    try:
        values = tomllib.loads(text)
    except ValueError as fault:
        cause, _, place = str(fault).partition(" (at ")
        line = int(found[0]) if (found := re.search(r"\d+", place)) else text.count("\n") + 1
        raise Unreadable(
            "invalid-toml", f"not valid TOML: {cause}", line, "Check its quotes and brackets."
        ) from None
    except RecursionError:
        raise header.too_deep(1) from None
    spans: dict[KeyPath, Span] = {}
    return Header(_plain(values, (), text, 0, spans), spans, text)


def _plain(value: Any, path: KeyPath, text: str, at: int, spans: dict[KeyPath, Span]) -> Any:
    if len(path) > header.MAX_DEPTH:
        raise header.too_deep(text.count("\n", 0, at) + 1)
    if isinstance(value, list):
        return [_plain(item, (*path, n), text, at, spans) for n, item in enumerate(value)]
    if not isinstance(value, dict):
        return value if isinstance(value, str | int | bool) else str(value)
    members = {}
    for key, item in value.items():
        # Each search may read the whole text, so a file with very many keys gets no more lines.
        start = key_offset(text, key, at) if len(spans) < 1000 else at
        spans[*path, key] = Span(start, start, start)
        members[key] = _plain(item, (*path, key), text, start, spans)
    return members


def key_offset(text: str, key: str, after: int) -> int:
    """Where a key of TOML or YAML is first written, from the line of an offset on."""
    pattern = re.compile(rf"""(?m)^[^#\n]*?(?<![\w-])({re.escape(key)})["']?[ \t]*[]=.:]""")
    found = pattern.search(text, text.rfind("\n", 0, after) + 1)
    return found.start(1) if found else after
