"""What an atom uses, what uses it, and a profile's lineage."""

from collections.abc import Mapping
from typing import Any

from cortex.catalogue.atom import Atom
from cortex.catalogue.terms import Relation, Weight
from cortex.publish.kinds import KINDS, kind_of
from cortex.publish.site import Site, grouped


def values(site: Site, atom: Atom) -> Mapping[str, Any] | None:
    uses = list(dict.fromkeys(use.id for use in atom.uses))
    users = [user.id for user in site.users(atom)]
    return {"groups": {"Uses": uses, "Used by": users}} if uses or users else None


def equipment(site: Site, atom: Atom) -> Mapping[str, Any] | None:
    return _by_kind(site, atom, Relation.EQUIPE_DE)


def members(site: Site, atom: Atom) -> Mapping[str, Any] | None:
    return _by_kind(site, atom, Relation.COMPOSES)


def lineage(site: Site, atom: Atom) -> Mapping[str, Any] | None:
    line = [atom]
    while (parent := site.atoms.get(line[0].values.get("derivedFrom", ""))) is not None:
        line.insert(0, parent)
    variants = [user for user in site.users(atom) if user.values.get("derivedFrom") == atom.id]
    return {"line": line, "variants": variants} if variants or len(line) > 1 else None


def _by_kind(site: Site, atom: Atom, relation: Relation) -> Mapping[str, Any] | None:
    shown = (use for use in atom.used(relation) if use.id in site.atoms)
    uses = sorted(shown, key=lambda use: use.weight is not Weight.CORE)
    groups = grouped(uses, lambda use: kind_of(site.atoms[use.id]).key)
    return {"groups": {KINDS[k]: groups[k] for k in KINDS if k in groups}} if groups else None
