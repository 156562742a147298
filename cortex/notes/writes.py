"""Stores a note, with every check that it must pass, and records what is done to one."""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from typing import Any

from cortex.context.context import Context, current_request
from cortex.context.enforcement import enforce_each
from cortex.context.projects import project_to_write
from cortex.context.search import cache_folder, drop_caches_with
from cortex.documents.header import MAX_DEPTH, Header, too_deep
from cortex.documents.spelling import listed
from cortex.jsonable import jsonable
from cortex.memory.events import AssociationType, Deed, Event
from cortex.memory.files import conform_note, field_errors, misspelt_keys, write_note
from cortex.memory.freshness import ABSENT, Checkout
from cortex.memory.note import (
    Kind,
    Note,
    Tier,
    enum_choice,
    field_choice,
    linked_path,
    new_id,
    note_path,
    write_time,
)
from cortex.memory.salience import Setting, settings_in
from cortex.memory.selection import moment
from cortex.memory.views import NoteView
from cortex.notes.linked import from_root, inside
from cortex.notes.neighbours import Similar, similar_to
from cortex.notes.store import NoteStore
from cortex.problems import Finding, Refusal, Unreadable, warning
from cortex.search.embedder import forget_vectors
from cortex.secrets import find_secrets
from cortex.storage.plan import Delete, Plan, Step, Write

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
    notes, steps, checkout = [], [], Checkout(context.root)
    for number, draft in enumerate(drafts):
        fields = checked_fields(jsonable({k: v for k, v in draft.items() if v is not None}))
        if fields.get("kind") == Kind.KNOWLEDGE:
            fields |= {k: v for k, v in _KNOWLEDGE_DEFAULTS.items() if k not in fields}
        fields |= {key: value for key, value in known.items() if value and key not in fields}
        if anchors := _written_about(checkout, fields.get("files", ())):
            fields.setdefault("writtenAbout", anchors)
        note = completed(project, fields, now + timedelta(microseconds=number))
        steps.append(write_step(context, note))
        notes.append(note)
    enforce_rules(context, project, notes)
    return notes, tuple(steps)


def _written_about(checkout: Checkout, files: Iterable[str]) -> list[dict[str, str]]:
    paths = dict.fromkeys(filter(None, map(linked_path, files)))
    hashes = {path: checkout.hash(path) if checkout.has(path) else ABSENT for path in paths}
    return [{"path": path, "hash": found} for path, found in hashes.items() if found]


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


@dataclass(frozen=True, slots=True)
class Stored:
    id: str
    path: str
    project: str
    kind: str
    tier: Tier
    understood: tuple[Setting, ...]
    """The thresholds that the note sets."""
    notice: str | None
    """The same in words, or why a note that speaks of a threshold sets none."""
    plan: Plan
    problems: tuple[Finding, ...] = ()
    similar: tuple[Similar, ...] = ()
    """Notes that it may contradict, and might supersede."""


@dataclass(frozen=True, slots=True)
class Recorded:
    id: str
    event: Event
    note: NoteView | None
    """As it now is. None once it is deleted, and in a dry run."""
    plan: Plan


def store(
    context: Context,
    project: str | None,
    draft: Mapping[str, Any],
    dry_run: bool,
    supersedes: str | None = None,
) -> Stored:
    files = draft.get("files")
    if isinstance(files, list | tuple):
        draft = {**draft, "files": [from_root(context, file) for file in files] or None}
    with _writing(context, project, dry_run) as (note_store, steps):
        (note,), writes = plan_notes(context, note_store.project, draft)
        if "id" in draft and note.id in note_store.names:
            raise Refusal("duplicate-id", 409, f'the note "{note.id}" exists', "Choose another id.")
        steps += writes
        if "id" in draft and (start := fresh_start(note_store, note)):
            steps.append(start.step())
        if supersedes is not None:
            steps.append(
                _deprecation(note_store, note_store.get(supersedes), note, None, None).step()
            )
    understood = tuple(settings_in(note)) if note.tier is Tier.IDENTITY_CORE else ()
    about = note.id, note.path, note.project, note.kind, note.tier
    problems = (*misspelt(note.fields, note.path), *_absent_files(note_store, note))
    # One session's summary is like the last, and replaces none.
    is_summary = "sessionEnd" in note.fields
    similar = () if is_summary else similar_to(note_store, note, supersedes)
    return Stored(*about, understood, _notice(note), tuple(steps), problems, similar)


