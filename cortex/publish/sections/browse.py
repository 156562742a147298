"""The page of instant filters, and the plain index pages that need no JavaScript."""

from collections.abc import Iterator
from functools import partial

from cortex.catalogue.atom import Atom
from cortex.publish.addresses import famille_folder
from cortex.publish.page import Page
from cortex.publish.site import Site, grouped

_FILTERS = {"type": "Type", "famille": "Famille", "tag": "Tag", "status": "Status", "tool": "Tool"}


def pages(site: Site) -> Iterator[Page]:
    yield Page("browse/", "Browse", "browse.html", lambda: {"filters": _FILTERS})
    yield Page("familles/", "Familles", "familles.html")
    for kind, atoms in site.by_kind.items():
        values = partial(_index, {"": atoms}, kind.about, {"type": kind.key})
        yield Page(f"types/{kind.key}/", kind.plural, "index.html", values, kind.about)
    for name, atoms in site.by_famille.items():
        groups = dict(sorted(grouped(atoms, lambda atom: atom.sous_famille or "").items()))
        values = partial(_index, groups, "A famille (family) of atoms.", {"famille": name})
        yield Page(famille_folder(name), name, "index.html", values)


def _index(groups: dict[str, list[Atom]], about: str, chosen: dict[str, str]) -> dict[str, object]:
    return {"groups": groups, "about": about, "filter": chosen}
