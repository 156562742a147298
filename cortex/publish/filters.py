"""What the lists filter by. `lists.js` offers each value that some row has."""

from collections.abc import Mapping
from typing import NamedTuple

from cortex.hosts.registry import HOSTS, home_host
from cortex.model.atom import Atom
from cortex.model.terms import AtomType
from cortex.powers.power import EVERYTHING, Kind
from cortex.powers.tools import tool_name
from cortex.publish.powers import EVERY_TOOL, POWERS, Holder, holder_of
from cortex.publish.site import Site, kind_of
from cortex.review.survey import Survey

Facets = dict[str, list[str]]

# The filter by tool has one name for a shell, whatever each host calls its own.
_SHELL = "Bash"


class Filter(NamedTuple):
    label: str
    names: Mapping[str, str] = {}
    """The words for each value that does not speak for itself."""


def filters(site: Site, *wanted: str) -> dict[str, Filter]:
    """Those named, or all."""
    types = {kind.key: kind.plural for kind in site.by_kind}
    every = {
        "plugin": Filter(
            "Plugin", {a.id: a.label for a in site.atoms.values() if a.dialect.members}
        ),
        "host": Filter("Host", {host.name: host.title for host in HOSTS.values()}),
        "power": Filter("Power", {kind: words for kind, (words, _) in POWERS.items()}),
        "release": Filter("Release", {"released": "Released", "coming": "Unreleased changes"}),
        "type": Filter("Type", types | {"bloc": "Blocs (building blocks)"}),
        "famille": Filter("Famille (family)"),
        "tag": Filter("Tag"),
        "status": Filter("Status"),
        "tool": Filter("Tool"),
    }
    return {name: every[name] for name in wanted or every}


def facets(site: Site, atom: Atom) -> Facets:
    holder = holder_of(site, atom.id)
    is_coming = atom.id in site.state.unreleased or holder.is_changed
    found = {
        "plugin": [each.id for each in (atom, *site.users(atom)) if each.dialect.members],
        "host": _hosts(atom),
        "power": list(holder.by_kind),
        "release": ["released"] * bool(site.state.version(atom.id)) + ["coming"] * is_coming,
        "type": [kind_of(atom).key] + ["bloc"] * (atom.type is AtomType.BLOC),
        "famille": [atom.famille] if atom.famille else [],
        "tag": list(atom.tags),
        "status": [atom.status.value],
        "tool": _tools(atom, holder),
    }
    return {name: values for name, values in found.items() if values}


def holder_facets(site: Site, holder: Holder) -> Facets:
    if atom := site.atoms.get(holder.name):
        return facets(site, atom)
    title = site.once(_settings_hosts).get(holder.name)
    return {
        "host": [h.name for h in HOSTS.values() if h.title == title],
        "power": [*holder.by_kind],
    }


def other_tools(site: Site, atom: Atom) -> list[str] | None:
    """Of an atom that may use every tool, the exceptions."""
    kinds = holder_of(site, atom.id).by_kind
    if EVERY_TOOL not in kinds:
        return None
    denied = atom.tool_lists.denied - {_SHELL}
    return sorted(denied if Kind.SHELL in kinds else denied | {_SHELL})


def _tools(atom: Atom, holder: Holder) -> list[str]:
    kinds = holder.by_kind
    held = (each for kind in (Kind.SHELL, Kind.TOOL, Kind.APPROVAL) for each in kinds.get(kind, ()))
    named = {tool_name(each.entry.subject or EVERYTHING) for each in held} - {EVERYTHING}
    return sorted(named.union(atom.tool_lists.named, [_SHELL] * (Kind.SHELL in kinds)))


def _hosts(atom: Atom) -> list[str]:
    """Those that read it as it is. An atom in Cortex's own format is written for every host."""
    home = home_host(atom.dialect)
    return [
        host.name
        for host in HOSTS.values()
        if atom.dialect.is_native
        or host is home
        or host.takes_unchanged(atom.dialect)
        or (atom.dialect.members and atom.dialect in host.dialects)
    ]


def _settings_hosts(site: Site) -> Mapping[str, str]:
    return {path: file.host for path, file in Survey(site.state).settings_files.items()}
