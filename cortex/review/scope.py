"""Finds the part of a large catalogue that a change can touch, so that a review reads no more.

The **affected** files are those that changed, the atoms that use them, and all that those use. The
scope has them, and the namesakes that decide their ids. Each step errs towards taking a file in.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import accumulate

from cortex.catalogue.identity import natural_name
from cortex.catalogue.projects import installed_paths
from cortex.documents.settings import Settings
from cortex.model.terms import OWN_FOLDERS, SKILL_FILE, unreserved_paths
from cortex.powers.scripts.languages import language_of
from cortex.releases.history import load_history
from cortex.releases.ledger import CHANGES, RECORD_FOLDERS, RELEASES, record_owner, record_paths
from cortex.review.glance import Glance, folder_of, glance_at, is_manifest, is_skill, may_be_atom
from cortex.storage.tree import Tree
from cortex.versions.state import Scope, State

FEWEST_FILES = 1000
_MOST_CHANGED = 300


class Scoping:
    def __init__(self, old: Tree, new: Tree, changed: Sequence[str]) -> None:
        self._old, self._new, self._changed = old, new, frozenset(changed)

    def is_possible(self, settings: Iterable[Settings]) -> bool:
        """False for a small tree, and for whatever bears on atoms in ways that no glance shows."""
        changed, trees = self._changed, (self._old, self._new)
        if len(self._old.entries) < FEWEST_FILES or len(changed) > _MOST_CHANGED:
            return False
        if any(each.values.get("dialects") for each in settings):
            return False
        if any(path.startswith((*RECORD_FOLDERS, CHANGES, *OWN_FOLDERS)) for path in changed):
            return False
        if any(changed & (tree.links | installed_paths(tree)) for tree in trees):
            return False
        is_deletion = not changed <= self._new.entries.keys()
        return not (self._native and (is_deletion or changed & self._native))

    def by_names(self) -> Scope:
        """With the records that the atoms' present names lead to, which nearly always suffices."""
        return self._scope({})

    def by_every_record(self) -> Scope:
        return self._scope(self._released(None))

    def lacks_records(self, before: State, state: State) -> bool:
        """Whether an affected file could be a released atom's, under an id that was not sought."""
        outlines = [each for side in (before, state) for each in side.catalogue.outlines.values()]
        held = {path for each in outlines for path in each.paths}
        files = {each.path for each in outlines} & self._affected(self._keys({}))
        files.update(each.path for each in outlines if self._has_program and is_manifest(each.path))
        files.update(filter(may_be_atom, self._changed - held))
        is_known = files <= {atom.path for atom in before.history.known}
        return not is_known and bool(self._old.under(RELEASES))

    def _scope(self, released: Mapping[str, str]) -> Scope:
        """`released` has the path of each id whose record has been read."""
        keys = self._keys(released)
        affected = self._affected(keys)
        # Any plugin's hooks may run a program, but that affects none of its members.
        plugins = filter(is_manifest, self._glances) if self._has_program else ()
        wanted = {key for path in (*affected, *plugins) for key in keys.get(path, ())}
        identifiers = {each for each in self._identifiers if _key(each) in wanted}
        namesakes = {path for path, own in keys.items() if own & wanted} | self._native
        # One whose file is gone may have moved to any other.
        identifiers |= {
            i for i, p in released.items() if p in namesakes or p not in self._old.entries
        }
        namesakes.update(self._released(identifiers).values())
        return Scope(frozenset(self._whole(affected | namesakes)), frozenset(identifiers))

    def _keys(self, released: Mapping[str, str]) -> Mapping[str, set[str]]:
        """What each file may be called."""
        ids = {path: {_key(identifier)} for identifier, path in released.items()}
        return {**self._names, **{p: own | self._names.get(p, set()) for p, own in ids.items()}}

    def _affected(self, keys: Mapping[str, set[str]]) -> set[str]:
        runners = self._runners if self._has_program else ()
        return self._used(self._users({*self._changed, *runners}, keys), keys)

    def _users(self, paths: set[str], keys: Mapping[str, set[str]]) -> set[str]:
        """These, and whatever holds, lists, links to or names one of them, at any remove."""
        found, fresh = set(paths), paths
        while fresh:
            places = {place for path in fresh for place in _above(path)}
            names = {key for path in fresh for key in keys.get(path, ())}
            fresh = {owner for path in fresh for owner in self._owners(path)}
            fresh |= {path for path, led in self._leads.items() if not places.isdisjoint(led)}
            fresh |= {path for path, used in self._references.items() if used & names}
            found |= (fresh := fresh - found)
        return found

    def _used(self, paths: set[str], keys: Mapping[str, set[str]]) -> set[str]:
        """These, and whatever one of them holds, lists, links to or names, at any remove."""
        found, fresh = set(paths), paths
        while fresh:
            places = {folder_of(path) for path in fresh if is_skill(path) or is_manifest(path)}
            places.update(place for path in fresh for place in self._leads.get(path, ()))
            names = {key for path in fresh for key in self._references.get(path, ())}
            fresh = {path for path, own in keys.items() if own & names} if names else set()
            fresh.update(path for place in places for path in (place, *self._under(place)))
            found |= (fresh := fresh - found)
        return found

    def _whole(self, paths: set[str]) -> set[str]:
        """With what gives them their dialects and their hashes."""
        owners = {owner for path in paths for owner in self._owners(path)}
        sides = (file for path in filter(is_skill, paths) for file in self._under(folder_of(path)))
        return {*paths, *owners, *sides}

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
    def _has_program(self) -> bool:
        """Whether a file changed that an atom could have a host run, or read as settings."""
        if not all(path.endswith(".md") for path in self._changed):
            return True
        for tree in (self._old, self._new):
            paths = sorted(self._changed & tree.entries.keys())
            for path, data in zip(paths, tree.read_each(paths), strict=True):
                if isinstance(data, bytes) and language_of(path, data):
                    return True
        return False

    @cached_property
    def _runners(self) -> list[str]:
        return [
            path
            for path, glance in self._glances.items()
            if glance.may_run and not is_manifest(path)
        ]

    @cached_property
    def _native(self) -> set[str]:
        return {path for path, glance in self._glances.items() if glance.may_be_native}

    @cached_property
    def _names(self) -> Mapping[str, set[str]]:
        return {path: {*map(_key, glance.names)} for path, glance in self._glances.items()}

    @cached_property
    def _references(self) -> Mapping[str, set[str]]:
        return {p: {*map(_key, g.references)} for p, g in self._glances.items() if g.references}

    @cached_property
    def _leads(self) -> Mapping[str, list[str]]:
        """The other places that each symlink and each atom takes in, and where those lead."""
        places = {path: glance.places for path, glance in self._glances.items() if glance.places}
        found: dict[str, list[str]] = defaultdict(list)
        for path, own in (*places.items(), *((link, [link]) for link in self._old.links)):
            found[path] += [*own, *(to for to in map(self._old.follow, own) if to is not None)]
            found[path] += (
                link for each in own for link in _above(each) if link in self._old.links
            )
        return dict(found)

    @cached_property
    def _identifiers(self) -> set[str]:
        return set(filter(None, map(record_owner, record_paths(self._old))))

    @cached_property
    def _paths(self) -> list[str]:
        return [*unreserved_paths(self._old), *sorted(self._changed - self._old.entries.keys())]

    @cached_property
    def _by_folder(self) -> Mapping[str, list[str]]:
        found = defaultdict(list)
        for path in (p for p in self._paths if is_skill(p) or is_manifest(p)):
            found[folder_of(path)].append(path)
        return dict(found)

    @cached_property
    def _glances(self) -> Mapping[str, Glance]:
        """Of every file that may be an atom. One that changed has what either side has."""
        old, new, changed = self._old, self._new, self._changed
        # A skill's other files are no atoms, unless the skill comes or goes, or is a plugin too.
        skills = {
            folder
            for folder, owners in self._by_folder.items()
            if folder and all(p.endswith(f"/{SKILL_FILE}") and p not in changed for p in owners)
        }
        likely = filter(may_be_atom, self._paths)
        paths = [path for path in likely if is_skill(path) or skills.isdisjoint(_above(path))]
        found = glance_at(old, [path for path in paths if path in old.entries])
        edited = [path for path in paths if path in new.entries and new.follow(path) in changed]
        for path, now in glance_at(new, edited).items():
            found[path] = now.joined(found.get(path, now))
        return found


@lru_cache(maxsize=4096)
def _key(name: str) -> str:
    """What a name has in common with every id that can be made of it."""
    return natural_name("", name).rpartition(".")[2]


def _above(path: str) -> Iterable[str]:
    """The path itself, and every folder that it is in."""
    return ("", *accumulate(path.split("/"), "{}/{}".format))
