"""Tells what a file may be called, use and run, at a fraction of the cost of reading it."""

import posixpath
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from cortex.catalogue.file_facts import README
from cortex.documents.document import read_document
from cortex.documents.json_text import json_object
from cortex.documents.lists import comma_list
from cortex.documents.spelling import fold
from cortex.documents.text import decode_document
from cortex.hosts.agents.plugins import listed_paths
from cortex.hosts.files import INSTRUCTION_FILES
from cortex.hosts.registry import DIALECTS
from cortex.limits import DOCUMENT
from cortex.model.terms import OWN_FOLDERS
from cortex.problems import Unreadable
from cortex.storage.parallel import parallel_map
from cortex.storage.tree import Tree
from cortex.versions.marketplaces import PLUGINS

_NOT_MARKDOWN = [d for d in DIALECTS.values() if d.suffixes != (".md",) and not d.members]
_NAMED_BY_FOLDER = ("skill.md", "rule.md", "rule.mdc", "bloc.md", "index.md")
_ENDING = re.compile(r"(?i)(\.(agent|chatmode|instructions|prompt))?\.mdc?$")
# Each line is a key, or goes on from one.
_PLAIN_HEADER = re.compile(rb"---\n((?:(?:\w[\w-]*:|[ \t]|- |#)[^\n\r]*\n|\n)*)---\n")
_PLAIN_NAME = re.compile(rb"""(?m)^(?:name|id): ["']?([\w .-]*\w)["']?$(?!\n[ \t])""")
_ANY_NAME = re.compile(rb"(?im)^\W*(?:name|id)\W*:")
_NEEDS_READING = re.compile(rb"(?im)^\W*(?:skills|label|hooks|\w*[-_]?servers)\W*:|\\[xuU]")
_DATA_NAME = re.compile(rb"""\b(?:name|id)"?\s*[:=]\s*["']([^"'\n]*)""")
_PATH_TEXT = re.compile(rb'"([^"\n]*\.\.[^"\n]*)"')


class Glance(NamedTuple):
    """Each part errs towards too much."""

    names: Sequence[str] = ()
    references: Sequence[str] = ()
    """The names of the atoms that it uses."""
    places: Sequence[str] = ()
    """The files and folders that it takes in from outside its own."""
    may_run: bool = False
    may_be_native: bool = False

    def joined(self, other: "Glance") -> "Glance":
        return Glance(
            [*self.names, *other.names],
            [*self.references, *other.references],
            [*self.places, *other.places],
            self.may_run or other.may_run,
            self.may_be_native or other.may_be_native,
        )


def glance_at(tree: Tree, paths: Sequence[str]) -> dict[str, Glance]:
    tree.prefetch(tree.links.intersection(paths))
    rows = parallel_map(partial(_rows, tree), paths, 500, tree.is_portable)
    return {path: Glance._make(row) for path, row in zip(paths, rows, strict=True)}


def may_be_atom(path: str) -> bool:
    if path.lower().endswith((".md", ".mdc")):
        return "/agents/" in path or not README.fullmatch(posixpath.basename(path))
    is_data = path.endswith((".json", ".toml", "rules"))
    return is_data and (is_manifest(path) or any(d.is_main_file(path) for d in _NOT_MARKDOWN))


def is_skill(path: str) -> bool:
    return f"/{path[-9:]}".lower().endswith("/skill.md")


def is_manifest(path: str) -> bool:
    is_likely = path.endswith(("plugin.json", "extension.json"))
    return is_likely and any(dialect.is_main_file(path) for dialect in PLUGINS)


def folder_of(path: str) -> str:
    """The folder that a skill or a manifest stands for."""
    folders = (dialect.folder(path) for dialect in PLUGINS if path.endswith(".json"))
    return next((folder for folder in folders if folder is not None), path.rpartition("/")[0])


def _rows(tree: Tree, paths: Sequence[str]) -> list[tuple[object, ...]]:
    targets = [t if (t := tree.follow(path) or path) in tree.entries else path for path in paths]
    contents = (d if isinstance(d, bytes) else b"" for d in tree.read_each(targets, DOCUMENT))
    return [tuple(_glance(path, data)) for path, data in zip(paths, contents, strict=True)]


def _glance(path: str, data: bytes) -> Glance:
    if not path.lower().endswith((".md", ".mdc")):
        return _at_data(path, data)
    plain = _PLAIN_HEADER.match(data)
    header = plain[1] if plain else b""
    names = _PLAIN_NAME.findall(header)
    is_all_seen = (plain or data.startswith(b"#")) and len(names) == len(_ANY_NAME.findall(header))
    if not is_all_seen or _NEEDS_READING.search(header) or path.startswith(OWN_FOLDERS):
        return _at_document(path, data)
    has_command = b"!" in data and (b"!`" in data or b"`!" in data)
    return Glance([*_stems(path), *map(bytes.decode, names)], may_run=has_command)


def _at_data(path: str, data: bytes) -> Glance:
    names = [name.decode(errors="replace") for name in _DATA_NAME.findall(data)]
    if is_manifest(path):
        # Its author's name would make a namesake of every other plugin of theirs.
        with suppress(Unreadable):
            fields = json_object(decode_document(data).text)
            names = [str(fields[key]) for key in ("name", "id") if fields.get(key)]
    texts = [text.decode(errors="replace") for text in _PATH_TEXT.findall(data)]
    places = [p for _, p in listed_paths(texts, folder_of(path))] if is_manifest(path) else []
    return Glance([*_stems(path), *names], places=places, may_run=True)


def _at_document(path: str, data: bytes) -> Glance:
    try:
        fields = read_document(data).fields
    except Unreadable:
        return Glance([*_stems(path), *map(bytes.decode, _PLAIN_NAME.findall(data[:5000]))])
    names = [str(fields[key]) for key in ("name", "id") if fields.get(key)]
    is_native = path.startswith(OWN_FOLDERS) or {"id", "label", "type"} <= fields.keys()
    used = _words(fields) if is_native else comma_list(fields.get("skills")) or []
    pointers = [str(value) for key, value in fields.items() if fold(key) == "contentref"]
    beside = [posixpath.join(posixpath.dirname(path), pointer) for pointer in pointers]
    references = [name.rpartition(":")[2] for name in used]
    return Glance([*_stems(path), *names], references, [*pointers, *beside], True, is_native)


def _words(value: object) -> list[str]:
    """Any short value in one of Cortex's own headers may be an id."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return [word for each in value for word in _words(each)]
    return [word for word in comma_list(value) or () if len(word.split()) == 1]


def _stems(path: str) -> list[str]:
    """The names that its place gives it."""
    name = path.rpartition("/")[2]
    if name.lower() in _NAMED_BY_FOLDER or is_manifest(path):
        folder = folder_of(path).rpartition("/")[2]
        return [folder, "index"] if name.lower() == "index.md" else [folder]
    is_fixed = not name.endswith(".md") or name in INSTRUCTION_FILES
    stems = [d.stem(path) for d in _NOT_MARKDOWN if d.is_main_file(path)] if is_fixed else []
    return stems or [_ENDING.sub("", name)]
