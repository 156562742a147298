"""One atom as text."""

import json
from collections.abc import Iterator

from cortex.catalogue.terms import AtomType
from cortex.cli.terminal import one_line, styled, table
from cortex.context.views import AtomView
from cortex.jsonable import jsonable

_SENTENCES = frozenset({"responsibilities", "scopeIn", "scopeOut", "track record"})
_LONGEST_ROW = 10_000


def atom_lines(atom: AtomView) -> Iterator[str]:
    version = atom.version_semver or "not released"
    if atom.version_semver and atom.unreleased:
        version += styled(", with unreleased changes", "yellow")
    yield f"{styled(atom.id, 'bold')}  {version}"
    yield from table([(styled(name, "dim"), text) for name, text in _rows(atom)], "  ")
    if atom.markdown:
        yield from ("", *atom.markdown.split("\n"))


def _rows(atom: AtomView) -> Iterator[tuple[str, str]]:
    unlimited = "every tool (unrestricted)" if atom.type is AtomType.PROFILE else None
    facts = {
        "label": atom.label,
        "type": atom.type,
        "description": None
        if atom.description == atom.details.get("mission")
        else atom.description,
        "status": atom.status,
        "yanked": atom.yanked and (atom.yanked.reason or "yes"),
        "famille": " / ".join(filter(None, (atom.famille, atom.sous_famille))),
        "tags": atom.tags,
        "contributor": atom.contributor,
        **atom.details,
        "data": atom.data,
        "tools": unlimited if atom.tools is None else atom.tools or "none",
        "disallowedTools": atom.disallowed_tools,
        "pre-approved": atom.preapproved_tools,
        "equipeDe": [
            e.bloc + (" (support)" if e.weight == "support" else "") for e in atom.equipe_de
        ],
        "composes": atom.composes,
        "profiles": atom.profiles,
        "dna": [f"{axis} {value:.2f}" for axis, value in (jsonable(atom.dna) or {}).items()],
        "track record": [f"{each.version}: {each}" for each in atom.track_record],
        "path": f"{atom.path} ({atom.dialect})",
        "side files": [file.path for file in atom.side_files],
        "hash": atom.content_hash,
    }
    for name, value in facts.items():
        if not value:
            continue
        if name in _SENTENCES:
            yield from (("" if n else name, one_line(entry)) for n, entry in enumerate(value))
        elif isinstance(value, list | tuple):
            yield name, one_line(", ".join(map(str, value)), _LONGEST_ROW)
        else:
            text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            yield name, one_line(text, _LONGEST_ROW)
