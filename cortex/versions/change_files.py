"""The files in which authors raise a change's level or explain it, until a bump consumes them."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from cortex.catalogue.file_facts import screen
from cortex.documents.document import read_redacted
from cortex.documents.schemas import check_schema
from cortex.documents.spelling import did_you_mean
from cortex.documents.vocabulary import conform
from cortex.documents.writing import write_document
from cortex.problems import Finding, Unreadable, warning
from cortex.releases.ledger import CHANGES
from cortex.releases.levels import Level, Reason, Rule
from cortex.releases.release import AuthorNote
from cortex.storage.tree import Tree
from cortex.versions.state import State

_CHANGE_FILE = re.compile(rf"(?i){CHANGES}/(?!readme\.)[^/.][^/]*\.md")


@dataclass(frozen=True, slots=True)
class ChangeFile:
    path: str
    id: str
    note: AuthorNote | None
    """None if the file has faults."""
    faults: tuple[Finding, ...] = ()


def change_file_text(identifier: str, note: AuthorNote) -> str:
    fields = {"id": identifier} | ({"level": note.level.value} if note.level else {})
    return write_document(fields, note.message)


def read_change_files(tree: Tree) -> list[ChangeFile]:
    paths = [path for path in tree.under(CHANGES) if _CHANGE_FILE.fullmatch(path)]
    tree.prefetch(paths)
    return [_read(tree, path) for path in paths]


def notes_by_id(files: Iterable[ChangeFile]) -> dict[str, list[AuthorNote]]:
    notes: dict[str, list[AuthorNote]] = {}
    for file in files:
        if file.note:
            notes.setdefault(file.id, []).append(file.note)
    return notes


def note_reasons(notes: Iterable[AuthorNote], found: Iterable[Reason]) -> list[Reason]:
    """A note only explains, unless it asks for more than the rules `found`."""
    reached = max((reason.level.rank for reason in found), default=Level.PATCH.rank)
    reasons = []
    for note in notes:
        level = note.level or Level.PATCH
        rule = Rule.LEVEL_RAISED if level.rank > reached else Rule.AUTHOR_NOTE
        message = note.message or "the author asked for this level"
        reasons.append(rule.because("note", message, level))
    return reasons


def is_releasable(state: State, identifier: str) -> bool:
    """Whether the id has a file, or has lost it since its last release."""
    catalogue = state.catalogue
    has_file = identifier in catalogue.atoms or identifier in catalogue.unread
    return has_file or state.history.living(identifier) is not None


def change_file_findings(state: State, files: Iterable[ChangeFile]) -> Iterator[Finding]:
    for file in files:
        yield from file.faults
        if file.note and not is_releasable(state, file.id):
            message = f'there is no atom "{file.id}", so no bump will consume this file'
            hint = did_you_mean(file.id, state.catalogue.atoms, "Correct the id, or delete it.")
            yield warning("unused-change", message, file.path, 1, hint)


def _read(tree: Tree, path: str) -> ChangeFile:
    # The name says whose release to hold back when the header cannot.
    named = path.rpartition("/")[2].removesuffix(".md").partition("_")[0]
    try:
        document = read_redacted(tree.read(path), path)
        conformed = conform(document.header, "change")
    except Unreadable as fault:
        return ChangeFile(path, named, None, (fault.finding(path),))
    values = conformed.values
    identifier = str(values.get("id") or named)
    found = screen(path, document.text, document.secrets)
    faults = [finding for finding in found if finding.is_error]
    faults = faults or check_schema("change", values, path, conformed.line)
    if faults:
        return ChangeFile(path, identifier, None, tuple(faults))
    level = Level(values["level"]) if "level" in values else None
    return ChangeFile(path, identifier, AuthorNote(level, document.body.strip()))
