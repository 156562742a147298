"""An atom's body, its table of contents and its side files."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

from cortex.catalogue.atom import Atom
from cortex.publish.addresses import Place
from cortex.publish.prose import Prose
from cortex.publish.site import Site


def values(site: Site, atom: Atom) -> Mapping[str, Any] | None:
    return {"prose": site.once(_bodies)(atom.id)} if atom.body else None


def contents(site: Site, atom: Atom) -> Mapping[str, Any] | None:
    headings = site.once(_bodies)(atom.id).headings
    return {"headings": headings} if headings else None


def side_files(_: Site, atom: Atom) -> Mapping[str, Any] | None:
    places = [Place(atom, file) for file in atom.source.side_files]
    return {"places": places} if places else None


def _bodies(site: Site) -> Callable[[str], Prose]:
    """Two panels of one page share a parse."""

    @lru_cache(maxsize=1)
    def body(identifier: str) -> Prose:
        return Prose(site, site.atoms[identifier].body, site.atoms[identifier].path)

    return body
