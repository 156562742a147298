"""Splits a file into its header and its body, and writes new ones."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any

import frontmatter
import yaml
from frontmatter.default_handlers import BaseHandler

from cortex.documents.header import Header
from cortex.documents.json_header import read_json
from cortex.documents.loose_yaml import read_yaml
from cortex.documents.markdown import prose_lines
from cortex.documents.marked_blocks import unmarked_lines
from cortex.documents.text import decode_document, unix_lines
from cortex.problems import Unreadable

_OPENING = re.compile(r"---+[ \t\xa0]*(?:\n|\Z)")
_LATE_HEADER = re.compile(
    r"\s*+(?:```\w*\n|(?:(?><!--.*?-->|#[^\n]*)\s*+){1,9})"
    r"---[ \t]*\n(?P<header>(?:name|description|id|globs|applyTo):.*?\n)---",
    re.DOTALL,
)
_GRANTING_KEYS = ("permissions", "hooks")


class Syntax(StrEnum):
    MARKDOWN = "markdown"
    """Markdown, with an optional YAML header between two lines of `---`."""
    YAML = "yaml"
    JSON = "json"
    INSTRUCTIONS = "instructions"
    """Markdown with no header, less the blocks that Cortex keeps in it."""
    GRANTS = "grants"
    """JSON, of which only `permissions` and `hooks` are read: the rest may hold credentials."""


@dataclass(frozen=True, slots=True)
class Document:
    text: str
    """All that the syntax reads of the file, with Unix line ends. It parses to the same content."""
    header: Header
    body: str = ""
    """What follows the header, without the blank lines round it."""
    body_line: int = 1
    encoding: str = "utf-8"
    body_lines: tuple[int, ...] = ()
    """The number of each line of the body, where lines of the file may be left out of it."""

    def line_of(self, index: int) -> int:
        """The file's line for a line of the body, counted from 0."""
        return self.body_lines[index] if self.body_lines else self.body_line + index

    @property
    def fields(self) -> Mapping[str, Any]:
        return self.header.fields


class _Handler(BaseHandler):
    """Stands in for the library's YAML handler, which loses headers and strips bodies."""

    FM_BOUNDARY = _OPENING

    def detect(self, text: str) -> bool:
        return _opening(text) is not None

    def split(self, text: str) -> tuple[str, str]:
        opening = _opening(text)
        assert opening is not None
        start, indent = opening
        # A fence may have a space astray, but one that is further in belongs to a block of text.
        for margin in (rf"[ \t]{{0,{indent + 1}}}", r"[ \t]*"):
            fence = re.compile(rf"^{margin}---+[ \t\xa0]*(?:\n|\Z)", re.MULTILINE)
            if closing := fence.search(text, start):
                return text[start : closing.start()], text[closing.end() :]
        raise Unreadable(
            "unclosed-header",
            "the header that opens here never closes",
            max(1, text.count("\n", 0, start)),
            'Add a line of "---" after the last field.',
        )

    def load(self, fm: str) -> dict[str, Any]:
        return dict(read_yaml(fm).fields)

    def export(self, metadata: dict[str, object], **kwargs: object) -> str:
        return write_yaml(metadata)

    def format(self, post: frontmatter.Post, **kwargs: object) -> str:
        body = f"\n{post.content}\n" if post.content else ""
        return f"---\n{self.export(post.metadata)}---\n{body}"


_HANDLER = _Handler()


def read_document(data: bytes, syntax: Syntax = Syntax.MARKDOWN) -> Document:
    """Raises Unreadable, and nothing else, whatever the bytes."""
    decoded = decode_document(data)
    return parse_document(decoded.text, syntax, decoded.encoding)


