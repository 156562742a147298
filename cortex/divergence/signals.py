"""Cross-pollination: what two sides made independently, or one catalogue holds twice."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum

from cortex.catalogue.atom import Atom
from cortex.catalogue.terms import Relation
from cortex.divergence import rewordings
from cortex.divergence.shingles import Repeats, candidates, shingles
from cortex.divergence.side import Side, counterpart
from cortex.search import Embedder

_PROMOTE_FROM, _INVESTIGATE_FROM, _WORTH_SHOWING = 0.9, 0.6, 0.3
# Likeness of meaning alone never reaches a promotion: someone has to read both.
_SUREST_REWORDING = 0.89
_SHORT_BODY = 8
_IDENTITY = ("role", "mission", "mindset", "responsibilities", "scopeIn", "scopeOut")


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
    inherited = {atom.hash for atom in ancestor.atoms.values()} if ancestor else set()

    def is_own(atom: Atom) -> bool:
        return atom.hash not in inherited and not (ancestor and counterpart(atom, ancestor))

    ours, theirs = (_Texts(side.atoms.values()) for side in (a, b))
    wanted = [[n for n, atom in enumerate(t.atoms) if is_own(atom)] for t in (ours, theirs)]
    matches = _matches(ours, theirs, wanted[0], wanted[1], embedder)
    return _ranked(_signal(*match) for match in matches if not _came_from(match[0], match[1]))


def similar(atoms: Iterable[Atom], only: str | None, embedder: Embedder | None) -> list[Signal]:
    texts = _Texts(atoms)
    everything = range(len(texts.atoms))
    wanted = [number for number in everything if only in (None, texts.atoms[number].id)]
    found: dict[tuple[str, str], Signal] = {}
    for first, second, confidence, reason in _matches(texts, texts, wanted, everything, embedder):
        if only is None and second.id < first.id:
            first, second = second, first
        if first is not second and not _is_lineage(first, second):
            found[first.id, second.id] = _signal(first, second, confidence, reason)
    return _ranked(found.values())


class _Texts:
    def __init__(self, atoms: Iterable[Atom]) -> None:
        self.atoms = sorted(atoms, key=lambda atom: atom.id)
        self.texts = [_wording(atom) for atom in self.atoms]
        runs = {text: shingles(text) for text in set(self.texts)}
        self.runs = [runs[text] for text in self.texts]

    def groups(self, numbers: Iterable[int]) -> list[list[int]]:
        """Exact copies are measured once, so that they crowd nothing out."""
        grouped = defaultdict(list)
        for number in numbers:
            if len(self.runs[number]) > 1:
                grouped[self.runs[number]].append(number)
        return list(grouped.values())


def _matches(
    ours: _Texts,
    theirs: _Texts,
    our_numbers: Sequence[int],
    their_numbers: Sequence[int],
    embedder: Embedder | None,
) -> Iterator[tuple[Atom, Atom, float, str]]:
    rows, columns = ours.groups(our_numbers), theirs.groups(their_numbers)
    if not rows or not columns:
        return
    expected = 2 if ours is theirs else 1
    repeats = Repeats([ours.runs] if ours is theirs else [ours.runs, theirs.runs], expected)
    first, second = [ours.runs[g[0]] for g in rows], [theirs.runs[g[0]] for g in columns]
    best: dict[tuple[int, int], tuple[float, str]] = {}
    for row, column in candidates(first, second):
        overlap = repeats.overlap(first[row], second[column])
        reason = (
            "the same wording"
            if overlap.shared == 1
            else f"{int(overlap.shared * 100)}% of the wording is shared"
        )
        if overlap.distinctive < _INVESTIGATE_FROM <= overlap.shared:
            reason += ", mostly boilerplate"
        best[row, column] = overlap.confidence, reason
    if embedder:
        mine, other = (rewordings.essences(t.texts, expected) for t in (ours, theirs))
        texts = [mine[g[0]] for g in rows], [other[g[0]] for g in columns]
        for row, column, cosine, margin in rewordings.nearest(*texts, embedder):
            if (confidence := _confidence(margin)) > best.get((row, column), (0.0, ""))[0]:
                best[row, column] = confidence, f"close in meaning (cosine {cosine:.2f})"
    for (row, column), (confidence, reason) in best.items():
        if confidence >= _WORTH_SHOWING:
            for one in rows[row]:
                yield from (
                    (ours.atoms[one], theirs.atoms[two], confidence, reason)
                    for two in columns[column]
                )


def _wording(atom: Atom) -> str:
    """What the agent is told. Names are left out: sharing one is no sign of anything."""
    body = atom.source.document.body
    values = (atom.values.get(key, ()) for key in _IDENTITY)
    parts = [line for value in values for line in ([value] if isinstance(value, str) else value)]
    if len(body[:400].split()) < _SHORT_BODY and len(body) < 100:
        parts.append(atom.values.get("description", ""))
    return "\n".join([*parts, body])


def _confidence(margin: float) -> float:
    spread = (
        _SUREST_REWORDING - _INVESTIGATE_FROM if margin > 0 else _INVESTIGATE_FROM - _WORTH_SHOWING
    )
    return _INVESTIGATE_FROM + spread * margin


def _came_from(first: Atom, second: Atom) -> bool:
    """Whether one was promoted from the other."""
    pairs = ((first, second), (second, first))
    return any(str(x.values.get("sourceDocId")).endswith(f":{y.path}") for x, y in pairs)


def _is_lineage(first: Atom, second: Atom) -> bool:
    parents = [{use.id for use in atom.used(Relation.DERIVED_FROM)} for atom in (first, second)]
    return bool((parents[0] | {first.id}) & (parents[1] | {second.id}))


def _signal(first: Atom, second: Atom, confidence: float, reason: str) -> Signal:
    confidence = round(confidence, 3)
    if confidence >= _PROMOTE_FROM:
        advice = Recommendation.PROMOTE
    else:
        advice = (
            Recommendation.INVESTIGATE if confidence >= _INVESTIGATE_FROM else Recommendation.IGNORE
        )
    return Signal(
        Artefact(first.id, first.path), Artefact(second.id, second.path), confidence, advice, reason
    )


def _ranked(signals: Iterable[Signal]) -> list[Signal]:
    return sorted(signals, key=lambda signal: (-signal.confidence, signal.a.id, signal.b.id))
