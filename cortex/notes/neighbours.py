"""The notes that are near another: on the same file, or on the same subject."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from cortex.memory.freshness import MOST_COMPARED
from cortex.memory.note import Note
from cortex.memory.selection import Selection
from cortex.memory.views import View
from cortex.notes.store import NoteStore
from cortex.search.embedder import Embedder
from cortex.search.likeness import Likeness
from cortex.search.statements import gists

_MOST_NAMED = 3
# Each is embedded anew, and one is the note itself.
_CANDIDATES = 5
# Sharing a file already says that two notes have one subject, so less is asked of their words.
_NEAR, _NEAR_ON_A_FILE = 0.65, 0.5


@dataclass(frozen=True, slots=True)
class Similar:
    id: str
    headline: str
    similarity: float
    may_contradict: bool
    """The two differ in a figure, a negation, a switch or one word."""


def similar_to(store: NoteStore, note: Note, but: str | None) -> tuple[Similar, ...]:
    """The notes that still hold and say much what this one says, the closest first."""
    hits = store.snapshot.search(note.content, limit=_CANDIDATES, within=store.subset(Selection()))
    found = [*store.on_the_files_of(note), *(store.note(hit.path, hit.item) for hit in hits)]
    others = list(
        {n.id: n for n in found if n.id not in (note.id, but) and n.holds(store.now)}.values()
    )
    if not others:
        return ()
    # With no cache, so that a note which is deleted again leaves no vector.
    embedder = store.search_method().embedder
    likeness = Likeness(lambda: embedder and Embedder(embedder.model))
    texts = [each.content for each in others]
    own, *rest = gists([note.content, *texts])
    near = [
        Similar(other.id, other.headline, round(closeness, 2), own.may_contradict(gist))
        for other, gist, cosine in zip(
            others, rest, likeness.cosines(note.content, texts), strict=True
        )
        if (closeness := max(own.overlap(gist), cosine)) >= _NEAR
        or (
            _share_a_file(note, other)
            and (closeness >= _NEAR_ON_A_FILE or own.may_contradict(gist))
        )
    ]
    near.sort(key=lambda each: (not each.may_contradict, -each.similarity))
    return tuple(near[:_MOST_NAMED])


def with_conflicts(store: NoteStore, views: Sequence[View]) -> list[View]:
    """Each names the notes that it may contradict: on its files, or the team's among these."""
    notes = [view.note for view in views if view.note.holds(store.now)]
    shared = [note for note in notes if note.is_team][:MOST_COMPARED]
    peers = {note.id: [*store.on_the_files_of(note), *shared * note.is_team] for note in notes}
    return [marked(view, peers.get(view.id, ())) for view in views]


def marked(view: View, peers: Iterable[Note]) -> View:
    if not (others := {note.id: note.content for note in peers if note.id != view.id}):
        return view
    own, *rest = gists([view.content, *others.values()])
    rivals = (name for name, gist in zip(others, rest, strict=True) if own.may_contradict(gist))
    return replace(view, conflicts=tuple(rivals)[:_MOST_NAMED])


def _share_a_file(first: Note, second: Note) -> bool:
    return not first.anchors.hashes.keys().isdisjoint(second.anchors.hashes)
