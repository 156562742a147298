"""Compares two trees, whether or not either has releases."""

from dataclasses import replace

from cortex.catalogue.atom import Atom
from cortex.catalogue.loading import as_known
from cortex.storage.repository import Repository
from cortex.storage.tree import Tree
from cortex.versions.change import (
    Change,
    Diff,
    declared_version,
    dependency_reason,
    describe,
    in_review_order,
    raised,
)
from cortex.versions.classifier import detect_change_type
from cortex.versions.levels import distance, order
from cortex.versions.reasons import Rule
from cortex.versions.release import Request
from cortex.versions.state import State
from cortex.versions.upcoming import with_version


def paired_states(old: Tree, new: Tree, repository: Repository | None) -> tuple[State, State]:
    """Two states in which one atom has one id, even if it moved and was never released."""
    after = State(new, repository)
    before = State(old, repository, fallback=after)
    if after.history.known and not before.history.known:
        # The new side's ids are released, so they are the ones to keep.
        return State(
            old, repository, after, [*map(as_known, after.catalogue.atoms.values())]
        ), after
    return before, State(new, repository, None, [*map(as_known, before.catalogue.atoms.values())])


def compare_states(old: State, new: State) -> Diff:
    before, after = old.catalogue, new.catalogue
    changes: dict[str, Change] = {}
    removed = [i for i in before.atoms if i not in after.atoms and i not in after.unread]
    for identifier in (*after.atoms, *removed):
        was, now = before.atoms.get(identifier), after.atoms.get(identifier)
        reasons = list(detect_change_type(was, now).reasons)
        if was is None and identifier in before.unread:
            reasons.append(Rule.SOURCE_REPAIRED.because(None, "it could not be read before"))
        for used in sorted(_used(was) & _used(now) & changes.keys()):
            cause = changes[used]
            reasons.append(dependency_reason(used, cause.from_, cause.to, cause.level))
        latest = old.history.latest(identifier)
        version = latest.version if latest else declared_version(was)
        if change := describe(was, now, reasons, version):
            affects = (after if now else before).dependents(identifier)
            changes[identifier] = replace(_versioned(change, now, new), affects=tuple(affects))
    problems = tuple(finding for finding in after.findings if finding.is_error)
    return Diff(in_review_order(changes.values()), problems)


def _versioned(change: Change, atom: Atom | None, state: State) -> Change:
    """The version that the new side gave the change, or else the one that it would."""
    release = state.history.latest(change.id)
    is_released = change.id not in state.unreleased if atom else release and release.is_tombstone
    if release and is_released and release.version != change.from_:
        if change.from_ and order(release.version) > order(change.from_):
            level = distance(change.from_, release.version)
            change = raised(change, level, f"it was released as {release.version}")
        return replace(change, to=release.version)
    if atom is None and change.from_ is None:
        return change
    return with_version(change, change.from_, Request(None, declared_version(atom)))


def _used(atom: Atom | None) -> set[str]:
    return {use.id for use in atom.uses} if atom else set()
