"""Repairs the faults that have one safe repair: one after which the file reads as it did before."""

import json
import re
from collections.abc import Callable, Collection, Iterator, Mapping

from cortex.documents.document import Document, Syntax, parse_document
from cortex.documents.header import KeyPath
from cortex.documents.lists import scalar_text
from cortex.documents.spelling import fold
from cortex.documents.text import decode_document
from cortex.problems import Unreadable

Edits = Mapping[int, str | None]
"""New lines by their number. None deletes one."""

_LINE = re.compile(r"([^\r\n]*)(\r*\n|\r|\Z)")
_COMMENT = re.compile(r"[ \t]+#.*")
_TEXT_KEYS = frozenset({"id", "name", "label", "description", "version", "versionsemver"})


def repaired(
    data: bytes, syntax: Syntax, codes: Collection[str], bare_keys: Collection[str] = ()
) -> bytes:
    """The file, less the faults with these codes. The host takes `bare_keys` as they stand."""
    decoded = decode_document(data)
    text = decoded.text
    for code, repair in _REPAIRS.items():
        if code in codes and syntax is Syntax.MARKDOWN:
            before = parse_document(text)
            edited = _edited(text, repair(before, bare_keys))
            text = edited if _reads_as(edited, before) else text
    # Without a byte-order mark the encoding is a guess, which only the author can confirm.
    return text.encode() if "not-utf8" in codes and decoded.has_mark else decoded.encode(text)


def _as_valid_yaml(document: Document, bare_keys: Collection[str]) -> Edits:
    """The reader has rewritten the header line for line, so its lines are the repair."""
    header, written = document.header, document.text.split("\n")
    keys = {header.line(key): key for key in header.fields}
    edits: dict[int, str | None] = {}
    key, last_kept = "", 0
    for number, new in enumerate(header.text.split("\n")[:-1], header.first_line):
        old, key = written[number - 1], keys.get(number, key)
        if not old.strip():
            continue
        is_comment = old.startswith("#") and old.strip() not in str(header.fields.get(key))
        if key in bare_keys or old == new or is_comment:
            last_kept = number
        elif not new:
            edits |= dict.fromkeys(range(last_kept + 1, number + 1))
        else:
            comment = _COMMENT.search(old)
            is_lost = comment and comment[0].strip() not in str(header.fields.get(key))
            edits[number] = new + comment[0] if comment and is_lost and "#" not in new else new
            last_kept = number
    return edits


def _with_text_quoted(code: str) -> Callable[[Document, Collection[str]], Edits]:
    def repair(document: Document, _: Collection[str]) -> Edits:
        header, written = document.header, document.text.split("\n")
        lines = {remark.line for remark in header.remarks if remark.code == code}
        edits = {}
        for path, value in _text_values(document):
            _key, start, end = header.spans[path]
            number = header.first_line + header.text.count("\n", 0, start)
            head = header.text[:start].rpartition("\n")[2]
            # Text that YAML cut short or unescaped differs from what was typed, and is in doubt.
            rest = written[number - 1].removeprefix(head + value)
            is_whole = header.text[start:end] == value and rest != written[number - 1]
            if number in lines and is_whole and (code == "yaml-retyped" or not rest.strip()):
                edits[number] = head + json.dumps(value, ensure_ascii=False) + rest
        return edits

    return repair


def _text_values(document: Document) -> Iterator[tuple[KeyPath, str]]:
    """Only where text is wanted: elsewhere a host may need the number."""
    for key, value in document.fields.items():
        held: dict[KeyPath, object] = {(key,): value} if fold(key) in _TEXT_KEYS else {}
        if key == "metadata" and isinstance(value, dict):
            held = {(key, name): item for name, item in value.items()}
        yield from ((p, scalar_text(v)) for p, v in held.items() if p in document.header.spans)


def _with_header_first(document: Document, _: Collection[str]) -> Edits:
    return dict.fromkeys(range(1, document.header.first_line - 1))


def _edited(text: str, edits: Edits) -> str:
    """Every line keeps its own ending."""
    lines = ((edits.get(n, line), end) for n, (line, end) in enumerate(_LINE.findall(text), 1))
    return "".join(line + end for line, end in lines if line is not None)


def _reads_as(text: str, before: Document) -> bool:
    try:
        after = parse_document(text)
    except Unreadable:
        return False
    return (after.fields, after.body) == (before.fields, before.body)


_REPAIRS: dict[str, Callable[[Document, Collection[str]], Edits]] = {
    "loose-yaml": _as_valid_yaml,
    "yaml-retyped": _with_text_quoted("yaml-retyped"),
    "yaml-surprise": _with_text_quoted("yaml-surprise"),
    "header-not-first": _with_header_first,
}
REPAIRABLE = frozenset({*_REPAIRS, "not-utf8"})
