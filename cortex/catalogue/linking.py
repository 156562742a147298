"""Joins an atom to those that it uses: inheritance, references and the privileges that follow."""

from collections import defaultdict, deque
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import replace
from typing import Any

from cortex.catalogue.atom import Atom, Use
from cortex.catalogue.privileges import Privileges
from cortex.catalogue.terms import AtomType, Relation, Weight

_NEVER_INHERITED = frozenset(
    {"id", "type", "label", "origin", "derivedFrom", "status", "version", "versionSemver"}
)


def references(values: Mapping[str, Any]) -> Iterator[Use]:
    if "derivedFrom" in values:
        yield Use(values["derivedFrom"], Relation.DERIVED_FROM)
    for entry in values.get("equipeDe", ()):
        equipped = entry if isinstance(entry, dict) else {"bloc": entry}
        yield Use(equipped["bloc"], Relation.EQUIPE_DE, Weight(equipped.get("weight", "core")))
    for member in values.get("composes", ()):
        yield Use(member, Relation.COMPOSES)


def without_references(atom: Atom, ids: Collection[str]) -> Atom:
    """An atom that is not yet linked, as if its header did not name these ids."""
    if not ids:
        return atom
    values = dict(atom.values)
    if values.get("derivedFrom") in ids:
        del values["derivedFrom"]
    for key in values.keys() & {"equipeDe", "composes"}:
        values[key] = [e for e in values[key] if next(references({key: [e]})).id not in ids]
    return replace(atom, values=values)


def link(atom: Atom, find: Callable[[str], Atom | None]) -> Atom:
    """`find` gives atoms that are linked already."""
    parent = find(atom.values["derivedFrom"]) if "derivedFrom" in atom.values else None
    if parent is not None and parent.type is AtomType.PROFILE:
        atom = _inherit(atom, parent)
    uses: dict[tuple[str, Relation], Use] = {}
    for use in references(atom.values):
        uses.setdefault((use.id, use.relation), replace(use, target=find(use.id)))
    privileges = Privileges.declared_in(atom.values)
    if atom.type in (AtomType.PROFILE, AtomType.BLOC):
        for use in uses.values():
            if use.target is not None and use.target.type is AtomType.BLOC:
                privileges = privileges.joined(_conferred(use.target))
    if atom.type is AtomType.PROFILE:
        privileges = privileges.less_denials()
    return replace(atom, uses=tuple(uses.values()), privileges=privileges)


def link_all(atoms: Mapping[str, Atom]) -> tuple[dict[str, Atom], list[list[str]]]:
    """The atoms, linked, with each after those that it uses; and the cycles that were cut."""
    needs = {
        identifier: {use.id for use in references(atom.values) if use.id in atoms}
        for identifier, atom in atoms.items()
    }
    needed_by = defaultdict(list)
    for identifier, needed in needs.items():
        for other in needed:
            needed_by[other].append(identifier)
    linked: dict[str, Atom] = {}
    cycles = []
    ready = deque(identifier for identifier, needed in needs.items() if not needed)
    while needs:
        if not ready:
            cycles.append(_find_cycle(needs))
            ready.extend(cycles[-1])
        identifier = ready.popleft()
        if needs.pop(identifier, None) is None:
            continue
        linked[identifier] = link(atoms[identifier], linked.get)
        for user in needed_by[identifier]:
            if user in needs:
                needs[user].discard(identifier)
                if not needs[user]:
                    ready.append(user)
    return linked, cycles


def _conferred(bloc: Atom) -> Privileges:
    """A host's file limits only its own run, so its lists are no part of a profile's."""
    if bloc.dialect == "cortex" or bloc.bloc_type in ("tool", "scope"):
        return bloc.privileges
    return Privileges(preapproved=bloc.privileges.preapproved)


def _inherit(atom: Atom, parent: Atom) -> Atom:
    inherited = {k: v for k, v in parent.values.items() if k not in _NEVER_INHERITED | {"name"}}
    classified = atom if atom.famille else parent
    if atom.famille and atom.famille != parent.famille:
        inherited.pop("sousFamille", None)
    values = inherited | dict(atom.values)
    return replace(
        atom,
        values=values,
        body=atom.body or parent.body,
        famille=classified.famille,
        sous_famille=values.get("sousFamille") or classified.sous_famille,
    )


def _find_cycle(needs: Mapping[str, set[str]]) -> list[str]:
    """Everything left waits for something else that is left, so any walk comes round."""
    walked: dict[str, int] = {}
    current = next(iter(needs))
    while current not in walked:
        walked[current] = len(walked)
        current = min(needs[current])
    return list(walked)[walked[current] :]
