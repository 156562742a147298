"""The page of instant filters, and the plain index pages that need no JavaScript."""

from collections.abc import Iterator
from functools import partial

from cortex.publish.addresses import famille_folder
from cortex.publish.page import Page
from cortex.publish.site import Site, grouped

_FILTERS = {"type": "Type", "famille": "Famille", "tag": "Tag", "status": "Status", "tool": "Tool"}


def pages(site: Site) -> Iterator[Page]:
    yield Page("browse/", "Browse", "browse.html", lambda: {"filters": _FILTERS})
    yield Page("familles/", "Familles", "familles.html")
    for kind, atoms in site.by_kind.items():
        groups = {"": atoms}
        values = partial(dict, groups=groups, about=kind.about, filter={"type": kind.key})
        yield Page(f"types/{kind.key}/", kind.plural, "index.html", values, kind.about)
    for name, atoms in site.by_famille.items():
        groups = dict(sorted(grouped(atoms, lambda atom: atom.sous_famille or "").items()))
        about = "A famille (family) of atoms."
        values = partial(dict, groups=groups, about=about, filter={"famille": name})
        yield Page(famille_folder(name), name, "index.html", values)
