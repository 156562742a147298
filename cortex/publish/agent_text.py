"""The exact text that each host gives an agent for an atom."""

from collections.abc import Mapping
from typing import Any

from cortex.catalogue.atom import Atom
from cortex.catalogue.projects import HOST_SETTINGS
from cortex.documents.hidden_text import find_hidden
from cortex.documents.secrets import find_secrets
from cortex.instances.compiling import compile_atom, form_of
from cortex.instances.instance import Provenance
from cortex.instances.supplier import Supplier
from cortex.instances.targets import TARGETS, Target
from cortex.problems import Refusal
from cortex.publish.site import Site


def home_target(atom: Atom) -> Target | None:
    """The host whose own format the atom is in."""
    if atom.dialect in HOST_SETTINGS:
        return TARGETS["claude"]
    return next((t for t in TARGETS.values() if t.takes_unchanged(atom.dialect)), None)


def values(site: Site, atom: Atom) -> Mapping[str, Any]:
    home = home_target(atom)
    if home is None and form_of(atom, TARGETS["claude"]) is None:
        return {"hosts": [], "withheld": []}
    targets = [home] if home else TARGETS.values()
    rules, withheld = ([], []) if home else site.once(_governance)
    if not home and (needed := site.state.catalogue.dependencies([atom.id]) - site.atoms.keys()):
        return {"hosts": [], "withheld": sorted(needed)}
    hosts = [_received(atom, target, rules) for target in targets]
    return {"hosts": hosts, "withheld": withheld if atom.type == "profile" else []}


def _received(atom: Atom, target: Target, rules: list[Atom]) -> Mapping[str, Any]:
    try:
        compiled = compile_atom(atom, target, rules)
    except Refusal as refusal:
        return {"target": target, "file": None, "refusal": refusal.message}
    file = next(file for file in compiled.files if file.atom == atom.id)
    return {
        "target": target,
        "file": file,
        "hidden": sum(each.end - each.start for each in find_hidden(file.text or "")),
        "losses": [loss for loss in compiled.losses if loss.atom == atom.id],
        "beside": [each.path for each in compiled.files if each.path != file.path],
    }


def _governance(site: Site) -> tuple[list[Atom], list[str]]:
    """The released rules that an install quotes in a profile, and those that may not be shown."""
    try:
        releases = Supplier(Provenance(), site.state).active_governance()
    except Refusal:
        return [], ["the governance rules"]
    hidden = [r.id for r in releases if r.id in site.left_out or find_secrets(r.source or "")]
    return [site.state.history.atom(r) for r in releases if r.id not in hidden], hidden
