"""What the hook needs of the notes, in a table that is brought up to date before each question.

Only the files that have changed are read again, and the readers are imported only then.
"""

import json
import os
import sqlite3
import time
from collections.abc import Callable, Collection
from pathlib import Path
from sqlite3 import Connection
from typing import Any, NamedTuple, TypeVar

from cortex.agent_hook.scratch import blob, in_turn, remembered, scratch_file
from cortex.cache.folders import Seen, changes
from cortex.limits import DOCUMENT
from cortex.memory.freshness import NOTES_A_FILE
from cortex.problems import Refusal
from cortex.storage import disk
from cortex.storage.cache_file import code_mark

T = TypeVar("T")

_KIND = "notes"
_WATCHED = {"notes": ".md", "events/_notes": ".json"}
# Paths, ids and places are bytes, since SQLite takes no text that holds half a character.
_SCHEMA = (
    "CREATE TABLE folders (path PRIMARY KEY, mark, folders, files, marks)",
    "CREATE TABLE events (path PRIMARY KEY, project, note, record)",
    "CREATE INDEX events_of_a_note ON events (project, note)",
    "CREATE TABLE notes (path PRIMARY KEY, project, id, created, line, facts, brief)",
    "CREATE INDEX notes_by_id ON notes (project, id, path)",
    "CREATE INDEX notes_to_brief ON notes (created, id) WHERE brief NOT NULL",
    "CREATE TABLE places (place, risk, weight, created, id, path, ends,"
    " PRIMARY KEY (place, risk, weight, created, id, path)) WITHOUT ROWID",
    "CREATE INDEX places_of_a_note ON places (path)",
)
_FIRST_AT = """
SELECT risk, weight, places.created, places.id, path, line, facts,
    (SELECT count(*) FROM places WHERE place = :place AND ends > :now)
FROM places JOIN notes USING (path) WHERE place = :place AND ends > :now
ORDER BY risk DESC, weight DESC, places.created DESC, places.id DESC LIMIT :most
"""
# Of two files with one id, the first is the note.
_TO_BRIEF = """
SELECT project, path, brief FROM notes AS own
WHERE brief NOT NULL
AND path = (SELECT min(path) FROM notes WHERE project = own.project AND id = own.id)
ORDER BY created DESC, id DESC
"""


class Linked(NamedTuple):
    """Of those at one place, the greatest comes first."""

    is_risk: bool
    weight: int
    created: float
    id: bytes
    path: bytes
    line: bytes
    facts: str
    """As JSON, its anchors and its gist."""
    at_the_place: int
    """How many notes are there in all."""


class Briefed(NamedTuple):
    project: str
    path: str
    fields: dict[str, Any]
    undated: str


def notes_at(
    root: Path, places: Collection[str], most: int = NOTES_A_FILE
) -> dict[str, list[Linked]]:
    """The first notes that hold today, about each of these files and folders."""

    def select(table: Connection) -> dict[str, list[Linked]]:
        given = {"now": time.time(), "most": most}
        asked = ((p, table.execute(_FIRST_AT, {"place": blob(p), **given})) for p in places)
        return {place: list(map(Linked._make, rows)) for place, rows in asked}

    return (_ask(root, select) if places else None) or {}


def notes_to_brief(root: Path) -> list[Briefed]:
    """Newest first."""

    def select(table: Connection) -> list[Briefed]:
        rows = table.execute(_TO_BRIEF)
        return [Briefed(p, os.fsdecode(path), *json.loads(note)) for p, path, note in rows]

    try:
        return _ask(root, select) or []
    except (OSError, Refusal, sqlite3.OperationalError):
        # The checkout is read-only, or its disk is full. Once a conversation, it is worth the wait.
        return _ask(root, select, keep=False) or []


def _ask(root: Path, question: Callable[[Connection], T], keep: bool = True) -> T | None:
    """None if there is no project."""
    if not (projects := _live_projects(root)):
        return None

    def answer(table: Connection) -> T:
        if not table.execute("SELECT 1 FROM sqlite_master").fetchone():
            for statement in _SCHEMA:
                table.execute(statement)
        _catch_up(table, root, projects)
        return question(table)

    return in_turn(_file(root) if keep else None, answer)


def _catch_up(table: Connection, root: Path, projects: list[str]) -> None:
    folders = {f"projects/{p}/{name}": end for p in projects for name, end in _WATCHED.items()}
    watched = {folder: end for folder, end in folders.items() if _is_inside(root, folder)}
    last = {path: Seen(*seen) for path, *seen in table.execute("SELECT * FROM folders")}
    present, gone = [], []
    for folder, seen, edited, removed in changes(root, watched, last):
        table.execute("DELETE FROM folders WHERE path = ?", [folder])
        if seen:
            table.execute("INSERT INTO folders VALUES (?, ?, ?, ?, ?)", [folder, *seen])
        present += edited
        gone += removed
    if present or gone:
        from cortex.agent_hook.note_rows import read_again

        read_again(table, root, present, gone)


def _live_projects(root: Path) -> list[str]:
    """Those that can be read and are not archived. With none yet, it is `default`."""
    named = [document.parent.name for document in root.glob("projects/*/project.md")]
    if not named:
        return ["default"] if os.path.isdir(root / "projects/default") else []
    return [project for project in named if _is_live(root, project)]


def _is_live(root: Path, project: str) -> bool:
    def ask(data: bytes) -> bool:
        from cortex.catalogue.projects import ProjectStatus, read_project

        found, _ = read_project(project, data)
        return found is not None and found.status is not ProjectStatus.ARCHIVED

    try:
        document = DOCUMENT.read_start(disk.inside(root, f"projects/{project}/project.md"))
    except (OSError, Refusal):
        return False
    return remembered(root, f"is-live-{project}", document, ask)


def _is_inside(root: Path, path: str) -> bool:
    try:
        return bool(disk.inside(root, path))
    except Refusal:
        return False


def _file(root: Path) -> Path:
    file = scratch_file(root, _KIND, code_mark())
    if not file.exists():
        for other in file.parent.glob(f"{_KIND}-*"):
            if not other.name.startswith(file.name):
                other.unlink(missing_ok=True)
    return file
