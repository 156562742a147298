"""Reads TOML as a header, writes it, and adds or removes one table in place."""

import contextlib
import re
from collections.abc import Mapping, Sequence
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


def write_toml(fields: Mapping[str, Any]) -> str:
    import tomlkit

    def value(each: Any) -> Any:
        is_long = isinstance(each, str) and "\n" in each and "\r" not in each
        return tomlkit.string(each, multiline=True) if is_long else each

    return tomlkit.dumps({key: value(each) for key, each in fields.items()})


def table_at(text: str, keys: Sequence[str]) -> Any:
    value: Any = read_toml(text).fields
    for depth, key in enumerate(keys):
        if not isinstance(value, dict):
            message = f'"{".".join(keys[:depth])}" is not a table'
            raise Unreadable("invalid-value", message, 1, "Make it one, or delete it.")
        if (value := value.get(key)) is None:
            return None
    return value


def with_table(text: str, keys: Sequence[str], table: Mapping[str, Any]) -> str:
    """At the end, unless the table above it is written inline and so takes no more."""
    import tomlkit

    written, newline = _table_text(text, keys, table)
    longer = f"{text}{newline if text else ''}{written}"
    with contextlib.suppress(Unreadable):
        read_toml(longer)
        return longer
    document, inline = tomlkit.parse(text), tomlkit.inline_table()
    inline.update(table)
    _holder(document, keys)[keys[-1]] = inline
    return document.as_string()


def without_table(text: str, keys: Sequence[str]) -> str:
    import tomlkit

    if (table := table_at(text, keys)) is None:
        return text
    # The library would take with it the comments that follow, which are about what comes next.
    written, newline = _table_text(text, keys, table)
    before, found, after = text.partition(written)
    if found and not before:
        return after.removeprefix(newline)
    if found and before.endswith(newline):
        is_spare = not after or after.startswith(newline) or before.endswith(newline * 2)
        return (before.removesuffix(newline) if is_spare else before) + after
    document = tomlkit.parse(text)
    del _holder(document, keys)[keys[-1]]
    return document.as_string()


def _table_text(text: str, keys: Sequence[str], table: Mapping[str, Any]) -> tuple[str, str]:
    newline = "\r\n" if "\r\n" in text else "\n"
    for key in reversed(keys):
        table = {key: table}
    return write_toml(table).replace("\n", newline), newline


def _holder(document: Any, keys: Sequence[str]) -> Any:
    for key in keys[:-1]:
        document = document[key]
    return document
