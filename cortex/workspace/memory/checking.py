"""What is wrong with the notes of a tree."""

import contextlib
import re
from collections.abc import Iterator

from cortex.catalogue.projects import DEFAULT_PROJECT, project_path
from cortex.memory.events import event_paths, read_event
from cortex.memory.files import duplicate_id, read_note
from cortex.problems import Finding, Unreadable, warning
from cortex.storage.memo import each_examined
from cortex.storage.tree import Tree
from cortex.workspace.memory.survey import survey

_LOOKS_LIKE_A_NOTE = re.compile(r"projects/[^/]+/notes/[^.].*\.(?i:md|markdown|txt)")


def note_findings(tree: Tree) -> Iterator[Finding]:
    notes = survey(tree)
    first: dict[tuple[str, str], str] = {}
    for path, (sketch, findings) in notes.items():
        yield from findings
        if sketch and (other := first.setdefault((_project(path), sketch.identity), path)) != path:
            yield from _duplicate(tree, path, other)
    for _, findings in each_examined(tree, "note-events", event_paths(tree), _event):
        yield from findings
    yield from _unread(tree, set(notes))


def _event(path: str, data: bytes) -> tuple[None, list[Finding]]:
    read_event(path, data)
    return None, []


def _duplicate(tree: Tree, path: str, other: str) -> Iterator[Finding]:
    with contextlib.suppress(Unreadable):
        if note := read_note(path, tree.read(path))[0]:
            yield duplicate_id(note.id, path, other)


def _project(path: str) -> str:
    return path.split("/")[1]


def _unread(tree: Tree, read: set[str]) -> Iterator[Finding]:
    for path in filter(_LOOKS_LIKE_A_NOTE.fullmatch, tree.under("projects")):
        project = _project(path)
        if path not in read:
            hint = 'Make it a plain file whose name ends in ".md".'
            yield warning("misplaced-note", "this file is not read as a note", path, 1, hint)
        elif project != DEFAULT_PROJECT and project_path(project) not in tree.entries:
            message = f'there is no project "{project}", so this note is never found'
            hint = f"Run: cortex project create {project}"
            yield warning("misplaced-note", message, path, 1, hint)
