"""Takes a project's notes out, and brings notes in: all of them, or none."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cached_property
from itertools import chain
from typing import Any

from cortex.context.context import Context
from cortex.context.projects import project_to_write
from cortex.documents.records import canonical_json
from cortex.memory.events import Deed, Event, replay
from cortex.memory.json_lines import EVENTS_KEY, read_lines
from cortex.memory.note import Note, write_time
from cortex.notes.store import NoteStore, newest_first
from cortex.notes.writes import (
    checked_fields,
    completed,
    enforce_rules,
    fresh_start,
    misspelt,
    new_event,
    refuse_credentials,
    write_step,
)
from cortex.problems import Finding, Refusal, Unreadable, refusal_for
from cortex.storage.plan import Plan, Step


@dataclass(frozen=True, slots=True)
class Imported:
    project: str
    imported: int
    skipped: int
    """Notes that were there already, exactly as given."""
    events: int
    ids: tuple[str, ...]
    """The id of each line's note, in order."""
    plan: Plan = field(repr=False)
    problems: tuple[Finding, ...] = ()
    """Keys that look misspelt, each at its first line."""


def export(shelf: NoteStore) -> list[dict[str, Any]]:
    """Oldest first. An export that left out a faulty file would pass for a whole one."""
    for finding in shelf.problems:
        raise refusal_for(finding)
    notes = (shelf.written(*each) for each in shelf.snapshot.items.items())
    entries = []
    for note in reversed(newest_first(notes)):
        events = [event.to_json() for event in shelf.story(note.id).events]
        entries.append(_whole(note) | ({EVENTS_KEY: events} if events else {}))
    return entries


def import_notes(
    context: Context, project: str | None, data: bytes, source: str, dry_run: bool
) -> Imported:
    # Checking is the slow part, and needs no lock.
    entries = list(_checked_entries(data, source))
    with context.transaction(dry_run) as apply:
        identifier, creation = project_to_write(context, project)
        batch = _Batch(NoteStore(context, identifier))
        for line, fields, records in entries:
            try:
                batch.add_note(fields)
                for record in records:
                    batch.add_event(record)
            except (Refusal, Unreadable) as fault:
                raise _located(fault, source, line) from None
        batch.part_from_earlier_notes()
        _enforce(batch, source, [line for line, _, _ in entries])
        plan = (*creation, *batch.steps) if batch.steps else ()
        apply(plan)
    counts = len(batch.notes), len(batch.ids) - len(batch.notes), batch.new_events
    return Imported(identifier, *counts, tuple(batch.ids), plan, _misspelt(entries, source))


