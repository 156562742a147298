"""What an atom's file or folder is called where it is installed."""

import re

from cortex.catalogue.atom import Atom
from cortex.catalogue.dialects import DIALECTS
from cortex.catalogue.loading import as_known
from cortex.catalogue.naming import short_digest
from cortex.instances.targets import Slot
from cortex.layout import portable

_MOST_NAME = 64
_HOST_NAME = re.compile(r"[a-z0-9]+(-[a-z0-9]+)*")
_FILE_NAME = re.compile(r"\w[\w .,+()@-]{0,99}")


def host_name(atom: Atom) -> str:
    """A name that every host takes for a skill or an agent: the atom's own, if it is one."""
    if atom.dialect != "cortex":
        for name in (atom.source.text("name"), _stem(atom) if atom.dialect == "skill" else ""):
            if _HOST_NAME.fullmatch(name) and len(name) <= _MOST_NAME:
                return name
    return hyphenated(atom.id)


def hyphenated(identifier: str) -> str:
    name = identifier.replace(".", "-")
    if len(name) <= _MOST_NAME:
        return name
    return f"{name[: _MOST_NAME - 9].rstrip('-')}-{short_digest(identifier)}"


def path_in(slot: Slot, atom: Atom) -> str:
    return slot.pattern.format(portable(_file_name(slot, atom)))


def _file_name(slot: Slot, atom: Atom) -> str:
    if slot.dialect == "skill":
        return host_name(atom)
    stem = _stem(atom)
    # Claude Code knows an agent by its header. Everything else is called by its file's name.
    keeps_stem = slot.dialect != "claude-agent" and atom.dialect not in ("cortex", "agents-md")
    if not keeps_stem or not _FILE_NAME.fullmatch(stem):
        return atom.id
    # What tells it from its namesakes in the catalogue does so here too.
    qualifier = atom.id.removesuffix(f".{as_known(atom).name}")
    return stem if qualifier == atom.id else f"{qualifier}{'/' if slot.nests else '.'}{stem}"


def _stem(atom: Atom) -> str:
    return DIALECTS[atom.dialect].stem(atom.path)
