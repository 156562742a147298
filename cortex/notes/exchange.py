"""Takes a project's notes out, and brings notes in: all of them, or none."""

import json
import math
import re
import stat
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

from cortex.context.context import Context
from cortex.context.projects import project_to_write
from cortex.documents.records import canonical_json
from cortex.documents.text import decode, unix_lines
from cortex.limits import FILE
from cortex.memory.events import Deed, Event, replay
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
from cortex.storage import disk
from cortex.storage.plan import Plan, Step

EVENTS_KEY = "noteEvents"

_HINT = 'Write one JSON object on each line, as in {"content": "Retries live in the client"}.'
# Some readers split lines at these, a terminal obeys others, and UTF-8 cannot hold the last.
_ESCAPED = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_TABLE_ROW = re.compile(r"[^{\[\n][^\n]*?[,;\t]")
_DECODER_GAPS = " \t\n\xa0\ufeff"


def write_lines(entries: Iterable[Mapping[str, Any]]) -> bytes:
    text = "".join(json.dumps(entry, ensure_ascii=False) + "\n" for entry in entries)
    return _encoded(text)


def write_array(entries: Iterable[Mapping[str, Any]]) -> bytes:
    return _encoded(json.dumps(list(entries), ensure_ascii=False, indent=2) + "\n")


def write_export(file: Path, data: bytes) -> None:
    """It takes the place of an earlier export, and of no other file."""
    if not file.is_file():
        file.write_bytes(data)
        return
    try:
        is_export = all(
            {"id", "createdAt"} <= e.keys() for _, e in read_lines(FILE.read_file(file))
        )
    except Unreadable:
        is_export = False
    if not is_export:
        message = f"{file.name} exists, and is not an export"
        raise Refusal("path-taken", 409, message, "Name another file, or delete that one.")
    disk.replace_file(file.resolve(), data, stat.S_IMODE(file.stat().st_mode))


def read_lines(data: bytes) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each object with its line. They may also be indented, or in an array. Raises Unreadable."""
    text = unix_lines(decode(data).text).rstrip(_DECODER_GAPS + "\x1a")
    position, end = len(text) - len(text.lstrip(_DECODER_GAPS)), len(text)
    if text[position : position + 1] == "[" and text.endswith("]"):
        position, end = position + 1, end - 1
    decoder = json.JSONDecoder(
        object_pairs_hook=_object, parse_float=_number, parse_constant=_number
    )
    line, counted = 1, 0
    while position < end:
        if text[position] in _DECODER_GAPS + ",":
            position += 1
            continue
        line, counted = line + text.count("\n", counted, position), position
        _refuse_other_formats(text, position, line)
        try:
            entry, position = decoder.raw_decode(text, position)
        except (ValueError, RecursionError) as fault:
            cause = "it is nested too deep" if isinstance(fault, RecursionError) else fault
            message = f"this is not valid JSON: {getattr(fault, 'msg', cause)}".removesuffix(" at")
            raise Unreadable("invalid-json", message, line, _HINT) from None
        if not isinstance(entry, dict):
            raise Unreadable("invalid-json", "this is not a JSON object", line, _HINT)
        yield line, entry


def _refuse_other_formats(text: str, position: int, line: int) -> None:
    if text.startswith("<<<<<<< ", position):
        hint = "Finish the merge: keep one side and delete the markers."
        raise Unreadable("conflict-markers", "a merge conflict starts here", line, hint)
    if line == 1 and _TABLE_ROW.match(text, position):
        message = "this looks like a table (CSV), and an import is JSON Lines"
        raise Unreadable("invalid-json", message, line, _HINT)


def _encoded(text: str) -> bytes:
    escaped = _ESCAPED.sub(lambda found: json.dumps(found[0])[1:-1], text)
    return escaped.encode()


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f'"{key}" is given twice')
        found[key] = value
    return found


def _number(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text} is not a finite number")
    return number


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


def export(store: NoteStore) -> list[dict[str, Any]]:
    """Oldest first. An export that left out a faulty file would pass for a whole one."""
    for finding in store.problems:
        raise refusal_for(finding)
    notes = (store.written(*each) for each in store.snapshot.items.items())
    entries = []
    for note in reversed(newest_first(notes)):
        events = [event.to_json() for event in store.story(note.id).events]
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
    def __init__(self, store: NoteStore) -> None:
        self.store = store
        self.ids: list[str] = []
        self.notes: dict[str, Note] = {}
        self.events = {event.id: event for event in store.events}
        self.new_events = 0
        self.events_given: defaultdict[str, set[str]] = defaultdict(set)
        self.restored: set[str] = set()
        self.steps: list[Step] = []

    def add_note(self, fields: Mapping[str, Any]) -> None:
        store = self.store
        if "id" in fields and (known := self._known(fields["id"])):
            there = _whole(known)
            again = completed(store.project, {"createdAt": there["createdAt"], **fields}, store.now)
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
        note = completed(store.project, fields, store.now + timedelta(microseconds=len(self.ids)))
        self.steps.append(write_step(store.context, note))
        for deletion in store.story(note.id).deletions[-1:]:
            # The very note that was deleted is back, and so is what had been done to it.
            if deletion.details.get("createdAt") == write_time(note.created_at):
                self._add(new_event(store, Deed.RESTORE, note))
                self.restored.add(note.id)
        self.notes[note.id] = note
        self.ids.append(note.id)

    def add_event(self, record: Mapping[str, Any]) -> None:
        """An event of the note that was added last."""
        event = Event.from_json(self.store.project, {**record, "note": self.ids[-1]})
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
            if start := fresh_start(self.store, note, self.events_given[note.id]):
                self._add(start)

    def _take_twin(self, fields: Mapping[str, Any]) -> str | None:
        """The id of a note that such a line made before. Each note stands for one line."""
        twins = self._stored.get(fields["content"], [])
        for place, twin in enumerate(twins):
            there = _whole(twin)
            made = {"id": twin.id, "createdAt": there["createdAt"], **fields}
            if canonical_json(
                completed(twin.project, made, self.store.now).fields
            ) == canonical_json(there):
                return twins.pop(place).id
        return None

    @cached_property
    def _stored(self) -> dict[str, list[Note]]:
        """By content, oldest first."""
        notes = newest_first(
            self.store.written(*e) for e in self.store.snapshot.items.items() if e[1].id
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
        if name := self.store.names.get(identifier):
            return self.store.written(name, self.store.snapshot.items[name])
        return self.notes.get(identifier)


def _enforce(batch: _Batch, source: str, lines: list[int]) -> None:
    """The rules see each new note as it is written, and as its events leave it."""
    context, project = batch.store.context, batch.store.project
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