def parse_document(
    text: str, syntax: Syntax = Syntax.MARKDOWN, encoding: str = "utf-8"
) -> Document:
    text = unix_lines(text)
    _refuse_conflict_markers(text)
    if syntax is Syntax.INSTRUCTIONS:
        return _instructions(text, encoding)
    if syntax is Syntax.GRANTS:
        return _grants(text, encoding)
    if syntax is not Syntax.MARKDOWN:
        header = read_json(text) if syntax is Syntax.JSON else read_yaml(text)
        return Document(text, header, encoding=encoding)
    header, rest = Header(), text
    if opening := _opening(text):
        written, rest = _HANDLER.split(text)
        header = read_yaml(written, text.count("\n", 0, opening[0]) + 1)
    start, end = _without_blank_lines(rest)
    body_line = text.count("\n", 0, len(text) - len(rest) + start) + 1
    return Document(text, header, rest[start:end], body_line, encoding)


def _instructions(whole: str, encoding: str) -> Document:
    lines = unmarked_lines(whole)
    text = "\n".join(line for _, line in lines)
    start, end = _without_blank_lines(text)
    numbers = tuple(number for number, _ in lines[text.count("\n", 0, start) :])
    return Document(
        text, Header(), text[start:end], numbers[0] if numbers else 1, encoding, numbers
    )


def _grants(whole: str, encoding: str) -> Document:
    header = read_json(whole)
    fields = {key: value for key, value in header.fields.items() if key in _GRANTING_KEYS}
    spans = (header.spans[(key,)] for key in fields)
    members = ",".join(f"\n  {whole[span.key : span.end]}" for span in spans)
    return Document(f"{{{members}\n}}\n", replace(header, fields=fields), encoding=encoding)


def header_text(text: str) -> str | None:
    """What stands where a header would, even if it never closes. None without an opening."""
    if not _HANDLER.detect(text):
        return None
    try:
        return _HANDLER.split(text)[0]
    except Unreadable:
        return text


def late_header(text: str) -> tuple[int, str] | None:
    """The line and text of what is meant as a header, but follows a comment, title or fence."""
    found = _LATE_HEADER.match(text, 0, 20_000)
    return (text.count("\n", 0, found.start("header")), found["header"]) if found else None


def write_document(fields: Mapping[str, Any], body: str = "") -> str:
    """The text of a new file. Never use it on a user's own: splice that instead."""
    post = frontmatter.Post(body)
    post.metadata = dict(fields)
    return frontmatter.dumps(post, handler=_HANDLER)


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True

    def represent_str(self, data: str) -> yaml.ScalarNode:
        # Escapes keep every value on its own line, where nothing in it can pass for a fence.
        breaks = re.search("[\n\x85\u2028\u2029]", data)
        return self.represent_scalar("tag:yaml.org,2002:str", data, '"' if breaks else None)


_Dumper.add_representer(str, _Dumper.represent_str)


def write_yaml(fields: Mapping[str, Any]) -> str:
    if not fields:
        return ""
    return yaml.dump(dict(fields), Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=2**30)


def _opening(text: str) -> tuple[int, int] | None:
    """Where the header's first line starts, and how far its fence is indented."""
    start = len(text) - len(text.lstrip(" \t\n\xa0\ufeff\u200b"))
    fence = _OPENING.match(text, start)
    return (fence.end(), start - text.rfind("\n", 0, start) - 1) if fence else None


def _without_blank_lines(text: str) -> tuple[int, int]:
    content = text.lstrip(" \t\n")
    if not content:
        return 0, 0
    start = text.rfind("\n", 0, len(text) - len(content)) + 1
    end = text.find("\n", len(text.rstrip(" \t\n")))
    return start, len(text) if end < 0 else end


def _refuse_conflict_markers(text: str) -> None:
    if "<<<<<<< " not in text or "\n>>>>>>> " not in text:
        return
    for number, line in prose_lines(text):
        if line.startswith("<<<<<<< "):
            hint = "Finish the merge: keep one side and delete the markers."
            raise Unreadable("conflict-markers", "a merge conflict starts here", number + 1, hint)
