"""The one way that a note comes to be stored, with every check that it must pass."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

from cortex.documents.header import MAX_DEPTH, Header, too_deep
from cortex.jsonable import jsonable
from cortex.memory.fields import conform_note, field_errors, misspelt_keys
from cortex.memory.files import write_note
from cortex.memory.kinds import Kind, Tier
from cortex.memory.note import Note
from cortex.memory.places import new_id, note_path
from cortex.memory.thresholds import settings_in
from cortex.memory.times import write_time
from cortex.problems import Finding, Refusal, Unreadable
from cortex.secrets import find_secrets
from cortex.storage.plan import Plan, Write
from cortex.workspace.context import Context
from cortex.workspace.enforcement import enforce_each
from cortex.workspace.requests import current_request

_KNOWLEDGE_DEFAULTS = {"category": "general", "hallType": "general"}


def plan_notes(
    context: Context, project: str, *drafts: Mapping[str, Any]
) -> tuple[list[Note], Plan]:
    """New notes, and the steps that write them. Call it inside a transaction.

    `project` comes from `project_to_write`. A draft has the keys of its kind's schema, as in
    `{"kind": "risk", "content": "…", "files": ["src/"], "agentId": "builder"}`; None is no value.
    The author and the session default to the current request's.
    """
    request, now = current_request(), context.clock()
    known = {"agentId": request.actor, "sessionId": request.session}
    notes, steps = [], []
    for number, draft in enumerate(drafts):
        fields = checked_fields(jsonable({k: v for k, v in draft.items() if v is not None}))
        if fields.get("kind") == Kind.KNOWLEDGE:
            fields |= {k: v for k, v in _KNOWLEDGE_DEFAULTS.items() if k not in fields}
        fields |= {key: value for key, value in known.items() if value and key not in fields}
        note = completed(project, fields, now + timedelta(microseconds=number))
        steps.append(write_step(context, note))
        notes.append(note)
    enforce_rules(context, project, notes)
    return notes, tuple(steps)


def checked_fields(draft: Mapping[str, Any]) -> dict[str, Any]:
    """A draft in its schema's spelling. One that breaks the schema is refused."""
    try:
        # First, because the other messages quote what they refuse.
        refuse_credentials(draft)
        conformed = conform_note(Header(draft))
    except Unreadable as fault:
        raise _refusal(fault) from None
    for finding in field_errors(conformed, ""):
        raise Refusal(finding.code, 422, finding.message, finding.hint)
    if "verbatim" in conformed.values:
        raise Refusal("invalid-value", 422, '"verbatim" is written by Cortex', "Leave it out.")
    return conformed.values


def misspelt(fields: Mapping[str, Any], path: str, line: int = 1) -> tuple[Finding, ...]:
    found = misspelt_keys(conform_note(Header(fields)), path)
    return tuple(replace(finding, line=line) for finding in found)


def completed(project: str, fields: Mapping[str, Any], now: datetime) -> Note:
    """The note that checked fields make, with an id and a time unless they bring their own."""
    identifier = fields.get("id") or new_id(fields.get("title") or fields["content"])
    whole = {"id": identifier, "kind": Kind.MEMORY.value, **fields}
    whole.setdefault("createdAt", write_time(now))
    return Note(project, note_path(project, identifier), whole)


def write_step(context: Context, note: Note) -> Write:
    """It may be applied only after `enforce_rules`."""
    if note.tier is Tier.IDENTITY_CORE:
        for fault in filter(None, (setting.fault for setting in settings_in(note))):
            hint = 'Write it as in "my demotion threshold for LONG_TERM is 0.3".'
            raise Refusal("invalid-value", 422, fault, hint)
    if (context.root / note.path).exists():
        raise Refusal("duplicate-id", 409, f"{note.path} exists", "Give the note another id.")
    try:
        return Write(note.path, write_note(note.fields))
    except Unreadable as fault:
        raise _refusal(fault) from None


def enforce_rules(context: Context, project: str, notes: Iterable[Note]) -> None:
    enforce_each(context, "memory.store", ({"note": note} for note in notes), project)


def refuse_credentials(fields: Mapping[str, Any]) -> None:
    for key, value in fields.items():
        for secret in find_secrets("\n".join(_texts(key, value, 0))):
            place = "a key" if find_secrets(key) else f'"{key}"'
            message = f"{place} holds a credential ({secret.kind})"
            hint = "Take it out, and say where it is kept. A note stays in git history for good."
            raise Refusal("secret", 422, message, hint)


def _texts(key: str, value: object, depth: int) -> Iterator[str]:
    """Each value with its key, since `password: …` is told by its name."""
    if depth > MAX_DEPTH:
        raise too_deep(1)
    if isinstance(value, Mapping):
        yield key
        for name, item in value.items():
            yield from _texts(name, item, depth + 1)
    elif isinstance(value, list):
        for item in value:
            yield from _texts(key, item, depth + 1)
    else:
        yield f"{key}: {value}"


def _refusal(fault: Unreadable) -> Refusal:
    if fault.code == "limit-exceeded":
        message = f"the note is too large: {fault.message}"
        return Refusal(fault.code, 413, message, "Split it, or keep the bulk in a file.")
    if fault.code == "duplicate-key":
        return Refusal(fault.code, 422, f"{fault.message.split(' is set ')[0]} is given twice")
    return Refusal(fault.code, 422, fault.message, fault.hint)
