"""What is wrong with the notes of a tree."""

import contextlib
import re
from collections.abc import Iterator

from cortex.catalogue.projects import DEFAULT_PROJECT, project_path
from cortex.catalogue.screening import Screening
from cortex.documents.text import decode_document, unix_lines
from cortex.memory.events import read_events
from cortex.memory.files import duplicate_id, note_paths, read_notes
from cortex.memory.kinds import Tier
from cortex.memory.note import Note
from cortex.memory.thresholds import settings_in
from cortex.problems import Finding, Unreadable, warning
from cortex.storage.tree import Tree

_LOOKS_LIKE_A_NOTE = re.compile(r"projects/[^/]+/notes/[^.].*\.(?i:md|markdown|txt)")


def note_findings(tree: Tree) -> Iterator[Finding]:
    notes, faults = read_notes(tree)
    paths, screening = note_paths(tree), Screening()
    for path in paths:
        with contextlib.suppress(Unreadable):
            screening.add(path, unix_lines(decode_document(tree.read(path)).text))
    yield from screening.findings
    yield from screening.scrubbed([*faults, *_duplicates(notes), *_bad_settings(notes)])
    yield from read_events(tree)[1]
    yield from _unread(tree, set(paths))


def _duplicates(notes: list[Note]) -> Iterator[Finding]:
    first: dict[tuple[str, str], Note] = {}
    for note in notes:
        if (other := first.setdefault((note.project, note.id), note)) is not note:
            yield duplicate_id(note.id, note.path, other.path)


def _bad_settings(notes: list[Note]) -> Iterator[Finding]:
    for note in (note for note in notes if note.tier is Tier.IDENTITY_CORE):
        for fault in filter(None, (setting.fault for setting in settings_in(note))):
            yield warning(
                "invalid-value", fault, note.path, 1, "Until it is mended, it is ignored."
            )


def _unread(tree: Tree, read: set[str]) -> Iterator[Finding]:
    for path in filter(_LOOKS_LIKE_A_NOTE.fullmatch, tree.under("projects")):
        project = path.split("/")[1]
        if path not in read:
            hint = 'Make it a plain file whose name ends in ".md".'
            yield warning("misplaced-note", "this file is not read as a note", path, 1, hint)
        elif project != DEFAULT_PROJECT and project_path(project) not in tree.entries:
            message = f'there is no project "{project}", so this note is never found'
            hint = f"Run: cortex project create {project}"
            yield warning("misplaced-note", message, path, 1, hint)
