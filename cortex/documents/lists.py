"""Splits the lists that hosts take as one string: tools and globs.

The content hash rests on these rules, so they cannot change.
"""

import re
from collections.abc import Mapping
from typing import Any

COLLECTIONS = (list, dict)
_OPENERS, _CLOSERS = "([{", ")]}"


def split_outside_brackets(text: str, separators: str) -> list[str]:
    """`Bash(git add, git rm), Read` has two entries."""
    if len(separators) <= 2 and not any(opener in text for opener in _OPENERS):
        pieces = text.replace(separators[-1], separators[0]).split(separators[0])
        return [stripped for piece in pieces if (stripped := piece.strip(" \t\n"))]
    entries, depth, start = [], 0, 0
    for position, character in enumerate(text):
        if character in _OPENERS:
            depth += 1
        elif character in _CLOSERS:
            depth = max(0, depth - 1)
        elif depth == 0 and character in separators:
            entries.append(text[start:position])
            start = position + 1
    entries.append(text[start:])
    return [stripped for entry in entries if (stripped := entry.strip(" \t\n"))]


def scalar_text(value: object) -> str:
    """A header value as it was typed."""
    if isinstance(value, bool):
        return "true" if value else "false"
    return "" if value is None else str(value)


def comma_list(value: object) -> list[str] | None:
    """The entries of a list or of a comma-separated string; None for any other shape."""
    items = value if isinstance(value, list) else [value]
    if any(isinstance(item, COLLECTIONS) for item in items):
        return None
    return [entry for item in items for entry in split_outside_brackets(scalar_text(item), ",\n")]


def tool_list(value: object) -> list[str] | None:
    """Like `comma_list`, but a string with no comma is split at its spaces.

    An empty value is None: hosts read it as no list at all, which is the opposite of `[]`.
    """
    entries = comma_list(value)
    if entries is None or isinstance(value, list):
        return entries
    if len(entries) == 1:
        return split_outside_brackets(entries[0], " \t")
    return entries or None


def typed_list(text: str) -> list[str]:
    """As `comma_list`, and `["a", "b"]` has two entries too. `[slug]`, a file's name, has one."""
    if (found := re.fullmatch(r"""(?s)\[\s*(|["'].*|[^\[\]]*,[^\[\]]*)\]""", text.strip())) is None:
        return split_outside_brackets(text, ",\n")
    entries = re.findall(r"""'([^']*)'|"([^"]*)"|([^,\s][^,]*)""", found[1])
    return [entry for forms in entries if (entry := "".join(forms).strip())]


def canonical_value(value: Any) -> Any:
    """Every scalar as its text, so that quoting cannot matter."""
    if type(value) is str:
        return value.strip(" \t\n")
    if isinstance(value, Mapping):
        return {key: canonical_value(item) for key, item in value.items()}
    if isinstance(value, list):
        return [canonical_value(item) for item in value]
    return scalar_text(value).strip(" \t\n")
