"""Measures how far two sides have drifted apart on five axes, and lists what differs.

## The axes of divergence

Each has `weight`, `score`, and the ids that are `added` (on B only), `removed` and `modified`. An
atom is judged on its own content, in whichever direction the change is higher.

- `topology`, 0.15: all atoms and the edges between them. It adds `density` and `densityRatio`.
- `catalogue`, 0.30: blocs and plain atoms. It adds `created`, `unused` and `emergingCategories`.
- `profiles`, 0.25. It adds `modelesUsed`, `modelesUnused`, `variantsCreated` and `customCreated`.
- `governance`, 0.15. It adds `sopsModified`, the `methode` blocs that differ.
- `learning`, 0.15: the lessons. It adds `learned`, by side.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from cortex.catalogue.graph import Edge, build_graph
from cortex.divergence.side import Lesson, Side, aligned, counterpart
from cortex.documents.document import Document
from cortex.jsonable import jsonable
from cortex.model.atom import Atom
from cortex.model.hashing import canonical_fields
from cortex.model.terms import AtomType, BlocType, Origin
from cortex.problems import Finding
from cortex.releases.ledger import release_path
from cortex.releases.levels import Level, Reason, Rule, highest, reason_from_json
from cortex.storage.parallel import parallel_map
from cortex.versions.classifier import Classification, detect_change_type
from cortex.versions.text_rules import body_reasons

Item = Atom | Edge | Lesson
PROVENANCE = "sourceDocId"

COSTS = {Level.MAJOR: 1.0, Level.MINOR: 0.5, Level.PATCH: 0.1}
ONE_SIDED_COST = 1.0

Changer = Literal["a", "b", "both"]


@dataclass(frozen=True, slots=True)
class Gap:
    level: Level
    """The higher of the two directions."""
    reasons: tuple[Reason, ...]
    """From the first side to the second."""


def edges_of(side: Side) -> dict[str, Edge]:
    return {f"{e.from_} -{e.type}-> {e.to}": e for e in build_graph(side.state.catalogue).edges}


def is_same(first: Item | None, second: Item | None) -> bool:
    """An atom is compared by its own content: a change in what it uses is counted there."""
    if not (isinstance(first, Atom) and isinstance(second, Atom)):
        return first == second
    if first.kind != second.kind:
        return False
    if first.hash == second.hash:
        return True
    is_promoted = any(PROVENANCE in str((atom.values, atom.extras)) for atom in (first, second))
    return is_promoted and _content(first) == _content(second)


def gap(first: Item, second: Item) -> Gap:
    forward = Classification.of(_reasons(first, second))
    levels = [forward.level or Level.PATCH]
    if forward.level is not Level.MAJOR:
        levels += [reason.level for reason in _reasons(second, first)]
    return Gap(highest(levels), forward.reasons)


def gaps(pairs: Sequence[tuple[Item, Item]]) -> list[Gap]:
    """The gap of each pair, on every core."""

    def plainly(share: Sequence[tuple[Item, Item]]) -> list[Any]:
        return [jsonable(gap(*pair)) for pair in share]

    return [
        Gap(Level(each["level"]), tuple(map(reason_from_json, each["reasons"])))
        for each in parallel_map(plainly, pairs, worth_one=8)
    ]


def _reasons(old: Item, new: Item) -> Iterator[Reason]:
    if isinstance(old, Atom) and isinstance(new, Atom):
        yield from detect_change_type(old, new).reasons
    elif isinstance(old, Lesson) and isinstance(new, Lesson):
        yield from body_reasons(old.text, new.text, tuple)
        if (old.kind, old.details) != (new.kind, new.details):
            yield Rule.FIELD_CHANGED.because(None, "its fields differ")
    elif isinstance(old, Edge) and isinstance(new, Edge):
        yield Rule.FIELD_CHANGED.because("weight", f"{old.weight} → {new.weight}")


def less_provenance(document: Document) -> dict[str, object]:
    """A header as the hash sees it, without the note of where it came from."""
    fields = {key: value for key, value in document.fields.items() if key != PROVENANCE}
    if isinstance(metadata := fields.get("metadata"), dict):
        fields["metadata"] = {key: value for key, value in metadata.items() if key != PROVENANCE}
    return canonical_fields(fields)


def _content(atom: Atom) -> tuple[object, ...]:
    """A promoted atom gains a note of where it came from, and is no further from there for that."""
    document = atom.source.document
    return less_provenance(document), document.body, atom.source.side_files


class Outcome(NamedTuple):
    """What an axis found, from A to B."""

    a: Side
    b: Side
    added: Sequence[str]
    removed: Sequence[str]
    modified: Sequence[str]


@dataclass(frozen=True, slots=True)
class Axis:
    name: str
    weight: float
    items: Callable[[Side], Mapping[str, Item]]
    details: Callable[[Outcome], dict[str, Any]]


def _of_type(*types: AtomType) -> Callable[[Side], Mapping[str, Atom]]:
    return lambda side: {i: atom for i, atom in side.atoms.items() if atom.type in types}


def _topology(found: Outcome) -> dict[str, Any]:
    a, b = (len(edges_of(s)) / len(s.atoms) if s.atoms else 0.0 for s in (found.a, found.b))
    ratio = round(b / a, 3) if a else None if b else 1.0
    return {"density": {"a": round(a, 3), "b": round(b, 3)}, "densityRatio": ratio}


def _catalogue(found: Outcome) -> dict[str, Any]:
    before, after = (_of_type(AtomType.BLOC)(side) for side in (found.a, found.b))
    categories = {a.category for a in after.values()} - {a.category for a in before.values()}
    return {
        "created": found.added,
        "unused": sorted(i for i in after if i not in found.b.state.catalogue.users),
        "emergingCategories": sorted(filter(None, categories)),
    }


def _profiles(found: Outcome) -> dict[str, Any]:
    atoms, users = found.b.atoms, found.b.state.catalogue.users
    modeles = sorted(i for i, atom in atoms.items() if atom.origin is Origin.MODELE)
    used = users.keys() | found.b.pinned
    return {
        "modelesUsed": [i for i in modeles if i in used],
        "modelesUnused": [i for i in modeles if i not in used],
        "variantsCreated": [i for i in found.added if atoms[i].origin is Origin.VARIANTE],
        "customCreated": [i for i in found.added if atoms[i].origin is Origin.SUR_MESURE],
    }


def _governance(found: Outcome) -> dict[str, Any]:
    pairs = ((atom, found.b.atoms[i]) for i, atom in found.a.atoms.items() if i in found.b.atoms)
    methodes = (pair for pair in pairs if BlocType.METHODE in (atom.bloc_type for atom in pair))
    return {"sopsModified": sorted(a.id for a, b in methodes if not is_same(a, b))}


def _learning(found: Outcome) -> dict[str, Any]:
    def told(side: Side, ids: Sequence[str]) -> list[dict[str, str]]:
        return [{"id": i, "kind": side.lessons[i].kind, "text": side.lessons[i].text} for i in ids]

    return {"learned": {"a": told(found.a, found.removed), "b": told(found.b, found.added)}}


AXES = (
    Axis("topology", 0.15, lambda side: {**side.atoms, **edges_of(side)}, _topology),
    Axis("catalogue", 0.30, _of_type(AtomType.BLOC, AtomType.ATOM), _catalogue),
    Axis("profiles", 0.25, _of_type(AtomType.PROFILE), _profiles),
    Axis("governance", 0.15, _of_type(AtomType.GOVERNANCE), _governance),
    Axis("learning", 0.15, lambda side: side.lessons, _learning),
)


@dataclass(frozen=True, slots=True)
class AxisReport:
    weight: float
    score: float
    items: int
    """How many there are on either side."""
    added: tuple[str, ...]
    """On B only."""
    removed: tuple[str, ...]
    """On A only."""
    modified: tuple[str, ...]
    details: Mapping[str, Any]
    """What else this axis reports. In JSON these keys stand beside the others."""

    def to_json(self) -> dict[str, Any]:
        shown = {name: getattr(self, name) for name in self.__dataclass_fields__}
        del shown["details"]
        return {**shown, **self.details}


@dataclass(frozen=True, slots=True)
class Difference:
    id: str
    kind: str
    state: Literal["added", "removed", "modified"]
    level: Level | None
    cost: float
    changed_by: Changer | None
    """Since the common ancestor. None without one."""
    reasons: tuple[Reason, ...]


@dataclass(frozen=True, slots=True)
class VersionClash:
    """One number that the two sides gave to different content."""

    id: str
    version: str
    a: str | None
    b: str | None


@dataclass(frozen=True, slots=True)
class Divergence:
    score: float
    a: str
    b: str
    ancestor: str | None
    axes: Mapping[str, AxisReport]
    differences: tuple[Difference, ...]
    """The atoms and lessons that differ, those that differ most first."""
    changed_on_both: tuple[str, ...]
    version_clashes: tuple[VersionClash, ...]
    problems: tuple[Finding, ...]
    """Why a file of either side could not be read. Its atom is counted on neither."""
    notice: str | None = None
    """Why there may be an ancestor that was not found."""


def diverge(a: Side, b: Side, ancestor: Side | None = None) -> Divergence:
    a, b = aligned(a, b)
    measure = _Measure(a, b, ancestor)
    axes = {axis.name: measure.axis(axis) for axis in AXES}
    differences = sorted(measure.differences.values(), key=_gravity)
    return Divergence(
        score=_rounded(math.fsum(axis.weight * measure.scores[axis.name] for axis in AXES)),
        a=a.name,
        b=b.name,
        ancestor=ancestor.commit if ancestor else None,
        axes=axes,
        differences=tuple(differences),
        changed_on_both=tuple(sorted(d.id for d in differences if d.changed_by == "both")),
        version_clashes=(*_version_clashes(a, b), *_declared_clashes(a, b, ancestor)),
        problems=tuple(dict.fromkeys(f for side in (a, b) for f in _reading_faults(side))),
    )


class _Measure:
    def __init__(self, a: Side, b: Side, ancestor: Side | None) -> None:
        self.a, self.b, self.ancestor = a, b, ancestor
        self.unread = {*a.state.catalogue.unread, *b.state.catalogue.unread}
        self.scores: dict[str, float] = {}
        self.differences: dict[tuple[bool, str], Difference] = {}
        self.gaps: dict[str, Gap] = {}

    def axis(self, axis: Axis) -> AxisReport:
        before, after = (
            {key: item for key, item in axis.items(side).items() if self.counts(item)}
            for side in (self.a, self.b)
        )
        keys = sorted(before.keys() | after.keys())
        pairs = {k: pair for k in keys if not is_same(*(pair := (before.get(k), after.get(k))))}
        self.judge_atoms(pairs.values())
        differing = [self.difference(key, *pair) for key, pair in pairs.items()]
        added, removed, modified = (
            tuple(each.id for each in differing if each.state == state)
            for state in ("added", "removed", "modified")
        )
        score = 100 * math.fsum(each.cost for each in differing) / len(keys) if keys else 0.0
        self.scores[axis.name] = score
        details = axis.details(Outcome(self.a, self.b, added, removed, modified))
        return AxisReport(
            axis.weight, _rounded(score), len(keys), added, removed, modified, details
        )

    def counts(self, item: Item) -> bool:
        if isinstance(item, Edge):
            return self.unread.isdisjoint((item.from_, item.to))
        return not (isinstance(item, Atom) and item.id in self.unread)

    def difference(self, key: str, old: Item | None, new: Item | None) -> Difference:
        item = new or old
        assert item is not None
        kind = "edge" if isinstance(item, Edge) else item.kind
        changer = self.changer(item, old, new)
        if old is None or new is None:
            state: Literal["added", "removed"] = "added" if old is None else "removed"
            found = Difference(key, kind, state, None, ONE_SIDED_COST, changer, ())
        else:
            apart = self.gaps[old.id] if isinstance(old, Atom) else gap(old, new)
            reasons = apart.reasons
            found = Difference(
                key, kind, "modified", apart.level, COSTS[apart.level], changer, reasons
            )
        if not isinstance(item, Edge):
            self.differences.setdefault((isinstance(item, Atom), key), found)
        return found

    def judge_atoms(self, pairs: Iterable[tuple[Item | None, Item | None]]) -> None:
        """An atom is on two axes, and is judged once."""
        atoms = [(a, b) for a, b in pairs if isinstance(a, Atom) and b and a.id not in self.gaps]
        self.gaps |= zip((atom.id for atom, _ in atoms), gaps(atoms), strict=True)

    def changer(self, item: Item, old: Item | None, new: Item | None) -> Changer | None:
        if self.ancestor is None or isinstance(item, Edge):
            return None
        origin = (
            counterpart(item, self.ancestor)
            if isinstance(item, Atom)
            else self.ancestor.lessons.get(item.id)
        )
        return "b" if is_same(origin, old) else "a" if is_same(origin, new) else "both"


def _gravity(difference: Difference) -> tuple[object, ...]:
    gains = any(reason.rule == Rule.PRIVILEGE_GAINED for reason in difference.reasons)
    contested = difference.changed_by == "both"
    return -difference.cost, not contested, not gains, difference.state != "modified", difference.id


def _rounded(score: float) -> float:
    """To two places, except that sides which differ never score 0."""
    return min(100.0, max(round(score, 2), 0.01 if score else 0.0))


def _version_clashes(a: Side, b: Side) -> Iterator[VersionClash]:
    histories = a.state.history, b.state.history
    for identifier in sorted(histories[0].standings.keys() & histories[1].standings.keys()):
        mine, other = (history.standings[identifier].versions for history in histories)
        for version in filter(set(other).__contains__, mine):
            ours, theirs = (each.summary(release_path(identifier, version)) for each in histories)
            if ours.hash != theirs.hash or set(ours.uses) != set(theirs.uses):
                yield VersionClash(identifier, version, ours.hash, theirs.hash)


def _declared_clashes(a: Side, b: Side, ancestor: Side | None) -> Iterator[VersionClash]:
    """A side that makes no releases gives its numbers in the files themselves."""
    declaring = {path for path, _, _ in a.state.catalogue.contents.declared_versions()}
    for identifier in sorted(a.atoms.keys() & b.atoms.keys()):
        ours, theirs = a.atoms[identifier], b.atoms[identifier]
        if ours.path not in declaring:
            continue
        if _is_same_throughout(ours, theirs) or not (
            versions := _declared(ours) & _declared(theirs)
        ):
            continue
        # An edit under the number that both inherited is only not released yet.
        origin = counterpart(ours, ancestor) if ancestor else None
        for version in sorted(versions - _declared(origin)):
            if not all(side.state.history.find(identifier, version) for side in (a, b)):
                yield VersionClash(identifier, version, ours.hash, theirs.hash)


def _declared(atom: Atom | None) -> set[str]:
    return set(atom.source.declared_versions.values()) if atom else set()


def _is_same_throughout(ours: Atom, theirs: Atom) -> bool:
    """A plugin's number stands for its members too."""
    mine, other = ({use.id: use.target for use in atom.uses} for atom in (ours, theirs))
    return is_same(ours, theirs) and all(is_same(mine.get(i), other.get(i)) for i in mine | other)


def _reading_faults(side: Side) -> Iterator[Finding]:
    catalogue = side.state.catalogue
    read = {atom.path for atom in side.atoms.values()}
    return (
        finding for finding in catalogue.findings if finding.is_error and finding.path not in read
    )
