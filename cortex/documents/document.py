"""Splits a file into its header and its body."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import lru_cache
from typing import Any

from cortex.documents.header import Header
from cortex.documents.json_text import JsonText, read_json
from cortex.documents.markdown import prose_lines
from cortex.documents.marked_blocks import unmarked_lines
from cortex.documents.simple_yaml import has_dialogue, read_simple
from cortex.documents.text import decode_document, unix_lines
from cortex.documents.toml_text import read_toml
from cortex.problems import Unreadable
from cortex.secrets import REDACTED, Secret, find_secrets, redact_values, replaced

_OPENING = re.compile(r"---+[ \t\xa0]*(?:\n|\Z)")
_LATE_HEADER = re.compile(
    r"\s*+(?:```\w*\n|(?:(?><!--.*?-->|#[^\n]*)\s*+){1,9})"
    r"---[ \t]*\n(?P<header>(?:name|description|id|globs|applyTo):.*?\n)---",
    re.DOTALL,
)
_NOT_BLANK = re.compile(r"[^ \t\n]")
_STAND_IN = "CortexRedactedThis"
_GRANTING_KEYS = ("permissions", "hooks")


class Syntax(StrEnum):
    MARKDOWN = "markdown"
    """Markdown, with an optional YAML header between two lines of `---`."""
    YAML = "yaml"
    JSON = "json"
    JSONC = "jsonc"
    """JSON that may have comments."""
    TOML = "toml"
    INSTRUCTIONS = "instructions"
    """Markdown with no header, less the blocks that Cortex keeps in it."""
    GRANTS = "grants"
    """JSON, of which only `permissions` and `hooks` are read: the rest may hold credentials."""


@dataclass(frozen=True, slots=True)
class Document:
    before: str
    """The text up to the body. The whole is put together when it is wanted, to save memory."""
    header: Header
    body: str = ""
    """What follows the header, without the blank lines round it."""
    after: str = ""
    body_line: int = 1
    encoding: str = "utf-8"
    body_lines: tuple[int, ...] = ()
    """The number of each line of the body, where lines of the file may be left out of it."""
    original: "Document | None" = None
    """The same with its credentials, if `parse_redacted` has taken any out."""
    secrets: tuple[Secret, ...] = ()

    @property
    def as_written(self) -> "Document":
        """For hashing and for copying the file. It must never be shown."""
        return self.original or self

    @property
    def text(self) -> str:
        """All that the syntax reads of the file, with Unix line ends. It parses to the same."""
        return f"{self.before}{self.body}{self.after}"

    def line_of(self, index: int) -> int:
        """The file's line for a line of the body, counted from 0."""
        return self.body_lines[index] if self.body_lines else self.body_line + index

    @property
    def fields(self) -> Mapping[str, Any]:
        return self.header.fields


def read_document(data: bytes, syntax: Syntax = Syntax.MARKDOWN) -> Document:
    """Raises Unreadable, and nothing else, whatever the bytes."""
    decoded = decode_document(data)
    return parse_document(decoded.text, syntax, decoded.encoding)


def parse_document(
    text: str, syntax: Syntax = Syntax.MARKDOWN, encoding: str = "utf-8"
) -> Document:
    text = unix_lines(text)
    refuse_conflict_markers(text)
    if syntax is Syntax.INSTRUCTIONS:
        return _instructions(text, encoding)
    if syntax is Syntax.GRANTS:
        return _grants(text, encoding)
    if syntax is not Syntax.MARKDOWN:
        return Document(text, _WHOLE_FILES[syntax](text), encoding=encoding)
    if opening := _opening(text):
        last, after = _closing(text, *opening)
        header = _read_yaml(text[opening[0] : last], text.count("\n", 0, opening[0]) + 1)
    else:
        header, after = Header(), 0
    start, end = _without_blank_lines(text, after)
    body_line = text.count("\n", 0, start) + 1
    return Document(text[:start], header, text[start:end], text[end:], body_line, encoding)


def read_redacted(data: bytes, path: str, syntax: Syntax = Syntax.MARKDOWN) -> Document:
    decoded = decode_document(data)
    return parse_redacted(decoded.text, path, syntax, decoded.encoding)


