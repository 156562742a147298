"""The exact text that each host gives an agent for an atom."""

from collections.abc import Mapping
from typing import Any

from cortex.catalogue.atom import Atom
from cortex.catalogue.projects import HOST_SETTINGS
from cortex.catalogue.terms import AtomType
from cortex.documents.hidden_text import find_hidden
from cortex.install.compiler import form_of
from cortex.install.delivery import deliver_atom
from cortex.instances.targets import TARGETS, Target
from cortex.problems import Refusal
from cortex.publish.site import Site


def home_target(atom: Atom) -> Target | None:
    """The host whose own format the atom is in."""
    if atom.dialect in HOST_SETTINGS:
        return TARGETS["claude"]
    return next((t for t in TARGETS.values() if t.takes_unchanged(atom.dialect)), None)


def agent_text_values(site: Site, atom: Atom) -> Mapping[str, Any]:
    if home := home_target(atom):
        return {"hosts": [_received(site, atom, home)], "withheld": []}
    if form_of(atom, TARGETS["claude"]) is None:
        return {"hosts": [], "withheld": []}
    # A compiled text takes in other atoms' text, so each of them must be fit to publish.
    if needed := [i for i in site.state.catalogue.dependencies([atom.id]) if i not in site.atoms]:
        return {"hosts": [], "withheld": sorted(needed)}
    return {
        "hosts": [_received(site, atom, target) for target in TARGETS.values()],
        "withheld": site.once(_faulty_rules) if atom.type is AtomType.PROFILE else [],
    }


def _received(site: Site, atom: Atom, target: Target) -> Mapping[str, Any]:
    try:
        delivery = deliver_atom(site.state, atom, target.name, withheld=site.left_out)
    except Refusal as refusal:
        return {"target": target, "file": None, "refusal": refusal.message}
    file = next(file for file in delivery.files if file.atom == atom.id)
    return {
        "target": target,
        "file": file,
        "hidden": sum(each.end - each.start for each in find_hidden(file.text or "")),
        "losses": [loss for loss in delivery.losses if loss.atom == atom.id],
        "beside": [f.path for f in delivery.files if f.path != file.path and f.atom in site.atoms],
    }


def _faulty_rules(site: Site) -> list[str]:
    atoms = site.state.catalogue.atoms
    return [i for i in site.left_out if i in atoms and atoms[i].type is AtomType.GOVERNANCE]
