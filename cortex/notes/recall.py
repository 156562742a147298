"""The questions that bring notes back, and the sweep. None of them changes a tracked file."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from cortex.documents.vocabulary import choose
from cortex.memory import events
from cortex.memory.freshness import NOTES_A_FILE
from cortex.memory.note import Kind, Note, Tier
from cortex.memory.salience import Gap, Swept, fades, search_weight, sweep_basis, tier_after_sweep
from cortex.memory.selection import Selection
from cortex.memory.views import NoteHit, NoteView, Reached, Results
from cortex.notes.linked import about_files
from cortex.notes.neighbours import with_conflicts
from cortex.notes.store import NoteStore
from cortex.problems import Refusal

# More than were asked for, so that salience and the branch can bring one up from below.
_SPARE, _SPARE_FOR_A_BRANCH = 10, 50
_OWN_BRANCH = 1.25

SCOPES = ("all", "stale", "recent", "weak", "duplicates")
_SCOPE_ALIASES = {
    "weakly-linked": "weak",
    "weak-associations": "weak",
    "near-duplicates": "duplicates",
}
_WEAK = 0.3
_ALIKE = {"hybrid": 0.9, "keywords": 0.8}
_MOST_OTHERS = 20
_DAY = 86_400


def search(
    store: NoteStore, query: str, selection: Selection, limit: int, with_associations: bool
) -> Results[NoteHit]:
    at_least_one("limit", limit)
    if not query.strip():
        raise Refusal("invalid-value", 422, "the query is empty", "Say what you are looking for.")
    method = store.search_method()
    branch = dict(selection.names).get("branch")
    wanted = replace(selection, names=tuple(n for n in selection.names if n[0] != "branch"))
    most, embedder = limit + (_SPARE_FOR_A_BRANCH if branch else _SPARE), method.embedder
    matches = store.snapshot.search(query, embedder, limit=most, within=store.subset(wanted))
    found = [(store.note(hit.path, hit.item), hit.score) for hit in matches]
    if Kind.KNOWLEDGE in wanted.kinds:
        found += store.find_lessons(query, embedder, wanted, limit)
    notes, scores = {note.id: note for note, _ in found}, {}
    for note, score in found:
        favour = _OWN_BRANCH if branch and note.branch == branch else 1
        scores[note.id] = round(
            score * favour * search_weight(note, store.story(note.id), store.now), 4
        )
    for note, _ in found if wanted.as_of is None else ():
        for successor in _successors(store, note, wanted):
            notes[successor.id] = successor
            scores[successor.id] = max(scores.get(successor.id, 0), scores[note.id])
    views = store.views(list(notes.values()), with_associations)
    views.sort(key=lambda view: (-scores[view.id], view.deprecated, -view.salience))
    scale = max([1.0, *scores.values()])
    hits = [
        NoteHit(**vars(view), score=max(0.0001, round(scores[view.id] / scale, 4)))
        for view in with_conflicts(store, views[:limit])
    ]
    store.counters.count_recall((hit.note.path for hit in hits), store.now)
    fell_back = bool(branch) and all(hit.note.branch != branch for hit in hits)
    return Results(
        hits, store.problems, mode=method.mode, notice=method.notice, fell_back=fell_back
    )


def _successors(store: NoteStore, note: Note, wanted: Selection) -> Iterator[Note]:
    """Each that has taken the last one's place, and that the filters let through."""
    any_kind = wanted if len(wanted.kinds) == 1 else replace(wanted, kinds=frozenset(Kind))
    passed = {note.id}
    while note.has_ended(store.now) and (name := note.fields.get("supersededBy")) in store.names:
        if name in passed:
            return
        passed.add((note := store.get(str(name))).id)
        if any_kind.accepts(note.fields):
            yield note


def listing(
    store: NoteStore, selection: Selection, limit: int | None, offset: int
) -> Results[NoteView]:
    if limit is not None:
        at_least_one("limit", limit)
    notes = store.select(selection)[max(0, offset) :][:limit]
    return Results(store.views(notes), store.problems)


def walk(store: NoteStore, starts: Sequence[str], depth: int, limit: int) -> Results[Reached]:
    at_least_one("depth", depth)
    at_least_one("limit", limit)
    known = [store.get(start).id for start in starts]
    every = events.walk(store.stories, store.names, known, depth)
    trails = list(islice(every, min(limit, len(store.names))))
    views = store.views([store.get(trail.end) for trail in trails], associations=False)
    pairs = zip(views, trails, strict=True)
    return Results(Reached(**vars(v), score=trail.strength, via=trail.via) for v, trail in pairs)


