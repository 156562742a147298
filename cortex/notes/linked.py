"""The notes about files: those about a path, those that have gone stale, and those for a task."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cortex.context.context import Context
from cortex.memory.freshness import MOST_COMPARED, Freshness, LinkedFile, freshness_of
from cortex.memory.note import Kind, Note, linked_path, with_folders
from cortex.memory.selection import Selection, file_rank, is_risk
from cortex.memory.views import FileNote
from cortex.notes.neighbours import marked
from cortex.notes.store import NoteStore, newest_first
from cortex.problems import Refusal
from cortex.search.likeness import Likeness

_MOST_CAUTIONS = 5
_LESSON_CATEGORIES = ("lesson", "error_fix")


def about_files(
    store: NoteStore, paths: Sequence[str | Path], limit: int
) -> dict[str, list[FileNote]]:
    found = _ranked(store, {str(path): inside(store.context, path) for path in paths})

    def shown(ranked: list[tuple[Note, int]]) -> list[FileNote]:
        views = store.views([note for note, _ in ranked[:limit]], associations=False)
        return [
            marked(
                FileNote(**vars(view), not_shown=len(ranked) - len(views)),
                (note for note, theirs in ranked[:MOST_COMPARED] if theirs == distance),
            )
            for view, (_, distance) in zip(views, ranked, strict=False)
        ]

    return {path: shown(ranked) for path, ranked in found.items()}


def _ranked(store: NoteStore, paths: Mapping[str, str]) -> dict[str, list[tuple[Note, int]]]:
    """For each path its notes, and how many folders up each is: risks first, then the nearest."""
    checkout, places = store.checkout, {key: with_folders(path) for key, path in paths.items()}
    names = {name for each in places.values() for place in each for name in checkout.names(place)}
    notes = [note for note in store.about(names) if note.holds(store.now)]
    notes.sort(key=lambda note: file_rank(note, store.story(note.id).claims), reverse=True)

    def about(wanted: list[str]) -> list[tuple[Note, int]]:
        distances = ((note, checkout.distance(note.anchors, wanted)) for note in notes)
        found = [(note, distance) for note, distance in distances if distance is not None]
        return sorted(found, key=lambda each: (not is_risk(each[0].fields), each[1]))

    return {key: about(wanted) for key, wanted in places.items()}


def from_root(context: Context, path: str | Path) -> str:
    """An absolute path inside the workspace, made relative to it. Any other stays as it is."""
    text = path if isinstance(path, str) else path.as_posix()
    if Path(text).is_absolute() and "\0" not in text:
        for full in (Path(text), Path(text).resolve()):
            if full.is_relative_to(context.root):
                return full.relative_to(context.root).as_posix() + "/" * text.endswith("/")
    return text


def inside(context: Context, path: str | Path) -> str:
    if linked := linked_path(from_root(context, path)):
        return linked
    message = f"{path} is outside the workspace"
    raise Refusal("unsafe-path", 403, message, f"Name a path in {context.root}.")


@dataclass(frozen=True, slots=True)
class StaleNote:
    id: str
    project: str
    headline: str
    freshness: Freshness
    files: tuple[LinkedFile, ...]
    """Those that are not current."""


def stale_notes(store: NoteStore) -> list[StaleNote]:
    """Those that still hold, and whose files have changed or gone. The gone come first."""
    notes = [note for note in store.select(Selection()) if note.files and note.holds(store.now)]
    stale = [
        StaleNote(note.id, note.project, note.headline, freshness, behind)
        for note, files in zip(
            notes, store.checkout.linked([n.anchors for n in notes]), strict=True
        )
        if (behind := tuple(file for file in files if file.freshness is not Freshness.CURRENT))
        and (freshness := freshness_of(files))
        and note.fields.get("status") != "resolved"
    ]
    return sorted(stale, key=lambda each: each.freshness is not Freshness.GONE)


def cautions(
    store: NoteStore, goal: str, files: Sequence[str], likeness: Likeness
) -> list[dict[str, Any]]:
    """The open risks and the written lessons that are about these files, or bear on this goal."""
    places = [place for place in map(linked_path, files) if place]
    on_files = [n for each in _ranked(store, {p: p for p in places}).values() for n, _ in each]
    items = store.subset(Selection()).items.items()
    notes = newest_first(store.note(name, item) for name, item in items if _cautions(item.payload))
    notes = [note for note in notes if note.holds(store.now)]
    folders = tuple(f"{place}/" for place in places)
    within = [note for note in notes if any(p.startswith(folders) for p in note.anchors.hashes)]
    scores = likeness.relevance(goal, [note.passage for note in notes])
    scored = sorted(zip(scores, notes, strict=True), key=lambda each: -each[0])
    found = (*on_files, *within, *(note for score, note in scored if score))
    chosen = list({note.id: note for note in found if _cautions(note.fields)}.values())
    return [
        {
            "id": view.id,
            "kind": "risk" if is_risk(view.note.fields) else "lesson",
            "content": view.note.passage,
            "files": [file.now or file.path for file in view.linked_files],
            "freshness": view.freshness,
        }
        for view in store.views(chosen[:_MOST_CAUTIONS], associations=False)
    ]


def _cautions(fields: Mapping[str, Any]) -> bool:
    is_lesson = fields.get("category") in _LESSON_CATEGORIES or fields.get("kind") == Kind.ERREUR
    return is_lesson or is_risk(fields)
