"""Stores a note, and records what is done to one."""

from collections.abc import Iterator, Mapping, Set
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date, timedelta
from typing import Any

from cortex.memory.events import AssociationType, Deed, Event
from cortex.memory.kinds import Tier, enum_choice, field_choice
from cortex.memory.note import Note
from cortex.memory.selection import moment
from cortex.memory.thresholds import Setting, settings_in
from cortex.memory.times import write_time
from cortex.memory.views import NoteView
from cortex.problems import Finding, Refusal
from cortex.search.embedder import forget_vectors
from cortex.storage.plan import Delete, Plan, Step
from cortex.workspace.context import Context
from cortex.workspace.indexes import cache_folder, drop_caches_with
from cortex.workspace.memory.recall import from_root
from cortex.workspace.memory.shelf import Shelf
from cortex.workspace.new_notes import enforce_rules, misspelt, plan_notes, refuse_credentials
from cortex.workspace.projects import project_to_write
from cortex.workspace.requests import current_request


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
    with _writing(context, project, dry_run) as (shelf, steps):
        (note,), writes = plan_notes(context, shelf.project, draft)
        if "id" in draft and note.id in shelf.names:
            raise Refusal("duplicate-id", 409, f'the note "{note.id}" exists', "Choose another id.")
        steps += writes
        if "id" in draft and (start := fresh_start(shelf, note)):
            steps.append(start.step())
        if supersedes is not None:
            steps.append(_deprecation(shelf, shelf.get(supersedes), note, None, None).step())
    understood = tuple(settings_in(note)) if note.tier is Tier.IDENTITY_CORE else ()
    about = note.id, note.path, note.project, note.kind, note.tier
    return Stored(*about, understood, _notice(note), tuple(steps), misspelt(note.fields, note.path))


def claim(context: Context, project: str | None, identifier: str, dry_run: bool) -> Recorded:
    with _writing(context, project, dry_run) as (shelf, steps):
        event = new_event(shelf, Deed.CLAIM, shelf.get(identifier))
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
    with _writing(context, project, dry_run) as (shelf, steps):
        first, other = map(shelf.get, ends)
        details = {"other": other.id, "type": kind.value, "strength": strength}
        event = new_event(shelf, Deed.ASSOCIATE, first, **details)
        steps.append(event.step())
    return _recorded(context, event, steps, dry_run)


def reclassify(
    context: Context, project: str | None, identifier: str, tier: str, reason: str, dry_run: bool
) -> Recorded:
    tier = field_choice("tier", tier)
    if not reason.strip():
        raise Refusal("missing-field", 422, "a reclassification needs a reason", "Say why.")
    with _writing(context, project, dry_run) as (shelf, steps):
        note = shelf.get(identifier)
        # Otherwise a rule about a tier could be got round by storing in another one first.
        if tier != Tier.ARCHIVE:
            moved = replace(note, fields={**note.fields, "tier": tier})
            enforce_rules(context, note.project, [moved])
        event = new_event(shelf, Deed.RECLASSIFY, note, tier=tier, reason=reason)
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
    with _writing(context, project, dry_run) as (shelf, steps):
        by = None if successor is None else shelf.get(successor)
        event = _deprecation(shelf, shelf.get(identifier), by, until, reason)
        steps.append(event.step())
    return _recorded(context, event, steps, dry_run)


def delete(context: Context, project: str | None, identifier: str, dry_run: bool) -> Recorded:
    with _writing(context, project, dry_run) as (shelf, steps):
        note = shelf.get(identifier)
        event = new_event(shelf, Deed.DELETE, note, createdAt=write_time(note.created_at))
        erasure = _erasure(shelf, note)
        steps += [Delete(note.path), *([event.step()] if erasure is None else erasure)]
    if not dry_run:
        shelf.counters.forget(note.path)
        if cache := cache_folder(context):
            forget_vectors(cache / "vectors.db", shelf.snapshot.items[shelf.names[note.id]])
        if erasure is not None:
            drop_caches_with(context, [note.id, note.path])
    return Recorded(note.id, event, None, tuple(steps))


def _erasure(shelf: Shelf, note: Note) -> list[Step] | None:
    """The steps that leave no mention of a note. None if it is in git's history, and so stays."""
    events = [event for event in shelf.events if note.id in event.notes]
    if shelf.context.repository.has_committed(note.path, *(event.path for event in events)):
        return None
    steps: list[Step] = []
    for event in events:
        # The note that it superseded is still deprecated.
        stays = event.action is Deed.DEPRECATE and event.note != note.id
        details = {key: value for key, value in event.details.items() if key != "other"}
        steps.append(replace(event, details=details).step() if stays else Delete(event.path))
    return steps


def fresh_start(shelf: Shelf, note: Note, own: Set[str] = frozenset()) -> Event | None:
    """The event that keeps a new note clear of an earlier one with its id. `own` are its events."""
    story = shelf.stories.get(note.id)
    if story is None or (story.deletions and not (own or story.events or story.links)):
        return None
    if all(event.id in own for event in shelf.events if note.id in event.notes):
        return None
    return new_event(shelf, Deed.DELETE, note, spares=sorted(own) or None)


@contextmanager
def _writing(
    context: Context, project: str | None, dry_run: bool
) -> Iterator[tuple[Shelf, list[Step]]]:
    """Gives the project's notes, and a list of steps that is applied when the block ends."""
    with context.transaction(dry_run) as apply:
        identifier, creation = project_to_write(context, project)
        steps = list(creation)
        yield Shelf(context, identifier), steps
        apply(tuple(steps))


def new_event(shelf: Shelf, action: Deed, note: Note, **details: object) -> Event:
    given = {key: value for key, value in details.items() if value is not None}
    if request := current_request().to_json():
        given["context"] = request
    refuse_credentials(given)
    # It must replay after the events that its author could see, even if a clock is wrong.
    time = max(shelf.now, shelf.story(note.id).latest + timedelta(microseconds=1))
    return Event.new(shelf.project, time, action, note.id, given)


def _deprecation(
    shelf: Shelf, note: Note, successor: Note | None, until: str | date | None, reason: str | None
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
        end = max(min(shelf.now, note.valid_until or shelf.now), note.valid_from)
    details = {"other": successor and successor.id, "reason": (reason or "").strip() or None}
    return new_event(shelf, Deed.DEPRECATE, note, validUntil=write_time(end), **details)


def _recorded(context: Context, event: Event, steps: list[Step], dry_run: bool) -> Recorded:
    shelf = Shelf(context, event.project)
    is_there = not dry_run and event.note in shelf.names
    view = shelf.views([shelf.get(event.note)])[0] if is_there else None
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
