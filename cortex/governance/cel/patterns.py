"""Matches RE2 patterns in linear time.

RE2 itself has no build for Alpine. Rust's engine is its descendant, and comes with pydantic-core.
The few forms that the two read differently are rewritten here.
"""

import re
from collections.abc import Callable
from functools import lru_cache

from cortex.governance.cel.values import NoValue

_CLASS = r"\[\^?\]?(?:\[:\^?[a-z]+:\]|\\.|[^\]\\])*+\]"
_SHARED_ESCAPE = r"\\(?:[pPx]\{[^{}]*\}|[0-7]{1,3}|.)"
_OUTSIDE = rf"(?s)\\Q.*?(?:\\E|\Z)|{_SHARED_ESCAPE}|{_CLASS}|\{{\d+(?:,\d*)?\}}|[{{}}\]]"
_INSIDE = rf"(?s)\[:\^?[a-z]+:\]|\\x[0-9a-fA-F]{{2}}|{_SHARED_ESCAPE}|."
# RE2's classes are ASCII, and its \s has no vertical tab.
_CLASSES = {"d": "0-9", "w": "0-9A-Za-z_", "s": r"\t\n\f\r "}


@lru_cache(maxsize=64)
def searcher(pattern: str) -> Callable[[str], bool]:
    """Says whether the pattern is found anywhere in a text."""
    from pydantic_core import SchemaError, SchemaValidator, core_schema

    rewritten = re.sub(_OUTSIDE, lambda found: _rewritten(found[0]), pattern)
    schema = core_schema.str_schema(pattern=rewritten, regex_engine="rust-regex")
    try:
        return SchemaValidator(schema).isinstance_python
    except SchemaError:
        raise NoValue(f'"{pattern[:60]}" is not a valid RE2 regular expression') from None


def _rewritten(part: str) -> str:
    if part.startswith("\\Q"):
        return "".join(map(_literal, part[2:].removesuffix("\\E")))
    if part in ("\\b", "\\B"):
        return f"(?-u:{part})"
    if part[0] == "\\":
        return _escape(part)
    if part[0] == "[":
        opening = "[^" if part[1] == "^" else "["
        return opening + _members(re.findall(_INSIDE, part[len(opening) : -1])) + "]"
    return _literal(part) if len(part) == 1 else part


def _members(parts: list[str]) -> str:
    """In a class, Rust gives a meaning to `[`, `&&`, `~~` and `--`, so each sign is spelt out."""
    written: list[str] = []
    may_start_range = False
    for number, part in enumerate(parts):
        is_range = part == "-" and may_start_range and number < len(parts) - 1
        is_class = re.match(r"\[:|\\[dwspDWSP]", part) is not None
        may_start_range = not (is_range or is_class or written[-1:] == ["-"])
        if is_range or part.startswith("[:"):
            written.append(part)
        else:
            written.append(_escape(part) if part[0] == "\\" else _literal(part))
    return "".join(written)


def _escape(part: str) -> str:
    letter = part[1]
    if letter.lower() in _CLASSES:
        return f"[{'^' * letter.isupper()}{_CLASSES[letter.lower()]}]"
    if letter == "0" or (letter.isdigit() and part[2:]):
        return _literal(chr(int(part[1:], 8)))
    if part[2:4] == "{^":
        return f"\\{letter.swapcase()}{{{part[4:]}"
    return part if letter.isalnum() else _literal(letter)


def _literal(character: str) -> str:
    return character if character.isalnum() else f"\\x{{{ord(character):x}}}"
