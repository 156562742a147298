"""One side of a comparison, how two sides' atoms are matched, and what they last had in common."""

import posixpath
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from cortex.layout import SETTINGS_PATH
from cortex.model.atom import Atom
from cortex.versions.state import State


@dataclass(frozen=True, slots=True)
class Lesson:
    """A pattern, blocker or convention that a team has learned."""

    id: str
    kind: str
    text: str
    details: str
    """A digest of its other fields, less those that only say when and where it was written."""


@dataclass(frozen=True)
class Side:
    name: str
    """As the user gave it, without credentials."""
    state: State
    lessons: Mapping[str, Lesson]
    commit: str | None = None
    """For a working tree, the commit that it stands on."""
    pinned: frozenset[str] = frozenset()
    """The ids that its projects have installed."""
    folder: str = ""
    """Where its workspace is, seen from its repository."""
    exported_history: tuple[str, ...] = ()
    exported_place: str | None = None
    """What an export says of the repository that it came from, which may be out of reach."""

    @property
    def atoms(self) -> Mapping[str, Atom]:
        return self.state.catalogue.atoms

    @cached_property
    def ids(self) -> Mapping[str, str]:
        """By path."""
        return {each.path: each.id for each in self.state.catalogue.outlines.values()}


def aligned(first: Side, second: Side) -> tuple[Side, Side]:
    """Give one file one id on both sides.

    Without releases an id follows the file's name, so a rename or a new namesake would look like
    one atom gone and another come. The choice of id does not depend on which side is first.
    """
    ours: dict[str, str] = {}
    theirs: dict[str, str] = {}
    for mine, other in _same_files(first, second):
        keeps = _is_settled(first, mine), _is_settled(second, other)
        if keeps[0] and keeps[1]:
            continue
        if keeps[0] or (not keeps[1] and mine.id < other.id):
            theirs[other.id] = mine.id
        else:
            ours[mine.id] = other.id
    return _with_twin_lessons(_renamed(first, ours), _renamed(second, theirs))


def counterpart(atom: Atom, side: Side) -> Atom | None:
    """The atom on another side that has this id, or else this file."""
    return side.atoms.get(atom.id) or side.atoms.get(side.ids.get(atom.path, ""))


def _same_files(first: Side, second: Side) -> list[tuple[Atom, Atom]]:
    pairs = ((mine, second.ids.get(path)) for path, mine in first.ids.items())
    return [
        (first.atoms[mine], second.atoms[other])
        for mine, other in pairs
        if other and other not in first.atoms and mine not in second.atoms
    ]


def _with_twin_lessons(first: Side, second: Side) -> tuple[Side, Side]:
    """A note's id has a random part, so what both sides wrote word for word has two."""
    ours, theirs = dict(first.lessons), dict(second.lessons)
    waiting = defaultdict(list)
    for identifier in sorted(theirs.keys() - ours.keys(), reverse=True):
        waiting[replace(theirs[identifier], id="")].append(identifier)
    if not waiting:
        return first, second
    for identifier in sorted(ours.keys() - theirs.keys()):
        if twins := waiting[replace(ours[identifier], id="")]:
            twin = min(ours.pop(identifier), theirs.pop(twins.pop()), key=lambda each: each.id)
            ours[twin.id] = theirs[twin.id] = twin
    return replace(first, lessons=ours), replace(second, lessons=theirs)


def _is_settled(side: Side, atom: Atom) -> bool:
    is_explicit = atom.dialect.is_native or "id" in atom.fields
    return is_explicit or atom.id in side.state.history.releases


def _renamed(side: Side, names: Mapping[str, str]) -> Side:
    if not names:
        return side
    known = [each._replace(id=names.get(each.id, each.id)) for each in side.state.catalogue.known]
    return replace(
        side, state=State(side.state.tree, side.state.repository, side.state.settings, known)
    )


class Ancestor(NamedTuple):
    commit: str
    holder: Side
    """A side whose repository has the commit."""
    place: str
    """Where the workspace was then, from the top of the repository."""


def common_ancestor(first: Side, second: Side) -> Ancestor | None:
    """Nothing is fetched into either side."""
    commit = _common_commit(first, second)
    holders = [side for side in (first, second) if commit and _has(side, commit)]
    if not commit or not holders:
        return None
    places = place_of(first), place_of(second)
    if places[0] == places[1]:
        return Ancestor(commit, holders[0], places[0])
    if _are_neighbours(first, second, places):
        return None
    # One of the two has moved since.
    for place in sorted(places, key=len, reverse=True):
        if _holds(holders[0], commit, place):
            return Ancestor(commit, holders[0], place)
    return None


def history_of(side: Side) -> list[str]:
    """Each commit before its parents."""
    repository = side.state.repository
    if repository and side.commit and _has(side, side.commit):
        return repository.run("rev-list", "--topo-order", side.commit).decode().split()
    return list(side.exported_history)


def place_of(side: Side) -> str:
    """Where its workspace is, from the top of its repository."""
    if side.exported_place is not None:
        return side.exported_place
    repository = side.state.repository
    prefix = repository and repository.prefix
    return posixpath.join(prefix or "", side.folder).rstrip("/")


def is_shallow(side: Side) -> bool:
    repository = side.state.repository
    if not (repository and side.commit and _has(side, side.commit)):
        return False
    return repository.is_shallow()


def _common_commit(first: Side, second: Side) -> str | None:
    if not (first.commit and second.commit):
        return None
    for side in (first, second):
        repository = side.state.repository
        is_whole = repository and _has(side, first.commit) and _has(side, second.commit)
        if repository and is_whole:
            return repository.ask("merge-base", first.commit, second.commit)
    ours = set(history_of(first))
    return next((commit for commit in history_of(second) if commit in ours), None)


def _are_neighbours(first: Side, second: Side, places: tuple[str, str]) -> bool:
    """Two catalogues in one repository share its commits, and neither comes from the other."""
    if first.commit == second.commit:
        return True
    # A folder that holds the other one is always there, so its settings have to speak for it.
    signs = [
        posixpath.join(one, SETTINGS_PATH) if not one or other.startswith(f"{one}/") else one
        for one, other in (places, places[::-1])
    ]
    return any(all(_holds(s, s.commit or "", sign) for sign in signs) for s in (first, second))


def _has(side: Side, commit: str) -> bool:
    return bool(side.state.repository and side.state.repository.find_commit(commit))


def _holds(side: Side, commit: str, path: str) -> bool:
    repository = side.state.repository
    return bool(repository and repository.ask("cat-file", "-t", f"{commit}:{path}"))
