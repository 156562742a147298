"""Brings a note's fields to their schema's spelling, and checks them."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from cortex.documents.header import Header
from cortex.documents.lists import typed_list
from cortex.documents.schemas import check_schema
from cortex.documents.spelling import closest, fold
from cortex.documents.vocabulary import Conformed, conform, known_keys
from cortex.memory.kinds import Kind, field_choice
from cortex.memory.places import linked_path
from cortex.memory.times import TIME_HINT, read_time
from cortex.problems import Finding, Refusal, error, warning

_TIMES = ("createdAt", "validFrom", "validUntil")
_LISTS = ("tags", "files", "contributors", "adoptedBy")
_EXACT = ("id", "title", "content")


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
