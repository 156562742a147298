"""The newest notes about each path, in a table that costs the same however many notes there are.

A note that is added, removed or pulled changes its folder, which is looked at on every call. An
edit in place does not. So the latest files are looked at too, as is each note about to be shown,
and the table expires.
"""

import contextlib
import json
import os
import sqlite3
import time
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from cortex.storage import disk
from cortex.storage.head import file_mark
from cortex.workspace.agents.scratch import scratch_file

NOTES_A_FILE = 3
_WATCHED_FILES = 200
_LIFE_SECONDS = 600
# Two changes within one tick of the file system's clock get the same time.
_TICK_SECONDS = 0.04


class Linked(NamedTuple):
    place: str
    rank: int
    """0 for the newest note of all."""
    path: str
    mark: str
    text: str


def notes_at(root: Path, places: Collection[str]) -> list[Linked]:
    """Newest first."""
    if not os.path.isdir(root / "projects"):
        return []
    with (
        contextlib.suppress(sqlite3.Error, ValueError, TypeError),
        contextlib.closing(sqlite3.connect(f"{_file(root).as_uri()}?mode=ro", uri=True)) as table,
    ):
        expiry, watched = table.execute("SELECT expiry, watched FROM sources").fetchone()
        found = _select(table, places)
        marks = {note.path: note.mark for note in found} | json.loads(watched)
        if time.time() < expiry and all(file_mark(f"{root}/{p}") == m for p, m in marks.items()):
            return found
    return rebuild(root, places)


def rebuild(root: Path, places: Collection[str] = ()) -> list[Linked]:
    from cortex.memory.places import linked_path
    from cortex.workspace.agents.briefing import current_notes, note_text

    # Taken before the notes are read, so that a change meanwhile makes the table stale.
    time.sleep(_TICK_SECONDS)
    started = time.time()
    marks = {path: file_mark(f"{root}/{path}") for path in _sources(root)}
    changed = {path: int(mark.split()[-1]) / 1e9 for path, mark in marks.items() if mark}
    latest = sorted(changed, key=changed.__getitem__)[-_WATCHED_FILES:]
    watched = [*latest, *(p for p in marks if p.endswith(("/", "/project.md")))]
    is_settled = all(abs(started - changed[path]) >= _TICK_SECONDS for path in latest)
    expiry, rows = started + _LIFE_SECONDS * is_settled, []
    taken: Counter[str | None] = Counter()
    for rank, note in enumerate(current_notes(root)):
        if note.valid_until:
            expiry = min(expiry, note.valid_until.timestamp())
        for place in set(map(linked_path, note.files)):
            taken[place] += 1
            if place and taken[place] <= NOTES_A_FILE:
                row = [note.path, marks.get(note.path, ""), note_text(note)]
                rows.append((json.dumps(place), rank, json.dumps(row)))
    with contextlib.closing(sqlite3.connect(":memory:")) as table:
        table.execute("CREATE TABLE sources (expiry, watched)")
        table.execute("CREATE TABLE notes (place, rank, note, PRIMARY KEY (place, rank))")
        sources = expiry, json.dumps({path: marks[path] for path in watched})
        table.execute("INSERT INTO sources VALUES (?, ?)", sources)
        table.executemany("INSERT INTO notes VALUES (?, ?, ?)", rows)
        table.commit()
        disk.replace_file(_file(root), table.serialize())
        return _select(table, places)


def _select(table: sqlite3.Connection, places: Collection[str]) -> list[Linked]:
    query = "SELECT rank, note FROM notes WHERE place = ?"
    found = (
        Linked(place, rank, *json.loads(note))
        for place in places
        for rank, note in table.execute(query, [json.dumps(place)])
    )
    return sorted(found, key=lambda note: note.rank)


def _sources(root: Path) -> Iterator[str]:
    """Every file and folder that bears on the table, there or not. A folder ends in a slash."""
    yield "projects/"
    for project in os.listdir(root / "projects"):
        top = f"projects/{project}"
        yield from (f"{top}/project.md", f"{top}/notes/", f"{top}/events/_notes/")
        for folder, folders, files in os.walk(root / top / "notes"):
            above = Path(folder).relative_to(root).as_posix()
            yield from (f"{above}/{name}/" for name in folders)
            yield from (f"{above}/{name}" for name in files)


def _file(root: Path) -> Path:
    return scratch_file(root, "notes", file_mark(__file__))
