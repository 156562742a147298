"""Holds every door to the rules in force: the working tree's, and HEAD's as well.

This runs before every tool call of an agent. While the rules stay as they are it parses no YAML and
imports none of the catalogue, so keep the imports at the top light. A hook calls `enforce_at`.
"""

import hashlib
import json
import os
import time
from collections.abc import Callable, Iterable, Mapping
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from cortex.governance.judge import judge, refusal
from cortex.governance.rulebook import EVENTS, HEAD, NO_RULES, Rule, Rulebook, distinct
from cortex.problems import Unreadable
from cortex.storage.cache_file import CacheFile
from cortex.storage.head import head_mark
from cortex.storage.stamps import file_mark, stamp_of
from cortex.storage.tree import PartialTree, Tree

if TYPE_CHECKING:
    from cortex.context.context import Context


Places = tuple[str, ...]
Digests = dict[str, str]

_MOST_BYTES_TO_HASH = 16 * 1024 * 1024

Variables = Mapping[str, object]


class _Reading(NamedTuple):
    """A rulebook, and all that it depends on. It is good for any tree that has those files."""

    rulebook: Rulebook
    projects: frozenset[str]
    places: Places
    digests: Digests | None
    """None if it is good for this once alone."""

    def suits(self, projects: frozenset[str], digests: Callable[[Places], Digests]) -> bool:
        is_possible = self.digests is not None and projects <= self.projects
        return is_possible and digests(self.places) == self.digests


def rulebooks(root: Path) -> tuple[Rulebook, Rulebook]:
    """The working tree's, and HEAD's."""
    working = _working(root)
    if (mark := head_mark(root)) is None:
        return working.rulebook, NO_RULES
    head, kept_mark = _load(root, "rules-head")
    if head is None or kept_mark != mark:
        head = _committed(root, [head, working] if head else [working])
        if mark == head_mark(root):
            _save(root, "rules-head", head, mark)
    return working.rulebook, head.rulebook


def _working(root: Path) -> _Reading:
    kept, hashed = _load(root, "rules-working")
    projects, known = _project_folders(root), dict(hashed or {})
    digests = partial(_disk_digests, root, known)
    reading = kept
    if reading is None or not reading.suits(projects, digests):
        reading = _read(partial(PartialTree, root), projects, digests)
        if not reading.suits(projects, digests):
            return reading._replace(digests=None)
    if reading is not kept or known != hashed:
        _save(root, "rules-working", reading, known)
    return reading


def _committed(root: Path, candidates: list[_Reading]) -> _Reading:
    """Most commits leave the rules alone, and most others commit the working tree's."""
    from cortex.storage.git_trees import CommitTree
    from cortex.storage.repository import Repository

    repository = Repository(root)
    if (commit := repository.find_commit("HEAD")) is None:
        return _Reading(NO_RULES, frozenset(), (), None)
    listing = repository.run("ls-tree", "-d", "-z", "--name-only", commit, "--", "projects/")
    projects = frozenset(os.fsdecode(p).rpartition("/")[2] for p in listing.split(b"\0")[:-1])
    part = cache(partial(CommitTree, repository, commit))

    def digests(places: Places) -> Digests:
        tree = part(places)
        tree.prefetch(tree.paths)
        return {path: _digest(tree, path) for path in tree.paths}

    suited = (each for each in candidates if each.suits(projects, digests))
    return next(suited, None) or _read(part, projects, digests)


def _read(
    part: Callable[[Places], Tree], projects: frozenset[str], digests: Callable[[Places], Digests]
) -> _Reading:
    from cortex.context.rulebooks import read_sparingly

    taken: list[Digests] = []

    def part_to_read(places: Places) -> Tree:
        # Before the files are read, so that an edit meanwhile shows as a difference.
        taken.append(digests(places))
        return part(places)

    rulebook, places = read_sparingly(part_to_read, sorted(projects))
    return _Reading(rulebook, projects, places, taken[-1])


def _disk_digests(root: Path, known: dict[str, tuple[int, str]], places: Places) -> Digests:
    """`known` keeps the stamp and digest of each settled file: instances' records are large."""
    tree, digests = PartialTree(root, places), {}
    for path, entry in tree.entries.items():
        stamp = None if entry.size is None else _stamp(root / path)
        kept_stamp, digest = known.get(path, (None, ""))
        if stamp is None or stamp != kept_stamp:
            is_huge = (entry.size or 0) > _MOST_BYTES_TO_HASH
            digest = file_mark(root / path) if is_huge else _digest(tree, path)
        digests[path] = digest
        if stamp is not None:
            known[path] = stamp, digest
    for path in known.keys() - digests.keys():
        del known[path]
    return digests


def _stamp(file: Path) -> int | None:
    try:
        return stamp_of(file.stat(), time.time_ns())
    except OSError:
        return None


def _digest(tree: Tree, path: str) -> str:
    try:
        return hashlib.sha256(tree.read(path)).hexdigest() + "@" * tree.is_link(path)
    except Unreadable:
        return ""


def _project_folders(root: Path) -> frozenset[str]:
    try:
        return frozenset(os.listdir(root / "projects"))
    except OSError:
        return frozenset()


def _load(root: Path, name: str) -> tuple[_Reading | None, Any]:
    """A reading, and what spares its owner the look at the files."""
    if (kept := CacheFile(root, name).load()) is None:
        return None, None
    shortcut, rulebook, *sources = kept
    return _Reading(Rulebook.from_json(json.loads(rulebook)), *sources), shortcut


def _save(root: Path, name: str, reading: _Reading, shortcut: object) -> None:
    rulebook, *sources = reading
    CacheFile(root, name).save((shortcut, json.dumps(rulebook), *sources))


def enforce(
    context: "Context", event: str, variables: Variables, project: str | None = None
) -> None:
    """Raises `governance-violation` if a rule denies the event, or cannot say whether it does."""
    enforce_at(context.root, event, [variables], project)


def enforce_each(
    context: "Context", event: str, cases: Iterable[Variables], project: str | None = None
) -> None:
    """As `enforce`, reading the rules once. `cases` is not touched if no rule judges the event."""
    enforce_at(context.root, event, cases, project)


def enforce_at(
    root: Path, event: str, cases: Iterable[Variables], project: str | None = None
) -> list[Rule]:
    """Gives the rules that let the cases through.

    The refusal has `evaluated: false` when a rule is at fault, and `path` is then what to repair.
    """
    in_force = rules_in_force(root, project, EVENTS[event].is_in_project)
    if rules := [rule for rule in in_force if rule.judges(event)]:
        found = (violation for case in cases for violation in judge(rules, event, case))
        if violations := list(dict.fromkeys(found)):
            raise refusal(violations)
    return rules


def rules_in_force(root: Path, project: str | None, imply_project: bool = True) -> list[Rule]:
    working, committed = (
        book.in_force(project or (book.implied if imply_project else None))
        for book in rulebooks(root)
    )
    # A file that HEAD has broken can be repaired in place: if it is still broken, that refuses.
    standing = (r for r in committed if not (r.fault and os.path.lexists(root / r.path)))
    return distinct(working, (rule._replace(source=HEAD) for rule in standing))
