"""Each atom's pages: its overview, the text that an agent receives, and its history."""

import posixpath
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple

from cortex.documents.hidden_text import find_hidden
from cortex.hosts.registry import DEFAULT_HOST, HOSTS, home_host
from cortex.install.compiler import form_of
from cortex.install.delivery import deliver_atom
from cortex.model.atom import Atom
from cortex.model.host import Host
from cortex.model.terms import AtomType
from cortex.problems import Refusal
from cortex.publish import history
from cortex.publish.page import Asset, Page, Place, atom_folder
from cortex.publish.panels import PANELS
from cortex.publish.powers import cited_lines
from cortex.publish.prose import prose_of
from cortex.publish.site import Site

_MOST_SHOWN = 500_000


def agent_text_values(site: Site, atom: Atom) -> Mapping[str, Any]:
    if home := home_host(atom.dialect):
        return {"hosts": [_received(site, atom, home)], "withheld": []}
    if form_of(atom, DEFAULT_HOST) is None:
        return {"hosts": [], "withheld": []}
    # A compiled text takes in other atoms' text, so each of them must be fit to publish.
    if needed := [i for i in site.state.catalogue.dependencies([atom.id]) if i not in site.atoms]:
        return {"hosts": [], "withheld": sorted(needed)}
    return {
        "hosts": [_received(site, atom, target) for target in HOSTS.values()],
        "withheld": site.once(_faulty_rules) if atom.type is AtomType.PROFILE else [],
    }


def _received(site: Site, atom: Atom, target: Host) -> Mapping[str, Any]:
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


class Tab(NamedTuple):
    folder: str
    label: str
    template: str
    values: Callable[[Site, Atom], Mapping[str, Any]]


def _overview(site: Site, atom: Atom) -> Mapping[str, Any]:
    panels = ((panel, panel.values(site, atom)) for panel in PANELS)
    return {"panels": [(panel, values) for panel, values in panels if values is not None]}


TABS = (
    Tab("", "Overview", "overview.html", _overview),
    Tab("agent/", "Agent’s text", "agent-text.html", agent_text_values),
    Tab("history/", "History", "history.html", history.history_values),
)


def atom_pages(site: Site) -> Iterator[Page | Asset]:
    for atom in site.atoms.values():
        for tab in TABS:
            title = f"{atom.label}: {tab.label}" if tab.folder else atom.label
            values = partial(_tab, site, atom, tab)
            yield Page(
                atom_folder(atom.id) + tab.folder, title, tab.template, values, atom.description
            )
        for file in atom.source.side_files:
            place = Place(atom, file)
            title = f"{atom.label}: {file.path}"
            yield Page(place.folder, title, "side-file.html", partial(_side_file, site, place))
            if picture := place.picture():
                yield Asset(picture, partial(_picture, place))


def _tab(site: Site, atom: Atom, tab: Tab) -> Mapping[str, Any]:
    return {"atom": atom, "tabs": TABS, "tab": tab, **tab.values(site, atom)}


def _side_file(site: Site, place: Place) -> Mapping[str, Any]:
    assert place.file is not None
    text, (stem, suffix) = place.text(), posixpath.splitext(posixpath.basename(place.file.path))
    return {
        "atom": place.atom,
        "tabs": TABS,
        "tab": None,
        "file": place.file,
        "size": len(place.data() or b""),
        "picture": place.picture(),
        "prose": prose_of(site, place),
        "text": text and text[:_MOST_SHOWN],
        "is_cut": len(text or "") > _MOST_SHOWN,
        "cited": site.once(cited_lines).get(place.atom.source.side_path(place.file), ()),
        "language": suffix[1:] or stem,
    }


def _picture(place: Place) -> bytes:
    return place.data() or b""
