"""Looks over a whole project's notes: what needs tending, and what has faded."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from cortex.documents.vocabulary import choose
from cortex.memory.counters import Swept
from cortex.memory.kinds import Tier
from cortex.memory.salience import fades, sweep_basis, tier_after_sweep
from cortex.memory.selection import Selection
from cortex.memory.thresholds import Gap
from cortex.memory.views import NoteView
from cortex.problems import Refusal
from cortex.workspace.memory.recall import at_least_one
from cortex.workspace.memory.shelf import Shelf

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


def reflect(shelf: Shelf, scope: str, days: float, limit: int) -> Reflection:
    at_least_one("limit", limit)
    if not days > 0:
        raise Refusal("invalid-value", 422, f"the span cannot be {days} days", "Give more than 0.")
    if (chosen := choose(scope, list(SCOPES), _SCOPE_ALIASES)) is None:
        hint = f"Use one of: {', '.join(SCOPES)}."
        raise Refusal("invalid-value", 422, f'"scope" cannot be "{scope}"', hint)
    views, gaps = shelf.views(shelf.select(Selection())), shelf.thresholds()
    stale = [v for v in views if fades(v.note) and v.salience < gaps[v.note.tier].demotion]
    recent = [v for v in views if (shelf.now - v.note.created_at).total_seconds() <= days * _DAY]
    weak = [v for v in views if all(each.strength < _WEAK for each in v.associations)]
    # A weak link is a doubt that someone recorded, so it comes before having none.
    weak.sort(key=lambda view: (not view.associations, view.salience))
    stale.sort(key=lambda view: view.salience)
    lists = {"stale": stale, "recent": recent, "weak": weak}
    kept = {name: each for name, each in lists.items() if chosen in ("all", name)}
    pairs = _near_duplicates(shelf, views) if chosen in ("all", "duplicates") else None
    totals = {"weaklyLinked" if name == "weak" else name: len(each) for name, each in kept.items()}
    return Reflection(
        stale=tuple(kept.get("stale", ())[:limit]),
        recent=tuple(kept.get("recent", ())[:limit]),
        weakly_linked=tuple(kept.get("weak", ())[:limit]),
        near_duplicates=tuple((pairs or ())[:limit]),
        totals=totals | ({} if pairs is None else {"nearDuplicates": len(pairs)}),
    )


def sweep(shelf: Shelf, dry_run: bool) -> Sweep:
    views = shelf.views(shelf.select(Selection(tiers=frozenset(Tier))), associations=False)
    gaps, moves, kept = shelf.thresholds(), [], {}
    for view in views:
        after = tier_after_sweep(view.note, view.swept_tier, view.salience, gaps)
        if after is not view.swept_tier:
            moves.append(TierMove(view.id, view.swept_tier, after, view.salience))
            kept[view.note.path] = Swept(after, sweep_basis(view.note, shelf.story(view.id)))
    if not dry_run:
        shelf.counters.keep_sweep(kept)
    promoted = tuple(move for move in moves if move.after is Tier.LONG_TERM)
    demoted = tuple(move for move in moves if move.after is Tier.ARCHIVE)
    return Sweep(len(views), promoted, demoted, gaps)


def _near_duplicates(shelf: Shelf, views: list[NoteView]) -> list[NearDuplicate]:
    method, by_id = shelf.search_method(), {view.id: view for view in views}
    # A note and the one that supersedes it are meant to be alike.
    deprecated = {view.id for view in views if view.deprecated}
    groups: defaultdict[str, list[tuple[str, float]]] = defaultdict(list)
    for first, other, similarity in shelf.snapshot.similar_pairs(
        _ALIKE[method.mode], method.embedder, within=shelf.subset(Selection()), without=deprecated
    ):
        groups[first.id].append((other.id, similarity))
    return [
        NearDuplicate(
            by_id[a], by_id[b], similarity, len(rest) + 2, tuple(i for i, _ in rest[:_MOST_OTHERS])
        )
        for a, ((b, similarity), *rest) in groups.items()
    ]
