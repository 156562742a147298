"""Compares a catalogue with its releases or another tree, and gives each change its version."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

from cortex.catalogue.catalogue import Catalogue, Outline
from cortex.catalogue.linking import link, read_atom
from cortex.documents.settings import Settings
from cortex.layout import SETTINGS_PATH
from cortex.model.atom import Atom
from cortex.model.source import Candidate, Claim
from cortex.releases.history import History
from cortex.releases.ledger import RELEASES, YANKS
from cortex.releases.levels import (
    FIRST_VERSION,
    Reason,
    Rule,
    distance,
    highest,
    next_version,
    order,
)
from cortex.releases.release import AuthorNote, Record, Release, Request, Yank
from cortex.storage.repository import Repository
from cortex.storage.spool import Spool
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
from cortex.versions.manifests import Manifests
from cortex.versions.state import Scope, State

_TELLING = ("hash", "kind", "dialect", "uses", "is_valid_yaml")


def upcoming_changes(
    catalogue: Catalogue,
    history: History,
    identifiers: Collection[str],
    requests: Mapping[str, Request],
    forced: Collection[str] = (),
) -> dict[str, Change]:
    """The changes of these ids, each after those that it uses.

    An id that is `forced` has its author's notes for a change, even if it has no other.
    """
    changes: dict[str, Change] = {}
    spool = Spool()
    removed = (
        i for i in history.standings if i not in catalogue.outlines and i not in catalogue.unread
    )
    for identifier in (*catalogue.outlines, *sorted(removed)):
        if identifier not in identifiers:
            continue
        if identifier not in forced and _is_as_released(identifier, catalogue, history, changes):
            continue
        atom, latest = catalogue.atoms.get(identifier), history.latest(identifier)
        request = requests.get(identifier) or Request(None, declared_version(atom))
        old, reasons = _reasons(atom, history.heads(identifier), history, changes)
        if identifier in forced and old is None and (current := history.current(identifier)):
            old = history.atom(current)
        if reasons or identifier in forced:
            reasons += note_reasons(request.notes, reasons)
        if change := describe(old, atom, reasons, latest.version if latest else None):
            change = with_version(change, latest.version if latest else None, request)
            change = replace(change, affects=tuple(catalogue.dependents(identifier)))
            changes[identifier] = spool.stow(change, "fields")
    return changes


def with_version(change: Change, last: str | None, request: Request) -> Change:
    if last is None:
        return replace(change, to=request.version or FIRST_VERSION)
    if request.level:
        change = raised(change, request.level, "the author asked for this level")
    version = next_version(last, change.level)
    if request.version and order(request.version) > order(version):
        version = request.version
        change = raised(change, distance(last, version), f"the file declares {version}")
    return replace(change, to=version)


def _is_as_released(
    identifier: str, catalogue: Catalogue, history: History, changes: Mapping[str, Change]
) -> bool:
    """Most atoms are, and neither their files nor their records need be read to see it."""
    release, atom = history.standings.get(identifier), catalogue.outlines.get(identifier)
    if release is None or len(release.heads) > 1 or atom is None:
        return release is not None and len(release.heads) == 1 and release.is_tombstone
    return (
        release.hash == atom.hash
        and release.type == atom.kind
        and release.is_valid_yaml == atom.is_valid_yaml
        and release.has_linked(catalogue.contents.linked_mark(identifier))
        and len(release.uses) == len(atom.uses)
        and all(
            used not in changes
            and used in history.standings
            and release.uses.get(used) == history.standings[used].version
            for used in atom.uses
        )
    )


def _reasons(
    atom: Atom | None, heads: list[Release], history: History, changes: Mapping[str, Change]
) -> tuple[Atom | None, list[Reason]]:
    """Why the atom needs a release, with the released atom if it had to be read to tell."""
    if not heads:
        return None, list(detect_change_type(None, atom).reasons)
    reasons: list[Reason] = []
    old = None
    for head in heads:
        if head.is_tombstone:
            reasons += detect_change_type(None, atom).reasons
            continue
        causes = list(_dependency_reasons(atom, head, history, changes)) if atom else []
        if causes or len(heads) > 1 or atom is None or _may_differ(head, atom):
            old = _reread(history.atom(head), atom)
            reasons += (*detect_change_type(old, atom).reasons, *causes)
    if len(heads) > 1:
        versions = " and ".join(head.version for head in heads)
        reasons.append(Rule.FORK_HEALED.because(None, f"follows {versions}"))
        if old is None and atom is None:
            old = history.atom(next(r for r in history.releases[heads[0].id] if not r.is_tombstone))
    return old, reasons


def _reread(old: Atom, new: Atom | None) -> Atom:
    """A file that was released in another host's dialect had its own host's powers all along."""
    if new is None or new.dialect is old.dialect or not new.dialect.form or new.path != old.path:
        return old
    if new.dialect.claims(Candidate(old.path, None, b"")) is not Claim.HOME:
        return old
    targets = {use.id: use.target for use in old.uses}
    return link(read_atom(old.id, new.dialect, old.source, targets), targets.get)


def _may_differ(release: Release, atom: Atom) -> bool:
    released = release.hash, release.type, release.valid_yaml, set(release.uses)
    valid = atom.source.document.header.valid
    if released != (atom.hash, atom.kind, valid, {use.id for use in atom.uses}):
        return True
    return release.has_linked and atom.source.linked != tuple(f.side_file for f in release.linked)


def _dependency_reasons(
    atom: Atom, release: Release, history: History, changes: Mapping[str, Change]
) -> Iterator[Reason]:
    for used in sorted({use.id for use in atom.uses} & set(release.uses)):
        pinned = release.uses[used].version
        missed = [r for r in history.releases.get(used, ()) if order(r.version) > order(pinned)]
        coming = changes.get(used)
        if coming or missed:
            levels = [each.level for each in missed] + ([coming.level] if coming else [])
            version = coming.to if coming else missed[-1].version
            yield dependency_reason(used, pinned, version, highest(levels))


def paired_states(
    old: Tree,
    new: Tree,
    repository: Repository | None,
    settings: Settings | None = None,
    scope: Scope | None = None,
) -> tuple[State, State]:
    """Two states in which one atom has one id, even if it moved and was never released.

    Without `settings` each has its own, and a tree from before Cortex was adopted has the other's.
    """
    after = State(new, repository, settings, (), scope)
    earlier = settings or (None if SETTINGS_PATH in old.entries else after.settings)
    before = after.voucher = State(old, repository, earlier, (), scope)
    if not before.history.known and after.history.known:
        # The new side's ids are released, so they are the ones to keep.
        before = State(old, repository, earlier, after.catalogue.known, scope)
        before.like = after
        return before, after
    after = State(new, repository, settings, before.catalogue.known, scope)
    after.like = after.voucher = before
    return before, after


def compare_states(old: State, new: State) -> Diff:
    before, after, spool = old.catalogue, new.catalogue, Spool()
    changes: dict[str, Change] = {}
    files, earlier = read_change_files(new.tree), read_change_files(old.tree)
    waiting, manifests = notes_by_id(files), Manifests(new)
    notes = _new_notes(old, new, earlier, files)
    removed = [i for i in before.atoms if i not in after.atoms and i not in after.unread]
    come_or_gone = before.outlines.keys() ^ after.outlines.keys()
    for identifier in (*after.atoms, *removed):
        outlines = before.outlines.get(identifier), after.outlines.get(identifier)
        is_same = identifier not in notes and _is_unchanged(*outlines, changes, come_or_gone)
        if (
            is_same
            and len({side.contents.linked_mark(identifier) for side in (before, after)}) == 1
        ):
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
            changes[identifier] = spool.stow(replace(change, affects=tuple(affects)), "fields")
    faults = (fault for file in files for fault in file.faults)
    problems = tuple(finding for finding in (*after.findings, *faults) if finding.is_error)
    yanks = tuple(each for each in new_records(old, new, YANKS) if isinstance(each, Yank))
    return Diff(in_review_order(changes.values()), problems, yanks)


def _is_unchanged(old: Outline | None, new: Outline | None, *changed: Collection[str]) -> bool:
    if old is None or new is None or any(u in ids for u in new.uses for ids in changed):
        return False
    return all(getattr(old, name) == getattr(new, name) for name in _TELLING)


def new_records(
    old: State, new: State, folder: str, touched: Collection[str] = ()
) -> Iterator[Record]:
    """Those of one kind. One that is `touched` was rewritten, and is as new."""
    records, earlier = new.history.records, old.history.records
    fresh = (path for path in records if path not in earlier or path in touched)
    return records.each([path for path in fresh if path.startswith(folder)])


def _new_notes(
    old: State, new: State, earlier: list[ChangeFile], files: list[ChangeFile]
) -> dict[str, list[AuthorNote]]:
    """What authors said between the two sides, whether or not a bump has consumed it yet."""
    notes, said = notes_by_id(files), notes_by_id(earlier)
    for record in new_records(old, new, RELEASES):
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
