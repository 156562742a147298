"""Who a profile is."""

from collections.abc import Mapping
from typing import Any

from cortex.catalogue.atom import Atom
from cortex.catalogue.terms import AtomType
from cortex.publish.site import Site

LABELS = {
    "role": "Role",
    "mission": "Mission",
    "mindset": "Mindset",
    "responsibilities": "Responsibilities",
    "scopeIn": "In scope",
    "scopeOut": "Out of scope",
    "sectors": "Sectors",
    "keywords": "Keywords",
}


def values(_: Site, atom: Atom) -> Mapping[str, Any] | None:
    # A host's agent has only a name and a description, and they head the page already.
    if atom.type is not AtomType.PROFILE or atom.dialect != "cortex":
        return None
    given = {key: atom.values[key] for key in LABELS if atom.values.get(key)}
    given |= {key: ", ".join(given[key]) for key in ("sectors", "keywords") if key in given}
    return {"rows": {LABELS[key]: value for key, value in given.items()}}