def file_notes(store: NoteStore, paths: Sequence[str | Path]) -> dict[str, list[NoteView]]:
    return {path: [*views] for path, views in about_files(store, paths, NOTES_A_FILE).items()}


def at_least_one(name: str, number: float) -> None:
    if not number >= 1:
        raise Refusal("invalid-value", 422, f"the {name} cannot be {number}", "Ask for 1 or more.")


@dataclass(frozen=True, slots=True)
class NearDuplicate:
    """A group of notes that are each much like `a`. The closest is `b`."""

    a: NoteView
    b: NoteView
    similarity: float
    size: int
    others: tuple[str, ...]
    """The ids of the next closest."""


@dataclass(frozen=True, slots=True)
class Reflection:
    stale: tuple[NoteView, ...]
    recent: tuple[NoteView, ...]
    weakly_linked: tuple[NoteView, ...]
    near_duplicates: tuple[NearDuplicate, ...]
    totals: Mapping[str, int]
    """How long each list in the scope was before it was cut."""


@dataclass(frozen=True, slots=True)
class TierMove:
    id: str
    before: Tier
    after: Tier
    salience: float


@dataclass(frozen=True, slots=True)
class Sweep:
    notes: int
    promoted: tuple[TierMove, ...]
    demoted: tuple[TierMove, ...]
    thresholds: Mapping[Tier, Gap]


def reflect(store: NoteStore, scope: str, days: float, limit: int) -> Reflection:
    at_least_one("limit", limit)
    if not days > 0:
        raise Refusal("invalid-value", 422, f"the span cannot be {days} days", "Give more than 0.")
    if (chosen := choose(scope, list(SCOPES), _SCOPE_ALIASES)) is None:
        hint = f"Use one of: {', '.join(SCOPES)}."
        raise Refusal("invalid-value", 422, f'"scope" cannot be "{scope}"', hint)
    views, gaps = store.views(store.select(Selection())), store.thresholds()
    stale = [v for v in views if fades(v.note) and v.salience < gaps[v.note.tier].demotion]
    recent = [v for v in views if (store.now - v.note.created_at).total_seconds() <= days * _DAY]
    weak = [v for v in views if all(each.strength < _WEAK for each in v.associations)]
    # A weak link is a doubt that someone recorded, so it comes before having none.
    weak.sort(key=lambda view: (not view.associations, view.salience))
    stale.sort(key=lambda view: view.salience)
    lists = {"stale": stale, "recent": recent, "weak": weak}
    kept = {name: each for name, each in lists.items() if chosen in ("all", name)}
    pairs = _near_duplicates(store, views) if chosen in ("all", "duplicates") else None
    totals = {"weaklyLinked" if name == "weak" else name: len(each) for name, each in kept.items()}
    return Reflection(
        stale=tuple(kept.get("stale", ())[:limit]),
        recent=tuple(kept.get("recent", ())[:limit]),
        weakly_linked=tuple(kept.get("weak", ())[:limit]),
        near_duplicates=tuple((pairs or ())[:limit]),
        totals=totals | ({} if pairs is None else {"nearDuplicates": len(pairs)}),
    )


def sweep(store: NoteStore, dry_run: bool) -> Sweep:
    views = store.views(store.select(Selection(tiers=frozenset(Tier))), associations=False)
    gaps, moves, kept = store.thresholds(), [], {}
    for view in views:
        after = tier_after_sweep(view.note, view.swept_tier, view.salience, gaps)
        if after is not view.swept_tier:
            moves.append(TierMove(view.id, view.swept_tier, after, view.salience))
            kept[view.note.path] = Swept(after, sweep_basis(view.note, store.story(view.id)))
    if not dry_run:
        store.counters.keep_sweep(kept)
    promoted = tuple(move for move in moves if move.after is Tier.LONG_TERM)
    demoted = tuple(move for move in moves if move.after is Tier.ARCHIVE)
    return Sweep(len(views), promoted, demoted, gaps)


def _near_duplicates(store: NoteStore, views: list[NoteView]) -> list[NearDuplicate]:
    method, by_id = store.search_method(), {view.id: view for view in views}
    # A note and the one that supersedes it are meant to be alike.
    deprecated = {view.id for view in views if view.deprecated}
    groups: defaultdict[str, list[tuple[str, float]]] = defaultdict(list)
    for first, other, similarity in store.snapshot.similar_pairs(
        _ALIKE[method.mode], method.embedder, within=store.subset(Selection()), without=deprecated
    ):
        groups[first.id].append((other.id, similarity))
    return [
        NearDuplicate(
            by_id[a], by_id[b], similarity, len(rest) + 2, tuple(i for i, _ in rest[:_MOST_OTHERS])
        )
        for a, ((b, similarity), *rest) in groups.items()
    ]
