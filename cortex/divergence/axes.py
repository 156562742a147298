"""The five axes: the weight of each, what it counts, and what else it reports."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from cortex.catalogue.atom import Atom
from cortex.catalogue.terms import AtomType, BlocType, Origin
from cortex.divergence.items import Item, edges_of, is_same
from cortex.divergence.side import Side
from cortex.versions.levels import Level

COSTS = {Level.MAJOR: 1.0, Level.MINOR: 0.5, Level.PATCH: 0.1}
ONE_SIDED_COST = 1.0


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
