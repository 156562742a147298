"""Reads and writes a note's file, so that every value comes back exactly."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from cortex.documents.document import Document, parse_document, read_document, read_redacted
from cortex.documents.records import canonical_json
from cortex.documents.text import unix_lines
from cortex.documents.vocabulary import Conformed
from cortex.documents.writing import write_document
from cortex.memory.fields import conform_note, field_errors, misspelt_keys
from cortex.memory.note import Note
from cortex.memory.places import NOTE_PATH
from cortex.problems import Finding, Unreadable, error
from cortex.storage.tree import Tree

_VERBATIM = "verbatim"
_UNWRITABLE = re.compile("[\0\ud800-\udfff]")
_CONFLICT_MARKER = re.compile(r"^(?=<<<<<<< |>>>>>>> )", re.MULTILINE)


def read_notes(tree: Tree, only: Sequence[str] | None = None) -> tuple[list[Note], list[Finding]]:
    """The notes of any tree as their files have them, by path, and what is wrong in any."""
    tree.prefetch(paths := note_paths(tree) if only is None else only)
    read = [_note_in(tree, path) for path in paths]
    return [note for note, _ in read if note], [each for _, found in read for each in found]


def note_paths(tree: Tree) -> list[str]:
    return [p for p in tree.under("projects") if NOTE_PATH.fullmatch(p) and not tree.is_link(p)]


def _note_in(tree: Tree, path: str) -> tuple[Note | None, list[Finding]]:
    try:
        return read_note(path, tree.read(path))
    except Unreadable as fault:
        return None, [fault.finding(path)]


def read_note(path: str, data: bytes) -> tuple[Note | None, list[Finding]]:
    """The note is None if any finding is an error."""
    place = NOTE_PATH.fullmatch(path)
    assert place is not None
    try:
        document = read_redacted(data, path)
        conformed = _visible(document)
        conformed = replace(conformed, values=_with_verbatim(conformed))
    except Unreadable as fault:
        return None, [fault.finding(path)]
    if errors := field_errors(conformed, path):
        return None, errors
    remarks = [r.finding(path) for r in document.header.remarks if r.code == "yaml-surprise"]
    note = Note(place[1], path, {"id": place[2], **conformed.values})
    return note, remarks + misspelt_keys(conformed, path)


def duplicate_id(identifier: str, path: str, first: str) -> Finding:
    message = f'the id "{identifier}" is also that of {first}'
    return error("duplicate-id", message, path, 1, "Give one of them another id.")


def write_note(fields: Mapping[str, Any]) -> bytes:
    """Raises Unreadable if the file would be past a document's limits."""
    text = _text(fields)
    again = _visible(read_document(text.encode())).values
    altered = {key: value for key, value in fields.items() if not _same(key, fields, again)}
    if not altered:
        return text.encode()
    data = _text({**fields, _VERBATIM: json.dumps(altered)}).encode()
    read_document(data)
    return data


def _text(fields: Mapping[str, Any]) -> str:
    header = {key: _writable(value) for key, value in fields.items() if key != "content"}
    body = unix_lines(_writable(fields.get("content", "")))
    # A note may well quote a merge conflict. Indented, it cannot be taken for one.
    return write_document(header, _CONFLICT_MARKER.sub(" ", body)).rstrip("\n") + "\n"


def _writable(value: Any) -> Any:
    if isinstance(value, dict):
        return {_writable(key): _writable(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_writable(item) for item in value]
    return _UNWRITABLE.sub("\ufffd", value) if isinstance(value, str) else value


def _visible(document: Document) -> Conformed:
    conformed = conform_note(document.header)
    content = document.body or conformed.values.get("content", "")
    return replace(conformed, values={**conformed.values, "content": content})


def _with_verbatim(conformed: Conformed) -> dict[str, Any]:
    """Puts back each exact value, unless someone has edited the one that stands for it."""
    values = dict(conformed.values)
    if _VERBATIM not in values:
        return values
    try:
        exact = dict(json.loads(values.pop(_VERBATIM)))
    except (ValueError, TypeError, RecursionError):
        message = f'"{_VERBATIM}" is not the JSON that Cortex wrote'
        raise Unreadable(
            "invalid-value", message, conformed.line(_VERBATIM), "Delete it."
        ) from None
    unedited = _visible(parse_document(_text(values | exact))).values
    return values | {key: value for key, value in exact.items() if _same(key, values, unedited)}


def _same(key: str, first: Mapping[str, Any], second: Mapping[str, Any]) -> bool:
    """As JSON, where 1, 1.0 and true all differ."""
    return canonical_json(first.get(key)) == canonical_json(second.get(key))
