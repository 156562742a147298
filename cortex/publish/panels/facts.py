"""An atom's version, hash, contributor and classification."""

from collections.abc import Mapping
from typing import Any

from cortex.catalogue.atom import Atom
from cortex.catalogue.terms import Origin
from cortex.publish.site import Site

_ORIGINS = {
    Origin.MODELE: "modele (a template)",
    Origin.SUR_MESURE: "sur_mesure (custom)",
    Origin.VARIANTE: "variante (a variant)",
}


def values(site: Site, atom: Atom) -> Mapping[str, Any]:
    return {
        "release": site.state.history.current(atom.id),
        "origin": _ORIGINS[atom.origin] if atom.origin and atom.dialect == "cortex" else None,
        "edit": site.origin.edit_link(atom.path),
        "contributor": atom.values.get("contributor") or _plugin_author(site, atom),
    }


def _plugin_author(site: Site, atom: Atom) -> str | None:
    """A plugin names its author once, in its manifest, and not in each of its files."""
    plugins = (user for user in site.users(atom) if user.dialect == "claude-plugin")
    author = next((name for each in plugins if (name := each.values.get("contributor"))), None)
    return f"{author} (of its plugin)" if author else None
