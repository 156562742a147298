"""Cross-pollination: what two sides made independently, or one catalogue holds twice."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from itertools import chain, product
from sys import intern
from typing import Any

from cortex.catalogue.catalogue import Outline
from cortex.divergence.side import Side
from cortex.documents.document import Document, Syntax
from cortex.model.atom import Atom
from cortex.model.terms import Relation
from cortex.search.embedder import Embedder
from cortex.similarity import rewordings
from cortex.similarity.rewordings import Embedded
from cortex.similarity.shingles import Collection, Index, Overlap, Shingles, shingles
from cortex.storage.parallel import parallel_map

_PROMOTE_FROM, _INVESTIGATE_FROM, _WORTH_SHOWING = 0.9, 0.6, 0.3
# Likeness of meaning alone never reaches a promotion: someone has to read both.
_SUREST_REWORDING = 0.89
_SHORT_BODY = 8
_MOST_PARTNERS = 10
_IDENTITY = ("role", "mission", "mindset", "responsibilities", "scopeIn", "scopeOut")

_Documents = Callable[[Sequence[Atom]], Iterator[Document]]
_Match = tuple[Atom, Atom, float, str]
"""Two atoms, with the confidence and the reason."""


class Recommendation(StrEnum):
    PROMOTE = "promote_to_souche"
    INVESTIGATE = "investigate"
    IGNORE = "ignore"


@dataclass(frozen=True, slots=True)
class Artefact:
    id: str
    path: str


@dataclass(frozen=True, slots=True)
class Signal:
    a: Artefact
    b: Artefact
    confidence: float
    recommendation: Recommendation
    reason: str


@dataclass(frozen=True, slots=True)
class Signals:
    signals: tuple[Signal, ...]
    notice: str | None = None
    """Why rewordings were not looked for, if they were not."""


def pollinate(a: Side, b: Side, ancestor: Side | None, embedder: Embedder | None) -> list[Signal]:
    since = [_come_and_gone(side, ancestor) for side in (a, b)]
    if ancestor:
        ancestor.state.forget()
    known: dict[object, Shingles] = {}
    ours, theirs = (_Texts(side.atoms.values(), _documents(side), known) for side in (a, b))
    known.clear()
    mine, other = _made_anew(ours, *since[0]), _made_anew(theirs, *since[1])
    matches = _matches(ours, theirs, lambda x: x.id in mine, lambda x: x.id in other, embedder)
    return _ranked(_signals(match for match in matches if not _came_from(match[0], match[1])))


def similar(atoms: Iterable[Atom], only: str | None, embedder: Embedder | None) -> list[Signal]:
    texts = _Texts(atoms, lambda some: (atom.source.document for atom in some), {})
    matches = _matches(texts, texts, lambda atom: only in (None, atom.id), lambda _: True, embedder)
    # Most pairs are found from both ends.
    partners: dict[str, dict[str, _Match]] = defaultdict(dict)
    for first, second, confidence, reason in matches:
        if only is None and second.id < first.id:
            first, second = second, first
        if first is not second and not _is_lineage(first, second):
            partners[first.id][second.id] = first, second, confidence, reason
    return _ranked(_signals(match for i in list(partners) for match in partners.pop(i).values()))


class _Texts:
    """A catalogue's atoms, grouped so that exact copies are measured once and crowd nothing out."""

    def __init__(
        self, atoms: Iterable[Atom], documents: _Documents, known: dict[object, Shingles]
    ) -> None:
        """`known` has the shingles that other catalogues needed, and gains this one's."""
        self._documents = documents
        keyed = [
            ((a.hash, a.description, *_identity(a)), a)
            for a in sorted(atoms, key=lambda atom: atom.id)
        ]
        fresh = {key: atom for key, atom in keyed if key not in known}
        found = parallel_map(
            lambda some: [tuple(shingles(text)) for text in self._wordings(some)], [*fresh.values()]
        )
        known.update(zip(fresh, map(Shingles._make, found), strict=True))
        by_runs: dict[Shingles, list[Atom]] = defaultdict(list)
        for key, atom in keyed:
            if len(known[key].runs) > 1:
                by_runs[known[key]].append(atom)
        self.groups: list[list[Atom]] = list(by_runs.values())
        self.collection = Collection(list(by_runs))

    def embedded(self, numbers: Sequence[int], expected: int, embedder: Embedder) -> Embedded:
        """Less the lines that more than the `expected` number of texts have."""
        atoms = [group[0] for group in self.groups]
        repeated = rewordings.repeated_lines(self._wordings(atoms), expected)
        texts = self._wordings([atoms[number] for number in numbers])
        essences = (rewordings.essence(text, repeated) for text in texts)
        return rewordings.embedded(zip(numbers, essences, strict=True), embedder)

    def _wordings(self, atoms: Sequence[Atom]) -> Iterator[str]:
        return map(_wording, atoms, self._documents(atoms))


def _documents(side: Side) -> _Documents:
    return side.state.catalogue.contents.documents


def _come_and_gone(side: Side, ancestor: Side | None) -> tuple[set[str], Collection]:
    """The ids that it did not inherit, and the texts that it has given up."""
    if ancestor is None:
        return set(side.atoms), Collection([])
    before, now = (each.state.catalogue.outlines.values() for each in (ancestor, side))
    hashes = {each.hash for each in before}
    new = {each.id for each in now if not (each.hash in hashes or _is_in(each, ancestor))}
    gone = (ancestor.atoms[each.id] for each in before if not _is_in(each, side))
    return new, _Texts(gone, _documents(ancestor), {}).collection