def _absent_files(note_store: NoteStore, note: Note) -> Iterator[Finding]:
    for path in (path for path in note.anchors.hashes if not note_store.checkout.has(path)):
        hint = f"If it is misspelt: cortex memory confirm {note.id} --file PATH"
        yield warning("stale-note", f"there is no {path}", note.path, 1, hint)


def confirm(
    context: Context, project: str | None, identifier: str, files: Sequence[str], dry_run: bool
) -> Recorded:
    """It is a claim, which also has the note's files as they are now."""
    with _writing(context, project, dry_run) as (note_store, steps):
        note, checkout = note_store.get(identifier), note_store.checkout
        (linked,) = checkout.linked([note.anchors])
        paths = [inside(context, file) for file in files] or [f.now for f in linked if f.now]
        absent = [path for path in paths if not checkout.has(path)]
        if absent := absent if paths else [file.path for file in linked]:
            hint = f"Name its files with --file, or run: cortex memory retire {note.id}"
            raise Refusal("stale-note", 409, f"there is no {listed(absent)}", hint)
        named = [path + "/" * (context.root / path).is_dir() for path in dict.fromkeys(paths)]
        about = {"files": named, "writtenAbout": _written_about(checkout, named)} if named else {}
        if files:
            enforce_rules(context, note.project, [replace(note, fields={**note.fields, **about})])
        event = new_event(note_store, Deed.CLAIM, note, **about)
        steps.append(event.step())
    return _recorded(context, event, steps, dry_run)


def claim(context: Context, project: str | None, identifier: str, dry_run: bool) -> Recorded:
    with _writing(context, project, dry_run) as (note_store, steps):
        event = new_event(note_store, Deed.CLAIM, note_store.get(identifier))
        steps.append(event.step())
    return _recorded(context, event, steps, dry_run)


def associate(
    context: Context,
    project: str | None,
    ends: tuple[str, str],
    type: str,
    strength: float,
    dry_run: bool,
) -> Recorded:
    kind = enum_choice("type", type, AssociationType)
    if not 0 <= strength <= 1:
        hint = "Give a number from 0 to 1. A strength of 0 undoes an association."
        raise Refusal("invalid-value", 422, f"the strength cannot be {strength}", hint)
    if ends[0] == ends[1]:
        message = "a note cannot be associated with itself"
        raise Refusal("invalid-value", 422, message, "Name two notes.")
    with _writing(context, project, dry_run) as (note_store, steps):
        first, other = map(note_store.get, ends)
        details = {"other": other.id, "type": kind.value, "strength": strength}
        event = new_event(note_store, Deed.ASSOCIATE, first, **details)
        steps.append(event.step())
    return _recorded(context, event, steps, dry_run)


def reclassify(
    context: Context, project: str | None, identifier: str, tier: str, reason: str, dry_run: bool
) -> Recorded:
    tier = field_choice("tier", tier)
    if not reason.strip():
        raise Refusal("missing-field", 422, "a reclassification needs a reason", "Say why.")
    with _writing(context, project, dry_run) as (note_store, steps):
        note = note_store.get(identifier)
        # Otherwise a rule about a tier could be got round by storing in another one first.
        if tier != Tier.ARCHIVE:
            moved = replace(note, fields={**note.fields, "tier": tier})
            enforce_rules(context, note.project, [moved])
        event = new_event(note_store, Deed.RECLASSIFY, note, tier=tier, reason=reason)
        steps.append(event.step())
    return _recorded(context, event, steps, dry_run)


def deprecate(
    context: Context,
    project: str | None,
    identifier: str,
    successor: str | None,
    until: str | date | None,
    reason: str | None,
    dry_run: bool,
) -> Recorded:
    if successor == identifier:
        raise Refusal("invalid-value", 422, "a note cannot supersede itself", "Name the new note.")
    with _writing(context, project, dry_run) as (note_store, steps):
        by = None if successor is None else note_store.get(successor)
        event = _deprecation(note_store, note_store.get(identifier), by, until, reason)
        steps.append(event.step())
    return _recorded(context, event, steps, dry_run)


