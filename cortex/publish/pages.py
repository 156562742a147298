"""Turns a workspace into pages. It is pure: nothing here writes, or knows of MkDocs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from html import escape

from markdown_it import MarkdownIt

from cortex.catalogue.terms import AtomType
from cortex.versions.state import State
from cortex.workspace.views import AtomView, view

# With HTML off, users' tags come out as text. Images would call other hosts.
_MARKDOWN = MarkdownIt("js-default").disable("image")


@dataclass(frozen=True, slots=True)
class Page:
    path: str
    title: str
    html: str


def site_pages(state: State, name: str, now: datetime) -> list[Page]:
    """An index, and a page for each atom that has no error."""
    catalogue = state.catalogue
    sound = (atom for _, atom in sorted(catalogue.atoms.items()) if not catalogue.errors(atom))
    atoms = [view(state, atom, now) for atom in sound]
    return [Page("index.md", name, "".join(_index(name, atoms))), *map(_atom_page, atoms)]


def _index(name: str, atoms: Sequence[AtomView]) -> Iterator[str]:
    yield f"<h1>{escape(name)}</h1>"
    for kind in AtomType:
        if rows := [atom for atom in atoms if atom.type is kind]:
            yield f"<h2>{kind.capitalize()}</h2><table><tr><th>Atom<th>Version<th>Description"
            for atom in rows:
                yield f'<tr><td><a href="atoms/{atom.id}/index.html">{escape(atom.label)}</a>'
                yield f"<td>{_version(atom)}<td>{escape(atom.description)}"
            yield "</table>"


def _atom_page(atom: AtomView) -> Page:
    facts = {"Id": atom.id, "Version": _version(atom), "Hash": atom.content_hash, "File": atom.path}
    rows = "".join(f"<tr><th>{name}<td>{escape(value)}" for name, value in facts.items())
    html = f"<h1>{escape(atom.label)}</h1><p>{escape(atom.description)}</p><table>{rows}</table>"
    return Page(f"atoms/{atom.id}/index.md", atom.label, html + _MARKDOWN.render(atom.markdown))


def _version(atom: AtomView) -> str:
    edited = ", with unreleased changes" if atom.unreleased else ""
    return atom.version_semver + edited if atom.version_semver else "not released"
