"""Compares the catalogue with that of another commit."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from cortex.catalogue.catalogue import load_settings
from cortex.catalogue.projects import instance_paths
from cortex.context.context import Context
from cortex.documents.settings import Settings
from cortex.layout import SETTINGS_PATH
from cortex.model.atom import Atom
from cortex.pins.instance import HERE, load_instances
from cortex.problems import Finding, Refusal, error
from cortex.review.approvals import unused_approvals, with_approvals
from cortex.review.base_settings import review_settings, settings_changes, settings_or_defaults
from cortex.review.new_problems import new_problems
from cortex.review.powers import with_powers
from cortex.review.records import record_changes
from cortex.review.report import Report
from cortex.review.scope import Scoping
from cortex.review.submodules import with_submodules
from cortex.review.trust import add_untrusted
from cortex.storage.changes import changed_paths
from cortex.storage.git_trees import CommitTree
from cortex.storage.parallel import in_background
from cortex.storage.tree import MemoryTree, Tree
from cortex.storage.working_tree import WorkingTree
from cortex.versions.bump import BumpPlanner
from cortex.versions.change import Change, Diff, ProjectPin, describe, in_review_order
from cortex.versions.classifier import detect_change_type
from cortex.versions.comparison import compare_states, paired_states
from cortex.versions.state import State

_MANY_FILES = 2000


def diff(context: Context, old: str | None, new: str | None) -> Diff:
    before, after, settings = compared_trees(context, old or "HEAD", new)
    paths = changed_paths(before, after)
    if not paths and isinstance(after, CommitTree):
        _tell_of_uncommitted(context, after)
    pair = partial(paired_states, before, after, context.repository, settings)
    scoping = Scoping(before, after, paths)
    if not scoping.is_possible([settings, settings.judging]):
        return review(*pair(), paths)
    states = pair(scoping.by_names())
    if scoping.lacks_records(*states):
        states = pair(scoping.by_every_record())
    return review(*states, paths)


def _tell_of_uncommitted(context: Context, tree: CommitTree) -> None:
    git = context.repository
    if tree.commit == git.find_commit("HEAD") and git.ask("status", "--porcelain", "--", "."):
        context.notify('Your uncommitted edits are not compared. "cortex diff HEAD" shows those.')


def review(before: State, state: State, paths: list[str]) -> Diff:
    """The whole difference between a commit and a later state, in which these files differ."""
    found = compare_states(before, state)
    records = list(record_changes(before, state, found.changes, set(paths)))
    released = [each for each in records if isinstance(each, Change)]
    found = _shown(found, state, [*_installed(before.tree, state.tree), *released])
    faults = [each for each in records if isinstance(each, Finding)]
    faults += [f for f in state.history.faults if f.path in paths] + _settings_faults(state, paths)
    for fault in faults:
        blob = state.tree.blob_ids([fault.path])[fault.path]
        Report(found.powers, fault.path, None, fault.path).unread(
            fault.message, str(blob), fault.line
        )
    add_untrusted(found.powers, before, state)
    errors = [finding for finding in before.catalogue.findings if finding.is_error]
    problems = tuple(new_problems(before, errors, state, found.problems))
    return _completed(replace(found, problems=problems), before, state, paths)


def since_releases(context: Context, state: State) -> Diff:
    """A file that is no part of an atom has no release, so it is compared with HEAD."""
    repository, before = context.repository, state
    if repository.exists:
        tree = CommitTree(repository, "HEAD") if repository.find_commit("HEAD") else MemoryTree({})
        before = State(tree, repository, state.settings)
    with _touched(before.tree, state.tree) as touched:
        found, paths = unreleased(context, state), touched()
    return _completed(found, before, state, paths, is_since_releases=True)


def _completed(
    found: Diff, before: State, state: State, paths: list[str], is_since_releases: bool = False
) -> Diff:
    found = with_powers(found, before, state, paths, is_since_releases)
    if state.repository:
        found = with_submodules(found, state.repository, before.tree, state.tree)
    is_set = any(path.endswith(SETTINGS_PATH) for path in paths)
    powers = with_approvals(found.powers, before, state, is_since_releases)
    unused = () if is_since_releases else unused_approvals(powers, state, paths)
    return replace(
        found,
        powers=powers,
        files=(*found.files, *unused),
        settings=tuple(settings_changes(before.tree, state.tree)) if is_set else (),
    )


def _settings_faults(state: State, paths: list[str]) -> list[Finding]:
    try:
        if SETTINGS_PATH in paths:
            load_settings(state.tree)
    except Refusal as refusal:
        return [refusal.finding or error(refusal.code, refusal.message, SETTINGS_PATH)]
    return []


def _touched(old: Tree, new: Tree) -> AbstractContextManager[Callable[[], list[str]]]:
    """The changed files, which are found while the atoms are compared."""
    is_large = isinstance(new, WorkingTree) and len(new.entries) > _MANY_FILES
    return in_background(lambda: changed_paths(old, new), is_large)


def unreleased(context: Context, state: State) -> Diff:
    found = BumpPlanner(with_rule_faults(state), context.base_records(state)).diff()
    edited = [change.id for change in found.changes if change.from_]
    if files := [f for i in edited if (last := state.history.current(i)) for f in last.files]:
        context.repository.prefetch(file.blob for file in files if file.blob)
    return _shown(found, state, [])


def _shown(found: Diff, state: State, installed: list[Change]) -> Diff:
    changes = (*as_shown(found.changes, state), *in_review_order(installed))
    return replace(found, changes=changes)


def _installed(old: Tree, new: Tree) -> list[Change]:
    if not (instance_paths(old) or instance_paths(new)):
        return []
    return list(pin_changes(old, new))


def as_shown(changes: Sequence[Change], state: State) -> tuple[Change, ...]:
    """Changes as every door gives them: with the projects that they affect."""
    pins = _project_pins(state) if changes else {}
    return tuple(replace(change, projects=tuple(pins.get(change.id, ()))) for change in changes)


def _project_pins(state: State) -> dict[str, list[ProjectPin]]:
    if not instance_paths(state.tree, None):
        return {}
    pins = defaultdict(list)
    for instance in load_instances(state.tree)[0]:
        for release in (*instance.records, *instance.governance):
            ours = state.history.find(release.id, release.version)
            # Another catalogue may use the same id for an atom of its own.
            if instance.source.url == HERE or (
                ours and (ours, ours.time) == (release, release.time)
            ):
                pins[release.id].append(ProjectPin(instance.project, release.version))
    return {identifier: list(dict.fromkeys(found)) for identifier, found in pins.items()}


def compared_trees(context: Context, old: str, new: str | None) -> tuple[Tree, Tree, Settings]:
    """The two sides that git's own `diff` would take, and the settings that judge both."""
    repository, fork = context.repository, None
    if new is None and ".." in old:
        dots = "..." if "..." in old else ".."
        old, new = (ref or "HEAD" for ref in old.split(dots, 1))
        fork = repository.merge_base(old, new) if dots == "..." else None
    after: Tree = context.working_tree() if new is None else CommitTree(repository, new)
    base = CommitTree(repository, old)
    # A branch could have left from a commit whose settings were looser.
    settings = review_settings(base, after, settings_or_defaults(after))
    before = base if fork in (None, base.commit) else CommitTree(repository, fork or old)
    return before, after, settings


