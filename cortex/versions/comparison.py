"""Compares two trees, whether or not either has releases."""

from collections.abc import Collection
from dataclasses import replace

from cortex.catalogue.atom import Atom
from cortex.catalogue.outline import Outline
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
from cortex.versions.change_files import ChangeFile, note_reasons, notes_by_id, read_change_files
from cortex.versions.classifier import detect_change_type
from cortex.versions.levels import distance, highest, order
from cortex.versions.manifests import Manifests
from cortex.versions.reasons import Rule
from cortex.versions.release import AuthorNote, Record, Release, Request, Yank
from cortex.versions.state import State
from cortex.versions.upcoming import with_version

_TELLING = ("hash", "kind", "dialect", "uses", "is_valid_yaml")


def paired_states(old: Tree, new: Tree, repository: Repository | None) -> tuple[State, State]:
    """Two states in which one atom has one id, even if it moved and was never released."""
    after = State(new, repository)
    before = State(old, repository, fallback=after)
    if not before.history.known and after.history.known:
        # The new side's ids are released, so they are the ones to keep.
        return State(old, repository, after, after.catalogue.known), after
    after = State(new, repository, None, before.catalogue.known)
    after.like = before
    return before, after


def compare_states(old: State, new: State) -> Diff:
    before, after = old.catalogue, new.catalogue
    changes: dict[str, Change] = {}
    files, earlier = read_change_files(new.tree), read_change_files(old.tree)
    waiting, manifests = notes_by_id(files), Manifests(new)
    notes = _new_notes(old, new, earlier, files)
    removed = [i for i in before.atoms if i not in after.atoms and i not in after.unread]
    come_or_gone = before.outlines.keys() ^ after.outlines.keys()
    for identifier in (*after.atoms, *removed):
        outlines = before.outlines.get(identifier), after.outlines.get(identifier)
        if identifier not in notes and _is_unchanged(*outlines, changes, come_or_gone):
            continue
        was, now = before.atoms.get(identifier), after.atoms.get(identifier)
        reasons = list(detect_change_type(was, now).reasons)
        if was is None and identifier in before.unread:
            reasons.append(Rule.SOURCE_REPAIRED.because(None, "it could not be read before"))
        for used in sorted(_used(was) & _used(now) & changes.keys()):
            cause = changes[used]
            reasons.append(dependency_reason(used, cause.from_, cause.to, cause.level))
        reasons += note_reasons(notes.get(identifier, ()), reasons)
        latest = old.history.latest(identifier)
        version = latest.version if latest else declared_version(was)
        if change := describe(was, now, reasons, version):
            affects = (after if now else before).dependents(identifier)
            declared = manifests.declared(now, is_first=latest is None)
            change = _versioned(change, now, new, declared, waiting.get(identifier, []))
            changes[identifier] = replace(change, affects=tuple(affects))
    faults = (fault for file in files for fault in file.faults)
    problems = tuple(finding for finding in (*after.findings, *faults) if finding.is_error)
    yanks = tuple(record for record in _new_records(old, new) if isinstance(record, Yank))
    return Diff(in_review_order(changes.values()), problems, yanks)


def _is_unchanged(old: Outline | None, new: Outline | None, *changed: Collection[str]) -> bool:
    if old is None or new is None or any(u in ids for u in new.uses for ids in changed):
        return False
    return all(getattr(old, name) == getattr(new, name) for name in _TELLING)


def _new_records(old: State, new: State) -> list[Record]:
    records = new.history.records
    return [records[path] for path in records if path not in old.history.records]


def _new_notes(
    old: State, new: State, earlier: list[ChangeFile], files: list[ChangeFile]
) -> dict[str, list[AuthorNote]]:
    """What authors said between the two sides, whether or not a bump has consumed it yet."""
    notes, said = notes_by_id(files), notes_by_id(earlier)
    for record in _new_records(old, new):
        if isinstance(record, Release) and record.requested.notes:
            notes.setdefault(record.id, []).extend(record.requested.notes)
    return {i: [note for note in each if note not in said.get(i, ())] for i, each in notes.items()}


def _versioned(
    change: Change, atom: Atom | None, state: State, declared: str | None, waiting: list[AuthorNote]
) -> Change:
    """The version that the new side gave the change, or else the one that it would."""
    release = state.history.latest(change.id)
    is_released = change.id not in state.unreleased if atom else release and release.is_tombstone
    if release and is_released and not waiting and release.version != change.from_:
        if change.from_ and order(release.version) > order(change.from_):
            level = distance(change.from_, release.version)
            change = raised(change, level, f"it was released as {release.version}")
        return replace(change, to=release.version)
    if atom is None and change.from_ is None:
        return change
    level = highest(note.level for note in waiting if note.level)
    return with_version(change, change.from_, Request(level, declared))


def _used(atom: Atom | None) -> set[str]:
    return {use.id for use in atom.uses} if atom else set()
