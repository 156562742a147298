"""The command that installs an atom."""

import shlex
from collections.abc import Mapping
from typing import Any

from cortex.catalogue.atom import Atom
from cortex.catalogue.terms import AtomType
from cortex.instances.targets import TARGETS
from cortex.publish.agent_text import home_target
from cortex.publish.site import Site


def values(site: Site, atom: Atom) -> Mapping[str, Any] | None:
    if atom.type is AtomType.TAXONOMY:
        return None
    version, note = site.state.version(atom.id), ""
    if version is None:
        note = "It can be installed once it has a release."
    elif site.state.history.yanked(atom.id, version):
        version, note = None, "This takes the highest release that is not yanked."
    command = f"cortex install {atom.id}" + (f"@{version}" if version else "")
    source = f" --from {shlex.quote(site.origin.source)}" if site.origin.url else ""
    if atom.type is AtomType.GOVERNANCE:
        # Cortex enforces rules itself, so they need no host.
        return {"before": command, "target": "", "after": source, "hosts": {}, "note": note}
    return {
        "before": f"{command} --target ",
        "target": (home_target(atom) or TARGETS["claude"]).name,
        "after": source,
        "hosts": {target.name: target.title for target in TARGETS.values()},
        "note": note,
    }
