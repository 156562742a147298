"""What audits found: a page for the whole fleet, and where each atom runs."""

from collections.abc import Iterator, Mapping
from typing import Any

from cortex.audit.report import Audit, AuditedAtom, AuditedRepository, Origin, Place
from cortex.model.atom import Atom
from cortex.publish.filters import Facets, Filter, filters
from cortex.publish.page import Page
from cortex.publish.powers import POWERS
from cortex.publish.site import Site, web_address

_STATES = {
    "yanked": "Runs a yanked release",
    "widened": "Has a widened copy",
    "behind": "Is behind",
    "unread": "Could not be read",
}
_ORIGINS = {origin.value: origin.replace("-", " ").capitalize() for origin in Origin}


def fleet_pages(site: Site) -> Iterator[Page]:
    if (audit := site.audit) is not None:
        about = "Which version of each atom runs in which repository."
        yield Page("fleet/", "Fleet", "fleet.html", lambda: _fleet_values(site, audit), about)


def runs_panel(site: Site, atom: Atom) -> Mapping[str, Any] | None:
    if site.audit is None:
        return None
    versions = site.once(_by_atom).get(atom.id, {})
    places = [place for each in versions.values() for place in each]
    return {
        "versions": versions,
        "places": sorted(places, key=lambda place: _gravity(place.atom)),
        "read": len(site.audit.repositories) - len(site.audit.unread),
        "unread": len(site.audit.unread),
        "address": web_address,
    }


def _by_atom(site: Site) -> Mapping[str, Mapping[str, list[Place]]]:
    return site.audit.by_atom() if site.audit else {}


def _fleet_values(site: Site, audit: Audit) -> Mapping[str, Any]:
    faulty = (place for place in audit.places if place.atom.yanked or place.atom.gained)
    own = {"state": Filter("State", _STATES), "origin": Filter("Origin", _ORIGINS)}
    repositories = sorted(audit.repositories, key=lambda each: each.source.casefold())
    return {
        "audit": audit,
        "faulty": sorted(faulty, key=lambda place: (_gravity(place.atom), place.atom.id)),
        "atoms": site.once(_by_atom),
        "filters": own | filters(site, "power") | {"atom": Filter("Atom")},
        "rows": [(each, _facets(each)) for each in repositories],
        "address": web_address,
    }


def _gravity(atom: AuditedAtom) -> tuple[bool, bool, int]:
    return not atom.yanked, not atom.gained, -atom.behind


def _facets(repository: AuditedRepository) -> Facets:
    atoms = repository.atoms
    states = {
        "yanked": any(atom.yanked for atom in atoms),
        "widened": any(atom.gained for atom in atoms),
        "behind": any(atom.behind for atom in atoms),
        "unread": repository.error is not None,
    }
    kinds = {power.kind for atom in atoms for power in atom.powers}
    return {
        "state": [state for state, holds in states.items() if holds],
        "origin": [origin.value for origin in Origin if any(a.origin is origin for a in atoms)],
        "power": [str(kind) for kind in POWERS if kind in kinds],
        "atom": sorted({atom.id for atom in atoms if atom.version}),
    }