class _Batch:
    def __init__(self, shelf: NoteStore) -> None:
        self.shelf = shelf
        self.ids: list[str] = []
        self.notes: dict[str, Note] = {}
        self.events = {event.id: event for event in shelf.events}
        self.new_events = 0
        self.events_given: defaultdict[str, set[str]] = defaultdict(set)
        self.restored: set[str] = set()
        self.steps: list[Step] = []

    def add_note(self, fields: Mapping[str, Any]) -> None:
        shelf = self.shelf
        if "id" in fields and (known := self._known(fields["id"])):
            there = _whole(known)
            again = completed(shelf.project, {"createdAt": there["createdAt"], **fields}, shelf.now)
            if canonical_json(again.fields) != canonical_json(there):
                place = "an earlier line" if known.id in self.notes else known.path
                message = f'the id "{known.id}" is taken by a different note, in {place}'
                raise Refusal("duplicate-id", 409, message, "Change the id, or delete that note.")
            self.ids.append(known.id)
            return
        if "id" not in fields and (twin := self._take_twin(fields)):
            self.ids.append(twin)
            return
        # Undated lines keep their order.
        note = completed(shelf.project, fields, shelf.now + timedelta(microseconds=len(self.ids)))
        self.steps.append(write_step(shelf.context, note))
        for deletion in shelf.story(note.id).deletions[-1:]:
            # The very note that was deleted is back, and so is what had been done to it.
            if deletion.details.get("createdAt") == write_time(note.created_at):
                self._add(new_event(shelf, Deed.RESTORE, note))
                self.restored.add(note.id)
        self.notes[note.id] = note
        self.ids.append(note.id)

    def add_event(self, record: Mapping[str, Any]) -> None:
        """An event of the note that was added last."""
        event = Event.from_json(self.shelf.project, {**record, "note": self.ids[-1]})
        for identifier in event.notes:
            self.events_given[identifier].add(event.id)
        if event.id not in self.events:
            self._add(event)
        elif event != self.events[event.id]:
            message = f'the id "{event.id}" is taken by a different event'
            raise Refusal("duplicate-id", 409, message, "Change its id.")

    def part_from_earlier_notes(self) -> None:
        """A note whose file was removed by hand has left its events behind."""
        for note in (note for note in self.notes.values() if note.id not in self.restored):
            if start := fresh_start(self.shelf, note, self.events_given[note.id]):
                self._add(start)

    def _take_twin(self, fields: Mapping[str, Any]) -> str | None:
        """The id of a note that such a line made before. Each note stands for one line."""
        twins = self._stored.get(fields["content"], [])
        for place, twin in enumerate(twins):
            there = _whole(twin)
            made = {"id": twin.id, "createdAt": there["createdAt"], **fields}
            if canonical_json(
                completed(twin.project, made, self.shelf.now).fields
            ) == canonical_json(there):
                return twins.pop(place).id
        return None

    @cached_property
    def _stored(self) -> dict[str, list[Note]]:
        """By content, oldest first."""
        notes = newest_first(
            self.shelf.written(*e) for e in self.shelf.snapshot.items.items() if e[1].id
        )
        stored = defaultdict(list)
        for note in reversed(notes):
            stored[note.content].append(note)
        return stored

    def _add(self, event: Event) -> None:
        self.events[event.id] = event
        self.steps.append(event.step())
        self.new_events += 1

    def _known(self, identifier: str) -> Note | None:
        if name := self.shelf.names.get(identifier):
            return self.shelf.written(name, self.shelf.snapshot.items[name])
        return self.notes.get(identifier)


def _enforce(batch: _Batch, source: str, lines: list[int]) -> None:
    """The rules see each new note as it is written, and as its events leave it."""
    context, project = batch.shelf.context, batch.shelf.project
    stories = replay(batch.events.values())
    forms = {
        identifier: [
            note,
            *([stories[identifier].applied_to(note)] if identifier in stories else []),
        ]
        for identifier, note in batch.notes.items()
    }
    try:
        enforce_rules(context, project, chain.from_iterable(forms.values()))
    except Refusal:
        # Reading the rules for each line is slow, so it is done only to say which is at fault.
        for line, identifier in zip(lines, batch.ids, strict=True):
            try:
                enforce_rules(context, project, forms.get(identifier, ()))
            except Refusal as refusal:
                raise _located(refusal, source, line) from None
        raise


def _checked_entries(
    data: bytes, source: str
) -> Iterator[tuple[int, dict[str, Any], list[dict[str, Any]]]]:
    try:
        for line, entry in read_lines(data):
            records = entry.pop(EVENTS_KEY, None) or []
            try:
                if not isinstance(records, list) or not all(isinstance(r, dict) for r in records):
                    message = f'"{EVENTS_KEY}" must be a list of events'
                    raise Refusal("invalid-value", 422, message, "Keep it as it was exported.")
                refuse_credentials({EVENTS_KEY: records})
                yield line, checked_fields(entry), records
            except Refusal as refusal:
                raise _located(refusal, source, line) from None
    except Unreadable as fault:
        raise _located(fault, source, fault.line) from None


def _misspelt(
    entries: Iterable[tuple[int, dict[str, Any], Any]], source: str
) -> tuple[Finding, ...]:
    seen: set[tuple[object, ...]] = set()
    found: dict[str, Finding] = {}
    for line, fields, _ in entries:
        if (shape := (fields.get("kind"), *fields)) not in seen:
            seen.add(shape)
            for finding in misspelt(fields, source, line):
                found.setdefault(finding.message, finding)
    return tuple(found.values())


def _whole(note: Note) -> dict[str, Any]:
    return dict(completed(note.project, note.fields, note.created_at).fields)


def _located(fault: Refusal | Unreadable, source: str, line: int) -> Refusal:
    refusal = fault.refusal(source) if isinstance(fault, Unreadable) else fault
    message, hint = f"{source}:{line}: {fault.message}", f"{fault.hint} Nothing was imported."
    details = {**refusal.details, "line": line}
    return Refusal(fault.code, refusal.status, message, hint.strip(), **details)
