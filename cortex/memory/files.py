"""Reads, checks and writes a note's file, so that every value comes back exactly."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from cortex.documents.document import Document, parse_document, read_document, read_redacted
from cortex.documents.header import Header
from cortex.documents.lists import typed_list
from cortex.documents.records import canonical_json
from cortex.documents.schemas import check_schema, schema
from cortex.documents.spelling import closest, fold
from cortex.documents.text import unix_lines
from cortex.documents.vocabulary import Conformed, conform, known_keys
from cortex.documents.writing import write_document
from cortex.memory.events import read_event
from cortex.memory.note import (
    NOTE_PATH,
    TIME_HINT,
    Kind,
    Note,
    events_folder,
    field_choice,
    linked_path,
    notes_folder,
    read_time,
)
from cortex.problems import Finding, Refusal, Unreadable, error, warning
from cortex.search.item import Item
from cortex.storage.tree import Tree

_TIMES = ("createdAt", "validFrom", "validUntil")
_LISTS = ("tags", "files", "contributors", "adoptedBy")
_EXACT = ("id", "title", "content")

_VERBATIM = "verbatim"
_UNWRITABLE = re.compile("[\0\ud800-\udfff]")
_CONFLICT_MARKER = re.compile(r"^(?=<<<<<<< |>>>>>>> )", re.MULTILINE)

FAULT_KEY = "fault"


def conform_note(header: Header) -> Conformed:
    """Raises Unreadable if two keys turn out to be one."""
    conformed = conform(header, _kind(header.fields).schema_name)
    values = dict(conformed.values)
    for key in values.keys() & {*_LISTS, *_EXACT}:
        typed = header.fields[str(conformed.written[(key,)][0])]
        if isinstance(typed, str) and key in _EXACT:
            values[key] = typed
        elif isinstance(typed, str) and isinstance(values[key], list):
            values[key] = typed_list(typed)
    return replace(conformed, values=values)


def field_errors(conformed: Conformed, path: str) -> list[Finding]:
    values = conformed.values
    faults = check_schema(_kind(values).schema_name, values, path, conformed.line)
    return faults or [
        error(code, message, path, conformed.line(key), hint)
        for code, key, message, hint in _faults_of_meaning(values)
    ]


def misspelt_keys(conformed: Conformed, path: str) -> list[Finding]:
    known = known_keys(_kind(conformed.values).schema_name)
    return [
        warning(
            "misspelt-key",
            f'"{key}" is kept, but means nothing to Cortex',
            path,
            conformed.line(key),
            f'Did you mean "{meant}"?',
        )
        for key in conformed.values
        if key not in known and (meant := closest(key, known))
    ]


def _kind(fields: Mapping[str, Any]) -> Kind:
    """An unknown kind counts as plain memory here, whose schema then reports it."""
    typed = next((value for key, value in fields.items() if fold(key) == "kind"), None)
    try:
        return Kind(field_choice("kind", str(typed))) if typed else Kind.MEMORY
    except Refusal:
        return Kind.MEMORY


def _faults_of_meaning(values: Mapping[str, Any]) -> Iterator[tuple[str, str, str, str]]:
    if not values.get("content", "").strip():
        code = "invalid-value" if "content" in values else "missing-field"
        yield code, "content", 'the note has no "content"', "Write what should be remembered."
    times = {key: read_time(values[key]) for key in _TIMES if key in values}
    for key in (key for key, time in times.items() if time is None):
        yield "invalid-value", key, f'"{key}" cannot be "{values[key][:60]}"', TIME_HINT
    start, end = times.get("validFrom"), times.get("validUntil")
    if start and end and end < start:
        yield "invalid-value", "validUntil", '"validUntil" is before "validFrom"', "Correct one."
    for file in (file for file in values.get("files", ()) if linked_path(file) is None):
        hint = "Write the path from the top of the workspace, as in src/app.py or src/."
        yield "invalid-value", "files", f'"{file}" is not a path inside the workspace', hint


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


def note_item(project: str, name: str, data: bytes) -> Item:
    note, findings = read_note(f"{notes_folder(project)}/{name}", data)
    if note is None:
        return _faulty(findings[0])
    return Item(
        id=note.id,
        text="\n".join([note.content, *_own_texts(note)]),
        title=note.title or "",
        author=note.agent_id or "",
        time=note.created_at.timestamp() if "createdAt" in note.fields else None,
        thread=note.session_id or "",
        payload=note.fields,
        keys=(id_key(note.id), *(file_key(linked_path(file) or "") for file in note.files)),
        detail=" ".join([*note.tags, *note.files]),
    )


def event_item(project: str, name: str, data: bytes) -> Item:
    path = f"{events_folder(project)}/{name}"
    try:
        event = read_event(path, data)
    except Unreadable as fault:
        return _faulty(fault.finding(path))
    return Item(event.id, "", payload=event.to_json())


def fault_of(item: Item) -> Finding:
    return error(*item.payload)


def id_key(identifier: str) -> str:
    return f"id:{identifier}"


def file_key(path: str) -> str:
    return f"file:{path}"


def _faulty(finding: Finding) -> Item:
    parts = [finding.code, finding.message, finding.path, finding.line, finding.hint]
    return Item("", "", payload=parts, keys=(FAULT_KEY,))


def _own_texts(note: Note) -> Iterator[str]:
    """What the kind's own fields say in words: a workaround is as worth finding as its blocker."""
    for key, rules in schema(note.kind.schema_name)["properties"].items():
        value = None if "enum" in rules else note.fields.get(key)
        for entry in value if isinstance(value, list) else [value]:
            parts = entry.values() if isinstance(entry, dict) else [entry]
            yield from (part for part in parts if isinstance(part, str))