def delete(context: Context, project: str | None, identifier: str, dry_run: bool) -> Recorded:
    with _writing(context, project, dry_run) as (note_store, steps):
        note = note_store.get(identifier)
        if note.id not in note_store.names:
            message = f'"{note.id}" is a lesson of the learning loop, whose records stay'
            raise Refusal("invalid-value", 422, message, f"Run: cortex memory retire {note.id}")
        event = new_event(note_store, Deed.DELETE, note, createdAt=write_time(note.created_at))
        erasure = _erasure(note_store, note)
        steps += [Delete(note.path), *([event.step()] if erasure is None else erasure)]
    if not dry_run:
        note_store.counters.forget(note.path)
        if cache := cache_folder(context):
            forget_vectors(
                cache / "vectors.db", note_store.snapshot.items[note_store.names[note.id]]
            )
        if erasure is not None:
            context.repository.unstage(*(step.path for step in steps))
            drop_caches_with(context, [note.id, note.path])
    return Recorded(note.id, event, None, tuple(steps))


def _erasure(note_store: NoteStore, note: Note) -> list[Step] | None:
    """The steps that leave no mention of a note. None if it is in git's history, and so stays."""
    events = [event for event in note_store.events if note.id in event.notes]
    if note_store.context.repository.has_committed(note.path, *(event.path for event in events)):
        return None
    steps: list[Step] = []
    for event in events:
        # The note that it superseded is still deprecated.
        stays = event.action is Deed.DEPRECATE and event.note != note.id
        details = {key: value for key, value in event.details.items() if key != "other"}
        steps.append(replace(event, details=details).step() if stays else Delete(event.path))
    return steps


def fresh_start(note_store: NoteStore, note: Note, own: Set[str] = frozenset()) -> Event | None:
    """The event that keeps a new note clear of an earlier one with its id. `own` are its events."""
    story = note_store.stories.get(note.id)
    if story is None or (story.deletions and not (own or story.events or story.links)):
        return None
    if all(event.id in own for event in note_store.events if note.id in event.notes):
        return None
    return new_event(note_store, Deed.DELETE, note, spares=sorted(own) or None)


@contextmanager
def _writing(
    context: Context, project: str | None, dry_run: bool
) -> Iterator[tuple[NoteStore, list[Step]]]:
    """Gives the project's notes, and a list of steps that is applied when the block ends."""
    with context.transaction(dry_run) as apply:
        identifier, creation = project_to_write(context, project)
        steps = list(creation)
        yield NoteStore(context, identifier), steps
        apply(tuple(steps))


def new_event(note_store: NoteStore, action: Deed, note: Note, **details: object) -> Event:
    given = {key: value for key, value in details.items() if value is not None}
    if request := current_request().to_json():
        given["context"] = request
    refuse_credentials(given)
    # It must replay after the events that its author could see, even if a clock is wrong.
    time = max(note_store.now, note_store.story(note.id).latest + timedelta(microseconds=1))
    return Event.new(note_store.project, time, action, note.id, given)


def _deprecation(
    note_store: NoteStore,
    note: Note,
    successor: Note | None,
    until: str | date | None,
    reason: str | None,
) -> Event:
    """Unless a date is given, validity ends where the successor's begins, or else now."""
    if until is not None:
        end = moment("validUntil", str(until).strip())
        if "validFrom" in note.fields and end < note.valid_from:
            message = f'"{note.id}" is only valid from {note.fields["validFrom"]}'
            raise Refusal("invalid-value", 422, message, "Give a later date.")
    elif successor and successor.valid_from > note.valid_from:
        end = successor.valid_from
    else:
        end = max(min(note_store.now, note.valid_until or note_store.now), note.valid_from)
    details = {"other": successor and successor.id, "reason": (reason or "").strip() or None}
    return new_event(note_store, Deed.DEPRECATE, note, validUntil=write_time(end), **details)


def _recorded(context: Context, event: Event, steps: list[Step], dry_run: bool) -> Recorded:
    note_store = NoteStore(context, event.project)
    is_there = not dry_run and event.note in note_store.names
    view = note_store.views([note_store.get(event.note)])[0] if is_there else None
    return Recorded(event.note, event, view, tuple(steps))


def _notice(note: Note) -> str | None:
    settings = settings_in(note)
    if note.tier is not Tier.IDENTITY_CORE:
        return "It sets no threshold, because it is not in IDENTITY_CORE." if settings else None
    if settings:
        return f"Understood: {'; '.join(map(str, settings))}."
    said = " ".join([note.content, *note.fields, *note.fields.get("metadata", {})])
    if "threshold" in said.lower():
        return 'No threshold was understood. Say "my demotion threshold for LONG_TERM is 0.3".'
    return None
