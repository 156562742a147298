"""The checks that look beyond one file: references, cycles and taxonomy."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping

from cortex.catalogue.atom import Atom, Use
from cortex.catalogue.terms import RELATION_FIELDS, AtomType, Relation, Status
from cortex.documents.spelling import did_you_mean, fold, listed
from cortex.documents.vocabulary import conform
from cortex.problems import Finding, error, warning

_TARGET_TYPES = {Relation.EQUIPE_DE: AtomType.BLOC, Relation.DERIVED_FROM: AtomType.PROFILE}


def check_references(atoms: Mapping[str, Atom], unread: Collection[str]) -> Iterator[Finding]:
    for atom in atoms.values():
        for use in atom.uses:
            target, wanted = atoms.get(use.id), _TARGET_TYPES.get(use.relation)
            if target is None and use.id not in unread:
                fitting = (a.id for a in atoms.values() if wanted in (None, a.type))
                hint = did_you_mean(use.id, fitting, "Add it, or drop the reference.")
                message = f'{atom.id} uses "{use.id}", which is not in the catalogue'
                yield error("broken-reference", message, atom.path, _use_line(atom, use), hint)
            elif target is not None and wanted not in (None, target.type):
                field = RELATION_FIELDS[use.relation]
                message = f'"{field}" takes a {wanted}, but "{use.id}" has the type {target.type}'
                hint = f"Name a {wanted} here."
                yield error("broken-reference", message, atom.path, _use_line(atom, use), hint)
            elif target and target.status is Status.DEPRECATED and atom.status is not target.status:
                message = f'{atom.id} uses "{use.id}", which is deprecated'
                hint = "Move to what replaces it."
                yield warning("deprecated-use", message, atom.path, _use_line(atom, use), hint)


def check_cycles(atoms: Mapping[str, Atom], cycles: Iterable[list[str]]) -> Iterator[Finding]:
    for cycle in cycles:
        route = " → ".join([*cycle[:12], *(["…"] if len(cycle) > 12 else []), cycle[0]])
        for identifier, following in zip(cycle, [*cycle[1:], cycle[0]], strict=True):
            atom = atoms[identifier]
            line = next((_use_line(atom, use) for use in atom.uses if use.id == following), 1)
            message = f"{identifier} ends up using itself: {route}"
            yield error("cycle", message, atom.path, line, "Drop one of these references.")


def check_inherited_identity(atoms: Mapping[str, Atom]) -> Iterator[Finding]:
    """A variante of an adopted agent has no role or mission to inherit."""
    for atom in atoms.values():
        parents = [use.target for use in atom.used(Relation.DERIVED_FROM)]
        if parents and parents[0] and parents[0].dialect != "cortex":
            for key in (key for key in ("role", "mission") if key not in atom.values):
                message = f'"{key}" is missing, and {parents[0].id} has none to inherit'
                yield error("missing-field", message, atom.path, 1, f'Add "{key}".')


def declared_familles(atoms: Iterable[Atom]) -> dict[str, set[str]]:
    """Each famille with its sous-familles, from taxonomy atoms and adopted files' folders."""
    familles: dict[str, set[str]] = defaultdict(set)
    for atom in atoms:
        for name, children in atom.values.get("familles", {}).items():
            familles[name].update(children or ())
        if atom.dialect != "cortex" and atom.famille:
            familles[atom.famille].update(filter(None, [atom.sous_famille]))
    return dict(familles)


def check_taxonomy(atoms: Mapping[str, Atom]) -> Iterator[Finding]:
    familles = declared_familles(atoms.values())
    children: dict[str, set[str]] = defaultdict(set)
    for name, declared in familles.items():
        children[fold(name)].update(declared)
    for atom in atoms.values():
        famille, child = atom.famille, atom.sous_famille
        if atom.dialect != "cortex":
            continue
        if famille and fold(famille) not in children:
            message = f'no taxonomy declares the famille "{famille}"'
            hint = did_you_mean(famille, familles, 'Add it to a taxonomy\'s "familles".')
            yield error("unknown-famille", message, atom.path, field_line(atom, "famille"), hint)
        elif child and fold(child) not in map(fold, children.get(fold(famille or ""), ())):
            parents = [name for name, held in familles.items() if fold(child) in map(fold, held)]
            line = field_line(atom, "sousFamille")
            if parents:
                message = f'the sous-famille "{child}" belongs to {listed(parents)}'
                message += f', not to "{famille}"' if famille else ", but no famille is set"
                yield error(
                    "famille-mismatch", message, atom.path, line, f"Set famille: {parents[0]}"
                )
            else:
                message = f'no taxonomy declares the sous-famille "{child}"'
                choices = children.get(fold(famille or ""), ())
                hint = did_you_mean(child, choices, "Add it to its famille in a taxonomy.")
                yield error("unknown-famille", message, atom.path, line, hint)


def field_line(atom: Atom, *path: str | int) -> int:
    """The line of a field, given by Cortex's name for it."""
    if atom.dialect == "cortex":
        return conform(atom.source.document.header, atom.type).line(*path)
    return atom.source.line(*("skills" if part == "equipeDe" else part for part in path))


def _use_line(atom: Atom, use: Use) -> int:
    return field_line(atom, RELATION_FIELDS[use.relation], atom.used(use.relation).index(use))
