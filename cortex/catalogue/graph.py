"""The catalogue as nodes and edges."""

from collections.abc import Iterator
from dataclasses import dataclass

from cortex.catalogue.atom import Atom
from cortex.catalogue.catalogue import Catalogue
from cortex.catalogue.terms import Relation, Weight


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