def with_rule_faults(state: State) -> State:
    """A rule that does not compile would, once installed, refuse everything that it judges."""
    if any("rule" in a.values and a.id in state.unreleased for a in state.catalogue.governing()):
        from cortex.governance.rule_atoms import check_rules

        state.catalogue = state.catalogue.with_findings(check_rules(state.catalogue))
    return state


class _Held(NamedTuple):
    atom: Atom
    pin: ProjectPin
    path: str


def pin_changes(old: Tree, new: Tree) -> Iterator[Change]:
    """The workspace's own releases are left out: they were reviewed here when they were made."""
    before, after, told = _held(old), _held(new), set()
    # Several hosts' pins make one change. A file that git lacks tells nothing, so it is first.
    for key, held in sorted((before | after).items(), key=lambda each: new.exists(each[1].path)):
        was, now = before.get(key), after.get(key)
        move = (*key[:2], key[3], *(side and (side.pin, side.atom.hash) for side in (was, now)))
        if move in told:
            continue
        told.add(move)
        atoms = was.atom if was else None, now.atom if now else None
        reasons = detect_change_type(*atoms).reasons
        if change := describe(*atoms, reasons, was.pin.version if was else None):
            to = now.pin.version if now else None
            yield replace(change, path=held.path, to=to, projects=(held.pin,))


def _held(tree: Tree) -> dict[tuple[str | None, ...], _Held]:
    found: dict[tuple[str | None, ...], _Held] = {}
    for instance in (each for each in load_instances(tree)[0] if each.source.url != HERE):
        paths = {file.atom: file.path for file in instance.files if not file.side_file}
        for release, atom in zip(instance.records, instance.atoms, strict=True):
            key = instance.project, instance.source.key, instance.target, atom.id
            pin = ProjectPin(instance.project, release.version)
            found[key] = _Held(atom, pin, paths.get(atom.id, instance.record_path))
    return found