def parse_redacted(text: str, path: str, syntax: Syntax, encoding: str = "utf-8") -> Document:
    """The document with a mark in place of each credential, in its text and in its fields."""
    text = unix_lines(text)
    if not (secrets := find_secrets(text, path)):
        return parse_document(text, syntax, encoding)
    try:
        # The mark itself would be a list to YAML, so a plain word stands in for it.
        masked = parse_document(replaced(text, secrets, _STAND_IN), syntax, encoding)
    except Unreadable as fault:
        raise Unreadable(fault.code, _marked(fault.message), fault.line, fault.hint) from None
    before, body, after = map(_marked, (masked.before, masked.body, masked.after))
    return replace(
        masked,
        before=before,
        header=replace(masked.header, fields=redact_values(masked.fields, _marked)),
        body=body,
        after=after,
        original=parse_document(text, syntax, encoding),
        secrets=tuple(secrets),
    )


def _marked(text: str) -> str:
    return text.replace(_STAND_IN, REDACTED)


def _instructions(whole: str, encoding: str) -> Document:
    lines = unmarked_lines(whole)
    text = "\n".join(line for _, line in lines)
    start, end = _without_blank_lines(text)
    numbers = tuple(number for number, _ in lines[text.count("\n", 0, start) :])
    first = numbers[0] if numbers else 1
    return Document(text[:start], Header(), text[start:end], text[end:], first, encoding, numbers)


def _grants(whole: str, encoding: str) -> Document:
    header = read_json(whole)
    fields = {key: value for key, value in header.fields.items() if key in _GRANTING_KEYS}
    spans = (header.spans[(key,)] for key in fields)
    members = ",".join(f"\n  {whole[span.key : span.end]}" for span in spans)
    return Document(f"{{{members}\n}}\n", replace(header, fields=fields), encoding=encoding)


def header_text(text: str) -> str | None:
    """What stands where a header would, even if it never closes. None without an opening."""
    if (opening := _opening(text)) is None:
        return None
    try:
        return text[opening[0] : _closing(text, *opening)[0]]
    except Unreadable:
        return text


def late_header(text: str) -> tuple[int, str] | None:
    """The line and text of what is meant as a header, but follows a comment, title or fence."""
    found = _LATE_HEADER.match(text, 0, 20_000)
    return (text.count("\n", 0, found.start("header")), found["header"]) if found else None


def _read_yaml(text: str, first_line: int = 1) -> Header:
    header = read_simple(text, first_line)
    if header is not None and not has_dialogue(header):
        return header
    from cortex.documents.loose_yaml import read_yaml

    return read_yaml(text, first_line)


_WHOLE_FILES: Mapping[Syntax, Callable[[str], Header]] = {
    Syntax.YAML: _read_yaml,
    Syntax.JSON: read_json,
    Syntax.JSONC: lambda text: JsonText(text, has_comments=True).header,
    Syntax.TOML: read_toml,
}


def _closing(text: str, start: int, indent: int) -> tuple[int, int]:
    """Where the header's closing fence starts and ends."""
    # A fence may have a space astray, but one that is further in belongs to a block of text.
    for margin in (f"{{0,{indent + 1}}}", "*"):
        if closing := _fence(margin).search(text, start - 1):
            return closing.start() + 1, closing.end()
    raise Unreadable(
        "unclosed-header",
        "the header that opens here never closes",
        max(1, text.count("\n", 0, start)),
        'Add a line of "---" after the last field.',
    )


@lru_cache(maxsize=16)
def _fence(margin: str) -> re.Pattern[str]:
    return re.compile(rf"\n[ \t]{margin}---+[ \t\xa0]*(?:\n|\Z)")


def _opening(text: str) -> tuple[int, int] | None:
    """Where the header's first line starts, and how far its fence is indented."""
    start = len(text) - len(text.lstrip(" \t\n\xa0\ufeff\u200b"))
    fence = _OPENING.match(text, start)
    return (fence.end(), start - text.rfind("\n", 0, start) - 1) if fence else None


def _without_blank_lines(text: str, after: int = 0) -> tuple[int, int]:
    if (content := _NOT_BLANK.search(text, after)) is None:
        return after, after
    start = max(after, text.rfind("\n", after, content.start()) + 1)
    end = text.find("\n", len(text.rstrip(" \t\n")))
    return start, len(text) if end < 0 else end


def refuse_conflict_markers(text: str) -> None:
    if "<" not in text or "<<<<<<< " not in text or "\n>>>>>>> " not in text:
        return
    for number, line in prose_lines(text):
        if line.startswith("<<<<<<< "):
            hint = "Finish the merge: keep one side and delete the markers."
            raise Unreadable("conflict-markers", "a merge conflict starts here", number + 1, hint)
