"""What is known of each note of any tree without reading it again. No note's text is kept."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from cortex.documents.records import canonical_json, digest
from cortex.memory.files import note_paths, read_note, read_notes
from cortex.memory.kinds import Kind, Tier
from cortex.memory.note import Note
from cortex.memory.thresholds import settings_in
from cortex.problems import Finding, warning
from cortex.storage.memo import each_examined
from cortex.storage.tree import Tree


class Sketch(NamedTuple):
    identity: str
    """A digest of the id, which may hold a credential."""
    kind: str
    category: str


def survey(tree: Tree) -> dict[str, tuple[Sketch | None, list[Finding]]]:
    """By path. A note that is at fault has no sketch."""
    paths = note_paths(tree)
    results = zip(paths, each_examined(tree, "notes", paths, _examine), strict=True)
    return {path: (Sketch(*row) if row else None, found) for path, (row, found) in results}


def notes_where(tree: Tree, keep: Callable[[Kind, str], bool]) -> list[Note]:
    """The sound notes whose kind and category pass a test. No other is read."""
    sketches = ((path, sketch) for path, (sketch, _) in survey(tree).items())
    return read_notes(tree, [p for p, s in sketches if s and keep(Kind(s.kind), s.category)])[0]


def _examine(path: str, data: bytes) -> tuple[tuple[str, ...], Iterable[Finding]]:
    note, findings = read_note(path, data)
    if note is None:
        return (), findings
    if note.tier is Tier.IDENTITY_CORE:
        hint = "Until it is mended, it is ignored."
        faults = filter(None, (setting.fault for setting in settings_in(note)))
        findings += [warning("invalid-value", fault, path, 1, hint) for fault in faults]
    category = str(note.fields.get("category", "")) if note.kind is Kind.KNOWLEDGE else ""
    sketch = digest(canonical_json(note.id))[-24:], note.kind.value, category
    return sketch, findings
