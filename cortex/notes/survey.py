"""What is known of the notes of any tree, and what is wrong with them. No note's text is kept."""

import contextlib
import re
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from cortex.cache.facts import cached_by_file
from cortex.catalogue.projects import DEFAULT_PROJECT, project_path
from cortex.documents.records import canonical_json, digest
from cortex.governance.rulebook import Rule
from cortex.memory.events import event_paths, read_event
from cortex.memory.files import duplicate_id, note_paths, read_note, read_notes
from cortex.memory.note import Kind, Note, Tier
from cortex.memory.salience import settings_in
from cortex.problems import Finding, Unreadable, warning
from cortex.storage.tree import Tree

_LOOKS_LIKE_A_NOTE = re.compile(r"projects/[^/]+/notes/[^.].*\.(?i:md|markdown|txt)")


class NoteSummary(NamedTuple):
    identity: str
    """A digest of the id, which may hold a credential."""
    kind: str
    category: str


def survey(tree: Tree) -> dict[str, tuple[NoteSummary | None, list[Finding]]]:
    """By path. A note that is at fault has no summary."""
    paths = note_paths(tree)
    results = zip(paths, cached_by_file(tree, "notes", paths, _examine), strict=True)
    return {path: (NoteSummary(*row) if row else None, found) for path, (row, found) in results}


def notes_where(tree: Tree, keep: Callable[[Kind, str], bool]) -> list[Note]:
    """The sound notes whose kind and category pass a test. No other is read."""
    summaries = ((path, summary) for path, (summary, _) in survey(tree).items())
    return read_notes(tree, [p for p, s in summaries if s and keep(Kind(s.kind), s.category)])[0]


def _examine(path: str, data: bytes) -> tuple[tuple[str, ...], Iterable[Finding]]:
    note, findings = read_note(path, data)
    if note is None:
        return (), findings
    if note.tier is Tier.IDENTITY_CORE:
        hint = "Until it is mended, it is ignored."
        faults = filter(None, (setting.fault for setting in settings_in(note)))
        findings += [warning("invalid-value", fault, path, 1, hint) for fault in faults]
    category = str(note.fields.get("category", "")) if note.kind is Kind.KNOWLEDGE else ""
    summary = digest(canonical_json(note.id))[-24:], note.kind.value, category
    return summary, findings


def note_findings(tree: Tree) -> Iterator[Finding]:
    notes = survey(tree)
    first: dict[tuple[str, str], str] = {}
    for path, (summary, findings) in notes.items():
        yield from findings
        if (
            summary
            and (other := first.setdefault((_project(path), summary.identity), path)) != path
        ):
            yield from _duplicate(tree, path, other)
    for _, findings in cached_by_file(tree, "note-events", event_paths(tree), _event):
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


def denied_notes(
    tree: Tree, paths: Container[str], rules_of: Callable[[str], Sequence[Rule]]
) -> Iterator[Finding]:
    """The notes and events at these paths that no door would have written.

    `rules_of` gives a project's rules.
    """
    from cortex.governance.judge import judge

    rules = cache(lambda project: [r for r in rules_of(project) if r.judges("memory.store")])
    judged = [path for path in note_paths(tree) if rules(_project(path))]
    forms = [(note.path, note) for note in read_notes(tree, [p for p in judged if p in paths])[0]]
    if events := [p for p in event_paths(tree) if p in paths and rules(_project(p))]:
        notes = {(note.project, note.id): note for note in read_notes(tree, judged)[0]}
        forms += _as_changed(tree, events, notes)
    for path, note in forms:
        for violation in judge(rules(_project(path)), "memory.store", {"note": note}):
            yield violation.finding(path)


def _as_changed(
    tree: Tree, events: Iterable[str], notes: Mapping[tuple[str, str], Note]
) -> Iterator[tuple[str, Note]]:
    """Each note as an event leaves it, where the event changes what a rule could see."""
    for path in events:
        with contextlib.suppress(Unreadable):
            event = read_event(path, tree.read(path))
            changed = {key: event.details[key] for key in ("tier", "files") if key in event.details}
            note = notes.get((_project(path), event.note))
            if note and changed and changed.get("tier") != Tier.ARCHIVE:
                yield path, replace(note, fields={**note.fields, **changed})