def _made_anew(texts: _Texts, new: set[str], gone: Collection) -> set[str]:
    """The new ids, less those that are an inherited text under another name."""
    copies = _copies(gone, range(len(gone.texts)), texts.collection).items()
    heirs = (column for (_, column), (confidence, _) in copies if confidence >= _INVESTIGATE_FROM)
    return new - {atom.id for column in heirs for atom in texts.groups[column]}


def _is_in(atom: Outline, side: Side) -> bool:
    return atom.id in side.atoms or atom.path in side.ids


def _matches(
    ours: _Texts,
    theirs: _Texts,
    is_ours: Callable[[Atom], bool],
    is_theirs: Callable[[Atom], bool],
    embedder: Embedder | None,
) -> Iterator[_Match]:
    """It uses up both sides' collections, since the vectors need their memory."""
    rows = [number for number, group in enumerate(ours.groups) if any(map(is_ours, group))]
    columns = [number for number, group in enumerate(theirs.groups) if any(map(is_theirs, group))]
    best = _copies(ours.collection, rows, theirs.collection)
    ours.collection = theirs.collection = Collection([])
    if embedder and rows and columns:
        other = theirs.embedded(columns, 2 if ours is theirs else 1, embedder)
        mine = other.only(rows) if ours is theirs else ours.embedded(rows, 1, embedder)
        for row, column, cosine, margin in rewordings.nearest(mine, other):
            # A plugin's summary is close to each of its members, and is a rewording of none.
            is_fair = ours.groups[row][0].is_composite == theirs.groups[column][0].is_composite
            known, why = best.get((row, column), (0.0, ""))
            if is_fair and _confidence(margin) > known:
                also = f"{why}, and " if known >= _INVESTIGATE_FROM else ""
                reason = f"{also}close in meaning (cosine {cosine:.2f})"
                best[row, column] = _confidence(margin), reason
    for (row, column), (confidence, reason) in best.items():
        if confidence >= _WORTH_SHOWING:
            ones = list(filter(is_ours, ours.groups[row]))
            twos = list(filter(is_theirs, theirs.groups[column]))
            # Every copy is named, but a thousand copies do not make a million pairs.
            few = _MOST_PARTNERS
            pairs = chain(product(ones, twos[:few]), product(ones[:1], twos[few:]))
            yield from ((one, two, confidence, reason) for one, two in pairs)


def _copies(
    ours: Collection, rows: Sequence[int], theirs: Collection
) -> dict[tuple[int, int], tuple[float, str]]:
    """The confidence and the reason for each pair of texts that share some wording."""
    if not rows:
        return {}
    among = None if ours is theirs else [*(ours.texts[row] for row in rows), *theirs.texts]
    index = Index(among, theirs.texts)

    def measure(some: Sequence[int]) -> list[Any]:
        found = (ours.overlaps(row, theirs, index) for row in some)
        return [[(n, o.confidence, intern(_copy_reason(o))) for n, o in row] for row in found]

    return {
        (row, column): (confidence, reason)
        for row, found in zip(rows, parallel_map(measure, rows, worth_one=200), strict=True)
        for column, confidence, reason in found
    }


def _copy_reason(overlap: Overlap) -> str:
    if overlap.shared == 1:
        return "the same wording"
    caveat = (
        ", mostly boilerplate" if overlap.confidence < _INVESTIGATE_FROM <= overlap.shared else ""
    )
    return f"about {overlap.shared:.0%} of the wording is shared{caveat}"


def _wording(atom: Atom, document: Document) -> str:
    """What the agent is told. Names are left out: sharing one is no sign of anything."""
    body, parts = document.body, _identity(atom)
    if len(body[:400].split()) < _SHORT_BODY and len(body) < 100:
        parts.append(atom.values.get("description", ""))
    return "\n".join([*parts, body])


def _identity(atom: Atom) -> list[str]:
    values = (atom.values.get(key, ()) for key in _IDENTITY)
    return [line for value in values for line in ([value] if isinstance(value, str) else value)]


def _confidence(margin: float) -> float:
    spread = (
        _SUREST_REWORDING - _INVESTIGATE_FROM if margin > 0 else _INVESTIGATE_FROM - _WORTH_SHOWING
    )
    return _INVESTIGATE_FROM + spread * margin


def _came_from(first: Atom, second: Atom) -> bool:
    """Whether one was promoted from the other. A manifest cannot say so, but its members do."""
    ours, theirs = [first], [second]
    if first.id == second.id and first.dialect.syntax is not Syntax.MARKDOWN:
        ours, theirs = ([use.target for use in x.uses if use.target] for x in (first, second))
    pairs = chain(product(ours, theirs), product(theirs, ours))
    return any(str(x.values.get("sourceDocId")).endswith(f":{y.path}") for x, y in pairs)


def _is_lineage(first: Atom, second: Atom) -> bool:
    parents = [{use.id for use in atom.used(Relation.DERIVED_FROM)} for atom in (first, second)]
    return bool((parents[0] | {first.id}) & (parents[1] | {second.id}))


def _signals(matches: Iterable[_Match]) -> Iterator[Signal]:
    artefact = cache(Artefact)  # An atom may be in many pairs.
    for first, second, confidence, reason in matches:
        a, b = artefact(first.id, first.path), artefact(second.id, second.path)
        rounded = round(confidence, 3)
        yield Signal(a, b, rounded, _advice(rounded), reason)


def _advice(confidence: float) -> Recommendation:
    if confidence >= _PROMOTE_FROM:
        return Recommendation.PROMOTE
    return Recommendation.INVESTIGATE if confidence >= _INVESTIGATE_FROM else Recommendation.IGNORE


def _ranked(signals: Iterable[Signal]) -> list[Signal]:
    return sorted(signals, key=lambda signal: (-signal.confidence, signal.a.id, signal.b.id))
