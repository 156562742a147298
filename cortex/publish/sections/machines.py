"""`catalogue.json` and `llms.txt`."""

import json
import re
from collections.abc import Iterator
from functools import partial

from cortex.catalogue.atom import Atom
from cortex.documents.records import FORMAT
from cortex.jsonable import camel_case, jsonable
from cortex.publish.addresses import atom_folder
from cortex.publish.page import Asset, brief
from cortex.publish.site import Site
from cortex.secrets import redact, redact_values
from cortex.workspace.views import view

AT_ROOT = ("catalogue.json", "llms.txt")
"""They go at the root of a larger site too, where programs look, and link from there."""

_FIELDS = (
    *("id", "type", "bloc_type", "dialect", "path", "label", "description", "version_semver"),
    *("content_hash", "unreleased", "status", "famille", "sous_famille", "tags", "contributor"),
    *("tools", "disallowed_tools", "preapproved_tools", "uses", "side_files", "dna"),
)
_KEYS = {name: camel_case(name) for name in _FIELDS}


def files(site: Site) -> Iterator[Asset]:
    yield Asset("catalogue.json", partial(_catalogue, site))
    yield Asset("llms.txt", partial(_llms, site))


def _catalogue(site: Site) -> bytes:
    about = {
        "format": FORMAT,
        "name": site.name,
        "description": site.settings.get("description", ""),
        "repository": site.origin.url or None,
    }
    # Each entry is written as it is made: as objects they would take several times the memory.
    entries = (_compact(_entry(site, site.atoms[i])) for i in site.in_turn(sorted(site.atoms)))
    return b'%b,"atoms":[%b]}\n' % (_compact(about).removesuffix(b"}"), b",".join(entries))


def _compact(value: object) -> bytes:
    return json.dumps(redact_values(value), separators=(",", ":")).encode()


def _entry(site: Site, atom: Atom) -> object:
    shown, history = view(site.state, atom, site.now), site.state.history
    releases = [
        {
            "version": release.version,
            "hash": release.hash,
            "time": release.time,
            "level": release.level,
            "yanked": history.yanked(atom.id, release.version) is not None,
        }
        for release in reversed(history.releases.get(atom.id, []))
    ]
    fields = {key: getattr(shown, name) for name, key in _KEYS.items()}
    return jsonable({**fields, "url": _address(site, atom), "releases": releases})


def _llms(site: Site) -> bytes:
    about = site.settings.get("description") or "A versioned catalogue of instructions for agents."
    lines = [f"# {_line(site.name)}", "", f"> {_line(about)}", ""]
    lines.append(
        f"Versions, hashes and tools are in [catalogue.json]({_root(site)}catalogue.json)."
    )
    for kind, atoms in site.by_kind.items():
        lines += ["", f"## {kind.plural}", ""]
        for atom in atoms:
            link = f"- [{_line(atom.label)}]({_address(site, atom)})"
            lines.append(f"{link}: {_line(atom.description)}" if atom.description else link)
    return redact("\n".join([*lines, ""])).encode(errors="replace")


def _line(text: str) -> str:
    return re.sub(r"[\\\[\]<]", r"\\\g<0>", brief(text))


def _root(site: Site) -> str:
    return f"{site.settings['url'].rstrip('/')}/" if "url" in site.settings else ""


def _address(site: Site, atom: Atom) -> str:
    return f"{_root(site)}{site.mount}{atom_folder(atom.id)}index.html"
