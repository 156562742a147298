"""Finds the part of a large catalogue that a change can touch, so that a review reads no more.

That is the changed files, the atoms that use them, all that those use, and the namesakes that
decide their ids. Each test errs towards taking a file in. Where that is not enough, there is no
scope.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from itertools import accumulate
from typing import NamedTuple

from cortex.catalogue.file_facts import README
from cortex.catalogue.identity import natural_name
from cortex.catalogue.projects import installed_paths
from cortex.documents.document import read_document
from cortex.documents.lists import comma_list
from cortex.documents.settings import Settings
from cortex.hosts.agents.plugins import listed_paths
from cortex.hosts.files import INSTRUCTION_FILES
from cortex.hosts.registry import DIALECTS
from cortex.limits import DOCUMENT
from cortex.model.terms import OWN_FOLDERS, SKILL_FILE, unreserved_paths
from cortex.problems import Unreadable
from cortex.releases.history import load_history
from cortex.releases.ledger import CHANGES, RECORD_FOLDERS, record_owner, record_paths
from cortex.storage.parallel import parallel_map
from cortex.storage.tree import Tree
from cortex.versions.marketplaces import PLUGINS
from cortex.versions.state import Scope

FEWEST_FILES = 1000
_MOST_CHANGED = 300
_NOT_MARKDOWN = [d for d in DIALECTS.values() if d.suffixes != (".md",) and not d.members]
_ENDING = re.compile(r"(?i)(\.(agent|chatmode|instructions|prompt))?\.mdc?$")
_HEADER = re.compile(rb"(?s)---\n(.*?)\n---")
_PLAIN_NAME = re.compile(rb"""(?m)^(?:name|id): ["']?([\w .-]*\w)["']?$(?!\n[ \t])""")
_ANY_NAME = re.compile(rb"""(?im)^\W*(?:name|id)\W*:""")
_MAY_REFER = re.compile(rb"(?im)^\W*(?:skills|label)\W*:")
_MAY_RUN = (b"!`", b"`!", b"ooks", b"ervers")
_DATA_NAME = re.compile(rb"""\b(?:name|id)"?\s*[:=]\s*["']([^"'\n]*)""")
_JSON_PATH = re.compile(rb'"([^"\n]*\.\.[^"\n]*)"')


class _Glance(NamedTuple):
    """What can be told of a file at a fraction of the cost of reading it."""

    names: Sequence[str] = ()
    references: Sequence[str] = ()
    places: Sequence[str] = ()
    """The paths outside its folder that a manifest lists."""
    may_run: bool = False
    is_doubtful: bool = False
    """Whether it is in Cortex's own dialect, or could be."""


class Scoping:
    def __init__(self, old: Tree, new: Tree, changed: Sequence[str], settings: Settings) -> None:
        self._old, self._new, self._changed, self._settings = old, new, changed, settings

    @property
    def is_worth_it(self) -> bool:
        changed, trees = self._changed, (self._old, self._new)
        if len(self._old.entries) < FEWEST_FILES or len(changed) > _MOST_CHANGED:
            return False
        # These bear on atoms in ways that no glance shows.
        if any(path.startswith((*RECORD_FOLDERS, CHANGES, *OWN_FOLDERS)) for path in changed):
            return False
        is_installed = any(not installed_paths(tree).isdisjoint(changed) for tree in trees)
        return not (is_installed or "dialects" in self._settings.mark)

    def scope(self, by_every_record: bool) -> tuple[Scope, set[str]] | None:
        """With the paths whose ids it must have right.

        Unless `by_every_record`, an atom's records are looked for under the names that it has now.
        """
        glances, changed = self._glances, set(self._changed)
        doubtful = {path for path, glance in glances.items() if glance.is_doubtful}
        if doubtful and not (changed <= self._new.entries.keys() and doubtful.isdisjoint(changed)):
            return None
        released = self._released(None) if by_every_record else {}
        keys = {path: {*map(_key, glance.names)} for path, glance in glances.items()}
        for identifier, path in released.items():
            keys.setdefault(path, set()).add(_key(identifier))
        named = defaultdict(set)
        for path, own in keys.items():
            for key in own:
                named[key].add(path)
        if not all(path.endswith(".md") for path in changed):
            changed |= {
                path
                for path, glance in glances.items()
                if glance.may_run and not _is_manifest(path)
            }
        felt = self._used(self._users(changed, keys), named)
        wanted = {key for path in felt for key in keys.get(path, ())}
        identifiers = {i for i in self._identifiers if _key(i) in wanted}
        identifiers |= {i for i, path in released.items() if path not in self._old.entries}
        namesakes = {path for key in wanted for path in named[key]} | doubtful
        if not all(path.endswith(".md") for path in self._changed):
            namesakes.update(filter(_is_manifest, glances))
        identifiers |= {i for i, path in released.items() if path in namesakes}
        namesakes.update(self._released(identifiers).values())
        paths = felt | namesakes | {owner for p in namesakes | felt for owner in self._owners(p)}
        paths.update(p for each in namesakes if _is_skill(each) for p in self._under(_folder(each)))
        return Scope(frozenset(paths), frozenset(identifiers)), felt

    def _users(self, paths: set[str], keys: Mapping[str, set[str]]) -> set[str]:
        """These, and whatever holds, lists, links to or names one of them, at any remove."""
        found, fresh = set(paths), paths
        while fresh:
            places = {place for path in fresh for place in _above(path)}
            names = {key for path in fresh for key in keys.get(path, ())}
            fresh = {owner for path in fresh for owner in self._owners(path)}
            fresh |= {path for path, led in self._leads.items() if not places.isdisjoint(led)}
            fresh |= {p for p, g in self._referring.items() if not names.isdisjoint(g)}
            found |= (fresh := fresh - found)
        return found

    def _used(self, paths: set[str], named: Mapping[str, set[str]]) -> set[str]:
        found, fresh = set(paths), paths
        while fresh:
            owners = (path for path in fresh if _is_skill(path) or _is_manifest(path))
            places = [
                *map(_folder, owners),
                *(p for path in fresh for p in self._leads.get(path, ())),
            ]
            names = (key for path in fresh for key in self._referring.get(path, ()))
            fresh = {p for key in names for p in named.get(key, ())}
            fresh.update(path for place in set(places) for path in (place, *self._under(place)))
            found |= (fresh := fresh - found)
        return found

    def _under(self, folder: str) -> set[str]:
        return {*self._old.under(folder), *self._new.under(folder)}

    def _owners(self, path: str) -> Iterator[str]:
        """The skills and the manifests of the folders above it."""
        return (owner for folder in _above(path) for owner in self._by_folder.get(folder, ()))

    def _released(self, identifiers: Collection[str] | None) -> dict[str, str]:
        """Where each living atom was last seen."""
        history = load_history(self._old, lambda _: {}, only=identifiers)
        return {atom.id: atom.path for atom in history.known}

    @cached_property
    def _identifiers(self) -> set[str]:
        return set(filter(None, map(record_owner, record_paths(self._old))))

    @cached_property
    def _paths(self) -> list[str]:
        added = (path for path in self._changed if path not in self._old.entries)
        return [*unreserved_paths(self._old), *added]

    @cached_property
    def _by_folder(self) -> Mapping[str, list[str]]:
        found = defaultdict(list)
        for path in (p for p in self._paths if _is_skill(p) or _is_manifest(p)):
            found[_folder(path)].append(path)
        return dict(found)

    @cached_property
    def _leads(self) -> Mapping[str, list[str]]:
        """The other places that each symlink and manifest takes in."""
        found = {
            path: list(glance.places) for path, glance in self._glances.items() if glance.places
        }
        for tree in (self._old, self._new):
            for link in tree.links:
                if (target := tree.follow(link)) is not None:
                    found.setdefault(link, []).append(target)
        return found

    @cached_property
    def _referring(self) -> Mapping[str, set[str]]:
        return {p: {*map(_key, g.references)} for p, g in self._glances.items() if g.references}

    @cached_property
    def _glances(self) -> Mapping[str, _Glance]:
        """Of every file that may be an atom. One that changed has what either side has."""
        old, changed = self._old, set(self._changed)
        # A skill's other files are no atoms, unless the skill comes or goes, or is a plugin too.
        skills = {
            folder
            for folder, owners in self._by_folder.items()
            if folder and all(p.endswith(f"/{SKILL_FILE}") and p not in changed for p in owners)
        }
        paths = [
            p
            for p in self._paths
            if may_be_atom(p) and (_is_skill(p) or skills.isdisjoint(_above(p)))
        ]
        found = _glance_at_all(old, [path for path in paths if path in old.entries])
        edited = [p for p in paths if p in self._new.entries and changed & {p, self._new.follow(p)}]
        for path, now in _glance_at_all(self._new, edited).items():
            was = found.get(path, now)
            lists = ([*a, *b] for a, b in zip(was[:3], now[:3], strict=True))
            found[path] = _Glance._make(
                (*lists, was.may_run or now.may_run, was.is_doubtful or now.is_doubtful)
            )
        return found


def _glance_at_all(tree: Tree, paths: Sequence[str]) -> dict[str, _Glance]:
    rows = parallel_map(partial(_glance_at_some, tree), paths, 500, tree.is_portable)
    return {path: _Glance._make(row) for path, row in zip(paths, rows, strict=True)}


def _glance_at_some(tree: Tree, paths: Sequence[str]) -> list[tuple[object, ...]]:
    targets = [t if (t := tree.follow(path) or path) in tree.entries else path for path in paths]
    contents = (d if isinstance(d, bytes) else b"" for d in tree.read_each(targets, DOCUMENT))
    return [tuple(_glance(path, data)) for path, data in zip(paths, contents, strict=True)]


def _glance(path: str, data: bytes) -> _Glance:
    names = _stems(path)
    if not path.lower().endswith((".md", ".mdc")):
        names += [name.decode(errors="replace") for name in _DATA_NAME.findall(data)]
        listed = [each.decode(errors="replace") for each in _JSON_PATH.findall(data)]
        places = [p for _, p in listed_paths(listed, _folder(path))] if _is_manifest(path) else []
        return _Glance(names, (), places, may_run=True)
    header = found[1] if (found := _HEADER.match(data)) else b"" if data[:1] == b"#" else None
    may_run = b"!`" in data or b"`!" in data or any(sign in (header or b"") for sign in _MAY_RUN)
    plain = _PLAIN_NAME.findall(header or b"")
    is_plain = header is not None and len(plain) == len(_ANY_NAME.findall(header))
    if is_plain and not _MAY_REFER.search(header or b"") and not path.startswith(OWN_FOLDERS):
        return _Glance([*names, *map(bytes.decode, plain)], may_run=may_run)
    try:
        fields = read_document(data).fields
    except Unreadable:
        return _Glance([*names, *(each.decode() for each in _PLAIN_NAME.findall(data[:5000]))])
    names += [str(fields[key]) for key in ("name", "id") if fields.get(key)]
    is_native = path.startswith(OWN_FOLDERS) or {"id", "label", "type"} <= fields.keys()
    references = _words(fields) if is_native else comma_list(fields.get("skills")) or []
    return _Glance(names, [each.rpartition(":")[2] for each in references], (), True, is_native)


def _words(value: object) -> list[str]:
    """Any short value in one of Cortex's own headers may be an id."""
    if isinstance(value, dict | list):
        return [
            w
            for each in (value.values() if isinstance(value, dict) else value)
            for w in _words(each)
        ]
    return [word for word in comma_list(value) or () if len(word.split()) == 1]


def _stems(path: str) -> list[str]:
    name = path.rpartition("/")[2]
    if name.lower() in ("skill.md", "rule.md", "rule.mdc", "bloc.md", "index.md") or _is_manifest(
        path
    ):
        return [_folder(path).rpartition("/")[2], *[name[:-3]] * (name.lower() == "index.md")]
    is_fixed = not name.endswith(".md") or name in INSTRUCTION_FILES
    stems = [d.stem(path) for d in _NOT_MARKDOWN if is_fixed and d.is_main_file(path)]
    return stems or [_ENDING.sub("", name)]


def _key(name: str) -> str:
    """What a name has in common with every id that can be made of it."""
    return natural_name("", name).rpartition(".")[2]


def may_be_atom(path: str) -> bool:
    if path.lower().endswith((".md", ".mdc")):
        return "/agents/" in path or not README.fullmatch(path.rpartition("/")[2])
    is_data = path.endswith((".json", ".toml", "rules"))
    return is_data and (_is_manifest(path) or any(d.is_main_file(path) for d in _NOT_MARKDOWN))


def _is_skill(path: str) -> bool:
    return path[-8:].lower() == "skill.md" and path[-9:-8] in ("", "/")


def _is_manifest(path: str) -> bool:
    return path.endswith(("plugin.json", "extension.json")) and any(
        d.is_main_file(path) for d in PLUGINS
    )


def _folder(path: str) -> str:
    """The folder that a skill or a manifest stands for."""
    folders = (dialect.folder(path) for dialect in PLUGINS if path.endswith(".json"))
    return next((folder for folder in folders if folder is not None), path.rpartition("/")[0])


def _above(path: str) -> Iterable[str]:
    """The path itself, and every folder that it is in."""
    return ("", *accumulate(path.split("/"), "{}/{}".format))
