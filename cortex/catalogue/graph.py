"""The catalogue as nodes and edges, and a profile's DNA: nine figures for its make-up."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from cortex.catalogue.catalogue import Catalogue
from cortex.model.atom import Atom
from cortex.model.terms import BlocType, Relation, Weight


@dataclass(frozen=True, slots=True)
class Node:
    id: str
    """An atom's id, `famille:NAME` or `sous_famille:FAMILLE/NAME`."""
    type: str
    label: str


@dataclass(frozen=True, slots=True)
class Edge:
    from_: str
    to: str
    type: str
    weight: Weight | None = None


@dataclass(frozen=True, slots=True)
class Graph:
    nodes: tuple[Node, ...]
    edges: tuple[Edge, ...]


def build_graph(catalogue: Catalogue, around: str | None = None) -> Graph:
    """The whole graph, or one atom with all that it uses and all that uses it."""
    wanted = set(catalogue.atoms)
    if around is not None:
        catalogue.get(around)
        wanted &= catalogue.dependencies([around]) | set(catalogue.dependents(around))
    nodes, edges = {}, []
    for atom in (catalogue.atoms[identifier] for identifier in sorted(wanted)):
        nodes[atom.id] = Node(atom.id, atom.type, atom.label)
        for use in (use for use in atom.uses if use.id in wanted):
            weight = use.weight if use.relation is Relation.EQUIPE_DE else None
            edges.append(Edge(atom.id, use.id, use.relation, weight))
        for child, node in _classification(atom):
            nodes[node.id] = node
            edges.append(Edge(child, node.id, f"belongs_to_{node.type}"))
    return Graph(tuple(nodes.values()), tuple(dict.fromkeys(edges)))


def _classification(atom: Atom) -> Iterator[tuple[str, Node]]:
    if not atom.famille:
        return
    famille = Node(f"famille:{atom.famille}", "famille", atom.famille)
    yield atom.id, famille
    if name := atom.sous_famille:
        child = Node(f"sous_famille:{atom.famille}/{name}", "sous_famille", name)
        yield atom.id, child
        yield child.id, famille


@dataclass(frozen=True, slots=True)
class Dna:
    spe: float
    """Specialisation: the share of its blocs that are in its commonest category."""
    auto: float
    """Autonomy: the share of its blocs that are skills or tools."""
    div: float
    """Diversity: how many of the five bloc types it has."""
    exp: float
    """Expertise: expertise blocs, among its expertise and skill blocs."""
    core: float
    """Focus: the share of its blocs that are core."""
    met: float
    """Method: the share of its blocs that are methodes."""
    stab: float
    """Stability: days since its first release, up to a year."""
    pop: float
    """Popularity: its variants, up to ten."""
    sec: float
    """Sectors: those that it covers, up to five."""


def profile_dna(profile: Atom, variants: int, days_released: float) -> Dna:
    equipped = [use for use in profile.used(Relation.EQUIPE_DE) if use.target]
    blocs = [use.target for use in equipped if use.target]
    types = Counter(bloc.bloc_type for bloc in blocs if bloc.bloc_type)
    categories = Counter(bloc.category for bloc in blocs if bloc.category)
    expertise, skills = types[BlocType.EXPERTISE], types[BlocType.SKILL]
    return Dna(
        spe=_share(max(categories.values(), default=0), len(blocs)),
        auto=_share(skills + types[BlocType.TOOL], len(blocs)),
        div=_share(len(types), len(BlocType)),
        exp=_share(expertise, expertise + skills),
        core=_share(sum(use.weight is Weight.CORE for use in equipped), len(blocs)),
        met=_share(types[BlocType.METHODE], len(blocs)),
        stab=_share(days_released, 365),
        pop=_share(variants, 10),
        sec=_share(len(set(profile.values.get("sectors", ()))), 5),
    )


def _share(part: float, whole: float) -> float:
    return round(min(1.0, max(0.0, part / whole)), 4) if whole else 0.0
