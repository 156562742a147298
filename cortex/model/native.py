"""Cortex's own dialect: a header that follows the schemas."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from cortex.documents.schemas import check_schema, faulty_keys, schema
from cortex.documents.spelling import closest, fold
from cortex.documents.vocabulary import Conformed, choose, conform, known_keys
from cortex.model.atom import Atom, Dialect, Reading
from cortex.model.source import Candidate, Claim, SourceFile
from cortex.model.terms import OWN_FOLDERS, SKILL_FILE, TYPE_FOLDERS, AtomType, BlocType
from cortex.powers.fields import stated_powers
from cortex.powers.power import Power
from cortex.problems import Finding, Unreadable, error, remark, warning

_COMPUTED = frozenset({"profiles", "contenthash", "createdat", "structure", "dna"})
_MAIN_FILES = ("bloc.md", "skill.md", "index.md")
_CONFUSIONS = {"allowedtools": "tools", "skills": "equipeDe", "name": "label"}
_GRANTS = {"tools": BlocType.TOOL, "mcpServers": BlocType.TOOL, "disallowedTools": BlocType.SCOPE}


class Native(Dialect):
    name = "cortex"
    is_native = True
    precedence = 1

    def claims(self, candidate: Candidate) -> Claim:
        if not candidate.is_markdown:
            return Claim.NONE
        if candidate.path.startswith(OWN_FOLDERS):
            is_skill = candidate.name == SKILL_FILE and not candidate.has("type")
            return Claim.NONE if is_skill else Claim.OWN
        # Any encoding but UTF-16 and UTF-32 shows the word as it is, and most files do not have it.
        if b"label" not in candidate.head and b"\0" not in candidate.head:
            return Claim.NONE
        if not {"id", "label", "type"} <= candidate.keys.keys():
            return Claim.NONE
        return Claim.OWN if atom_type(candidate.keys["type"]) else Claim.NONE

    def folder(self, path: str) -> str | None:
        folder, _, name = path.rpartition("/")
        if name == SKILL_FILE and folder not in TYPE_FOLDERS.values():
            return folder
        is_main = name.lower() in _MAIN_FILES or name == f"{folder.rpartition('/')[2]}.md"
        return folder if is_main and folder.startswith(f"{TYPE_FOLDERS[AtomType.BLOC]}/") else None

    def powers(self, atom: Atom) -> Iterator[Power]:
        """A bloc grants what it lists. Only for a profile does no list mean every tool."""
        lists = atom.tool_lists
        if atom.type is not AtomType.PROFILE:
            lists = replace(lists, tools=lists.tools or frozenset())
        return stated_powers(atom.values, lists)

    def read(self, source: SourceFile) -> Reading:
        header = source.document.header
        if not header.fields:
            hint = 'Start it with id, type and label between two lines of "---". See "cortex new".'
            raise Unreadable("missing-field", "the file has no header", 1, hint)
        written = next((v for k, v in header.fields.items() if fold(k) == "type"), "")
        kind = atom_type(str(written)) or _type_of_folder(source.path)
        conformed = conform(header, kind)
        known = known_keys(kind)
        findings = [r.finding(source.path) for r in header.remarks if r.code != "yaml-retyped"]
        findings += check_schema(kind, conformed.values, source.path, conformed.line)
        if not (encoding := source.document.encoding).startswith("utf"):
            message = f"the file is not UTF-8, so it is read as {encoding}, which is a guess"
            findings.append(warning("not-utf8", message, source.path, 1, "Save it as UTF-8."))
        faulty = faulty_keys(kind, conformed.values) if any(f.is_error for f in findings) else set()
        values = {k: v for k, v in conformed.values.items() if k in known and k not in faulty}
        values["type"] = kind
        extras = {key: value for key, value in conformed.values.items() if key not in known}
        findings += _check_extras(source.path, conformed, kind, extras)
        if kind is AtomType.BLOC:
            findings += _check_bloc(source.path, conformed, values)
        return Reading(values, extras, findings)


NATIVE = Native()


def atom_type(text: str) -> AtomType | None:
    rules = schema("atom")["properties"]["type"]
    name = choose(text, rules["enum"], rules["x-aliases"])
    return AtomType(name) if name else None


def _type_of_folder(path: str) -> AtomType:
    """The best guess at a missing or faulty type, so that the other faults are reported too."""
    found = (kind for kind, folder in TYPE_FOLDERS.items() if path.startswith(f"{folder}/"))
    return next(found, AtomType.ATOM)


def _check_extras(
    path: str, conformed: Conformed, kind: AtomType, extras: dict[str, Any]
) -> Iterator[Finding]:
    known = known_keys(kind)
    for key in extras:
        line = conformed.line(key)
        meant = _CONFUSIONS.get(fold(key)) or closest(key, known)
        if fold(key) in _COMPUTED:
            message = f'"{key}" is computed, so this value is ignored'
            yield warning("ignored-key", message, path, line, "Delete it.")
        elif choose(key, list(_GRANTS)):
            message = f'"{key}" has no effect on an atom of type {kind}'
            yield error("misplaced-key", message, path, line, "Move it to a profile or a bloc.")
        elif meant in known and not (fold(key) == "name" and meant in conformed.values):
            message = f'"{key}" is not a field, so it is ignored'
            yield warning("misspelt-key", message, path, line, f'Did you mean "{meant}"?')
        else:
            message = f'"{key}" is not a field of the type {kind}'
            yield remark(
                "unknown-key", message, path, line, 'Keep fields of your own under "data".'
            )


def _check_bloc(path: str, conformed: Conformed, values: dict[str, Any]) -> Iterator[Finding]:
    for key, owner in _GRANTS.items():
        if key in values and values.get("blocType", owner) != owner:
            message = f'only a {owner} bloc takes "{key}", and this is a {values["blocType"]} bloc'
            hint = f"Move it to a {owner} bloc, or to the profile."
            yield error("misplaced-key", message, path, conformed.line(key), hint)
    if "content" in values and "contentRef" in values:
        message = 'a bloc takes "content" or "contentRef", not both'
        yield error("invalid-value", message, path, conformed.line("contentRef"), "Delete one.")
