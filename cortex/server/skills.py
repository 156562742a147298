"""The catalogue's skills, as the SDK's skills extension serves them."""

import contextlib
import posixpath
from collections.abc import Iterator
from urllib.parse import unquote

from mcp.extensions.skills.catalog import SkillCatalog, SkillDefinition

from cortex.catalogue.atom import Atom
from cortex.catalogue.catalogue import Catalogue
from cortex.catalogue.terms import AtomType, BlocType
from cortex.instances.names import host_name
from cortex.problems import Refusal, Unreadable

SKILLS = "skill://"
_KIND = f"{AtomType.BLOC}/{BlocType.SKILL}"
_MAIN = "SKILL.md"
_LONGEST_DESCRIPTION = 1024


def skill_ids(catalogue: Catalogue) -> list[str]:
    """One with an error is held back, as it is from the site: the error may be a credential."""
    skills = (each for each in catalogue.outlines.values() if each.kind == _KIND)
    return [each.id for each in skills if not catalogue.errors(each.id)]


def skill_at(catalogue: Catalogue, uri: str) -> SkillCatalog:
    """The one skill that holds this address."""
    identifier = unquote(uri.removeprefix(SKILLS).partition("/")[0])
    skill = served(catalogue.atoms[identifier]) if identifier in skill_ids(catalogue) else None
    if skill and uri in skill.resources:
        return skill
    raise Refusal("unknown-resource", 404, f"there is no skill file {uri}", "See skills/list.")


def served(atom: Atom) -> SkillCatalog | None:
    """Its address starts with its id, since two skills may have one name."""
    name = host_name(atom)
    folder = name if name == atom.id else f"{atom.id}/{name}"
    with contextlib.suppress(ValueError, Unreadable):
        read = ((side.path, atom.source.read_side_file(side)) for side in atom.source.side_files)
        sides = {f"{folder}/{path}": data for path, data in read if data is not None}
        for text in _texts(atom, name):
            with contextlib.suppress(ValueError):
                return SkillCatalog({**sides, posixpath.join(folder, _MAIN): text})
    return None


def _texts(atom: Atom, name: str) -> Iterator[str | bytes]:
    """The file as it is; then, since the extension is stricter than hosts, with a plain header."""
    if atom.dialect == "skill":
        yield atom.source.document.text
    description = (atom.description or atom.label)[:_LONGEST_DESCRIPTION]
    body = atom.body.strip() or str(atom.values.get("content", ""))
    plain = SkillDefinition(name=name, description=description, instructions=body)
    yield SkillCatalog(plain).files[f"{name}/{_MAIN}"]
