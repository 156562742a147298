"""Reads notes and their events into the hook's table. This is the hook's slow side."""

import json
import math
import os
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from sqlite3 import Connection

from cortex.agent_hook.scratch import blob
from cortex.limits import DOCUMENT
from cortex.memory.events import Event, Story, replay
from cortex.memory.files import event_item, note_item
from cortex.memory.note import EVENT_PATH, NOTE_PATH, UNDATED, Note, Tier, note_text
from cortex.memory.selection import file_rank, is_risk, may_brief
from cortex.search.gist import Gist
from cortex.search.statements import gists


def read_again(table: Connection, root: Path, edited: Iterable[str], gone: Iterable[str]) -> None:
    """Events go first, since a note's row is the note as its events leave it."""
    is_there = dict.fromkeys(edited, True) | dict.fromkeys(gone, False)
    concerned: set[tuple[str, bytes]] = set()
    for path in filter(EVENT_PATH.fullmatch, is_there):
        query = "SELECT project, note FROM events WHERE path = ?"
        concerned.update(table.execute(query, [key := os.fsencode(path)]))
        table.execute("DELETE FROM events WHERE path = ?", [key])
        if is_there[path]:
            _add_event(table, root, path)
            concerned.update(table.execute(query, [key]))
    for project_and_id in concerned:
        rows = table.execute("SELECT path FROM notes WHERE project = ? AND id = ?", project_and_id)
        for (path,) in rows:
            is_there.setdefault(os.fsdecode(path), True)
    notes = []
    for path in filter(NOTE_PATH.fullmatch, is_there):
        table.execute("DELETE FROM notes WHERE path = ?", [os.fsencode(path)])
        table.execute("DELETE FROM places WHERE path = ?", [os.fsencode(path)])
        if is_there[path] and (note := _written(root, path)):
            story = _story(table, note)
            notes.append((story.applied_to(note), story.claims))
    said = gists([note.content if note.files else "" for note, _ in notes])
    for (note, claims), gist in zip(notes, said, strict=True):
        _add_note(table, note, claims, gist)


def _add_event(table: Connection, root: Path, path: str) -> None:
    _, project, _, _, name = path.split("/")
    if (item := event_item(project, name, _content(root / path)[0])).id:
        row = os.fsencode(path), project, blob(item.payload["note"]), json.dumps(item.payload)
        table.execute("INSERT INTO events VALUES (?, ?, ?, ?)", row)


def _written(root: Path, path: str) -> Note | None:
    _, project, _, name = path.split("/", 3)
    data, modified = _content(root / path)
    item = note_item(project, name, data)
    return Note(project, path, item.payload, modified) if item.id else None


def _story(table: Connection, note: Note) -> Story:
    query = "SELECT record FROM events WHERE project = ? AND note = ?"
    rows = table.execute(query, (note.project, blob(note.id)))
    events = (Event.from_checked(note.project, json.loads(record)) for (record,) in rows)
    return replay(events).get(note.id) or Story()


def _add_note(table: Connection, note: Note, claims: int, gist: Gist) -> None:
    path, identifier, hashes = os.fsencode(note.path), blob(note.id), note.anchors.hashes
    weight, created, _ = file_rank(note, claims)
    places = hashes if note.tier != Tier.ARCHIVE else {}
    line = blob(note_text(note)) if places else None
    facts = json.dumps([hashes, [*map(sorted, gist)]]) if places else None
    brief = json.dumps([note.fields, note.undated.isoformat()]) if may_brief(note.fields) else None
    row = path, note.project, identifier, created, line, facts, brief
    table.execute("INSERT INTO notes VALUES (?, ?, ?, ?, ?, ?, ?)", row)
    about = is_risk(note.fields), weight, created, identifier, path, _end(note)
    rows = [(blob(place), *about) for place in places]
    table.executemany("INSERT OR IGNORE INTO places VALUES (?, ?, ?, ?, ?, ?, ?)", rows)


def _end(note: Note) -> float:
    """The time from which `has_ended` holds."""
    if note.valid_until:
        return note.valid_until.timestamp()
    return -math.inf if note.has_ended(UNDATED) else math.inf


def _content(file: Path) -> tuple[bytes, datetime]:
    """Whatever brings a file back, or makes it readable, changes its mark."""
    try:
        return DOCUMENT.read_start(file), datetime.fromtimestamp(file.stat().st_mtime, UTC)
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError, PermissionError):
        return b"", UNDATED
