"""Plans a bump: the records to write, those to replace, and the declared versions to move."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from cortex.cache.lazy import LazyMapping
from cortex.catalogue.catalogue import as_known
from cortex.catalogue.file_facts import SCREEN_VERSION
from cortex.documents.text import decode, unix_lines
from cortex.documents.writing import splice
from cortex.model.atom import Atom
from cortex.model.hashing import SideFile
from cortex.model.terms import Status
from cortex.problems import Finding, Unreadable, warning
from cortex.releases.history import History
from cortex.releases.ledger import YANKS, record_files, record_owner, release_path
from cortex.releases.levels import (
    FROM_THE_AUTHOR,
    Level,
    Reason,
    highest,
    next_version,
    order,
    parse_version,
    spelt_like,
)
from cortex.releases.release import Move, Pin, Release, ReleasedFile, Request
from cortex.storage.plan import Delete, Plan, Step, Write
from cortex.storage.spool import Spool
from cortex.storage.tree import Mode
from cortex.versions.change import Change, Diff, declared_version, in_review_order, sides
from cortex.versions.change_files import change_file_findings, notes_by_id, read_change_files
from cortex.versions.comparison import upcoming_changes
from cortex.versions.field_rules import runs_programs
from cortex.versions.manifests import Copy, Manifests, entry_copy
from cortex.versions.marketplaces import ByPlace
from cortex.versions.script_rules import recorded_powers
from cortex.versions.state import State


@dataclass(frozen=True, slots=True)
class LeftOut:
    id: str
    path: str
    code: str
    """The code of its error, `draft`, or `uses-left-out`."""
    message: str


def left_out(state: State, base: Collection[str] | None) -> dict[str, LeftOut]:
    catalogue = state.catalogue
    found: dict[str, LeftOut] = {}

    def leave(identifier: str, path: str, finding: Finding) -> None:
        where = f"line {finding.line}" if finding.path == path else finding.path
        found.setdefault(
            identifier, LeftOut(identifier, path, finding.code, f"{where}: {finding.message}")
        )

    for finding in state.history.findings_against(base):
        if finding.code != "release-fork" and (owner := record_owner(finding.path)):
            leave(
                owner,
                catalogue.outlines[owner].path if owner in catalogue.outlines else finding.path,
                finding,
            )
    for file in read_change_files(state.tree):
        # It may ask for a higher level than the release would get without it.
        if file.faults:
            atom = catalogue.outlines.get(file.id)
            leave(file.id, atom.path if atom else file.path, file.faults[0])
    for identifier, path in catalogue.unread.items():
        message = "a side file cannot be read"
        for finding in catalogue.errors_by_path.get(path, ()):
            leave(identifier, path, finding)
        found.setdefault(identifier, LeftOut(identifier, path, "unreadable-file", message))
    faulty = catalogue.errors_by_path.keys()
    for atom in catalogue.outlines.values():
        if atom.path in faulty or not faulty.isdisjoint(atom.side_paths):
            for finding in catalogue.errors(atom.id):
                leave(atom.id, atom.path, finding)
        if atom.status == Status.DRAFT:
            found.setdefault(atom.id, LeftOut(atom.id, atom.path, "draft", "it is a draft"))
        if found and atom.uses and (blocker := next(filter(found.get, atom.uses), None)):
            message = f"it uses {blocker}, which is left out"
            found.setdefault(atom.id, LeftOut(atom.id, atom.path, "uses-left-out", message))
    return found


def selection(state: State, named: Iterable[str], pending: Collection[str]) -> set[str]:
    """The named ids and what they use, with the users whose pending records would be orphaned."""
    catalogue, chosen = state.catalogue, set(named)
    for identifier in chosen - state.history.releases.keys() - catalogue.unread.keys():
        catalogue.get(identifier)
    pending_ids = {record_owner(path) for path in pending}
    while True:
        wider = catalogue.dependencies(chosen)
        shaken = wider & pending_ids & state.unreleased | set(named) & pending_ids
        wider |= {user for i in shaken for user in catalogue.dependents(i) if user in pending_ids}
        if wider == chosen:
            return chosen
        chosen = wider


def replaceable(
    history: History, pending: Collection[str], identifiers: Collection[str]
) -> set[str]:
    """The pending records of these ids, less those that a record which stays refers to."""
    ours = (path for path in pending if record_owner(path) in identifiers)
    paths = {path for path in ours if not path.startswith(YANKS)}
    staying = [path for path in history.records if path not in paths] if paths else []
    while paths and staying:
        for identifier, version, _ in history.summary(staying.pop()).references:
            if (needed := release_path(identifier, version)) in paths:
                paths.remove(needed)
                staying.append(needed)
    return paths


@dataclass(frozen=True, slots=True)
class Moved:
    id: str
    from_: str
    to: str


@dataclass(frozen=True, slots=True)
class Bump:
    changes: tuple[Change, ...]
    """The releases that it makes."""
    moves: tuple[Moved, ...]
    withdrawn: tuple[str, ...]
    """As `id@version`: releases that the base lacks, and that no longer describe the files."""
    left_out: tuple[LeftOut, ...]
    problems: tuple[Finding, ...]
    plan: Plan
    up_to_date: bool
    """Whether there was nothing to write, and no error held back a change to a released atom."""


class _Pending(NamedTuple):
    """A release that the base lacks, less its text."""

    id: str
    path: str
    level: Level


def _arrives_with_programs(change: Change) -> bool:
    old, new = sides(change)
    return old is None and new is not None and runs_programs(new)


class BumpPlanner:
    def __init__(
        self,
        state: State,
        base: Collection[str] | None,
        named: Sequence[str] = (),
        levels: Mapping[str, Level] | None = None,
        approvals: Callable[[Change, History], Sequence[Reason]] = lambda *_: (),
    ) -> None:
        """`base` has the paths of the records that are final. None means that all are.

        `approvals` gives those that a change spends, after the final releases.
        """
        self._approvals = approvals
        self.state = state
        self.catalogue = state.catalogue
        self.levels = levels or {}
        history = state.history
        pending = set() if base is None else set(history.records).difference(base)
        everything = {*self.catalogue.atoms, *self.catalogue.unread, *history.releases}
        wanted = selection(state, named, pending) if named else everything
        blocked = left_out(state, base)
        self.left_out = {i: entry for i, entry in blocked.items() if i in wanted or not named}
        self.chosen = wanted - blocked.keys()
        self.replaced = replaceable(history, pending, self.chosen)
        self.final = history.without(self.replaced)
        self.change_files = read_change_files(state.tree)
        self.notes = notes_by_id(self.change_files)
        self.manifests = Manifests(state)
        self.requests = LazyMapping(everything, lambda ids: {i: self._request(i) for i in ids})
        self.unsettled = {owner for path in self.replaced if (owner := record_owner(path))}
        self.problems: list[Finding] = []

    @cached_property
    def changes(self) -> dict[str, Change]:
        # A note goes with the edit that it explains, unless it was the whole of the release.
        noted = (
            release.id
            for identifier in self.unsettled
            for release in self._pending(identifier)
            if all(reason.rule in FROM_THE_AUTHOR for reason in release.reasons)
        )
        forced = {*self.notes, *noted}
        changes = upcoming_changes(self.catalogue, self.final, self.chosen, self.requests, forced)
        return {
            i: replace(change, reasons=(*change.reasons, *self._approvals(change, self.final)))
            for i, change in changes.items()
        }

    def diff(self) -> Diff:
        """The changes since the last releases, each with the version that a bump would give it."""
        history = self.state.history
        damaged = {
            i for i, entry in self.left_out.items() if entry.code.startswith(("record-", "format-"))
        }
        wanted = (self.chosen | self.left_out.keys()) - damaged
        changes = self.changes
        if self.replaced or self.left_out:
            changes = upcoming_changes(self.catalogue, history, wanted, self.requests, self.notes)
        versioned = (replace(c, to=self._version(c.id)) for c in changes.values())
        faults = (fault for file in self.change_files for fault in file.faults)
        errors = (f for f in (*self.catalogue.findings, *history.findings, *faults) if f.is_error)
        return Diff(in_review_order(versioned), tuple(errors))

    def plan(self, now: datetime) -> Bump:
        records = self.state.history.records
        files, spool = record_files(self.state.tree), Spool()
        edits = {i: spool.stow(edit, "data") for i, edit in self._declarations()}
        changed = list(filter(None, map(self.catalogue.atoms.get, self.changes)))
        held = ((a, f) for a in changed for f in (*a.source.side_files, *(a.source.linked or ())))
        paths = [*(atom.path for atom in changed), *(self._stored_at(*each) for each in held)]
        blobs = self.state.tree.blob_ids(paths)
        # One at a time, since each holds the whole of its atom's text.
        releases = (self._release(c, now, edits.get(c.id), blobs) for c in self.changes.values())
        moves = list(self._moves(now))
        wanted, fresh = set(), {}
        for record in chain[Release | Move](releases, (move for move, _ in moves)):
            wanted.add(path := record.record_path)
            if records.get(path) != record:
                fresh[path] = spool.stow(Write(files.get(path, path), record.to_bytes()), "data")
        dropped = [records[path] for path in sorted(self.replaced - wanted)]
        steps: list[Step] = [*fresh.values(), *edits.values()]
        steps += self._repeated_versions()
        steps += [Delete(files[record.record_path]) for record in dropped]
        steps += [Delete(file.path) for file in self.change_files if file.id in self.changes]
        sound = (file for file in self.change_files if file.note)
        self.problems += (*self.manifests.problems, *change_file_findings(self.state, sound))
        return Bump(
            changes=in_review_order(
                c for c in self.changes.values() if release_path(c.id, c.to or "") in fresh
            ),
            moves=tuple(Moved(m.id, was, m.path) for m, was in moves if m.record_path in fresh),
            withdrawn=tuple(f"{r.id}@{r.version}" for r in dropped if isinstance(r, Release)),
            left_out=tuple(self.left_out[identifier] for identifier in sorted(self.left_out)),
            problems=tuple(self.problems),
            plan=tuple(steps),
            up_to_date=not steps and not any(map(self._is_held_back, self.left_out)),
        )

    def _pending(self, identifier: str) -> list[Release]:
        if identifier not in self.unsettled:
            return []
        releases = self.state.history.releases.get(identifier, ())
        return [release for release in releases if release.record_path in self.replaced]

    def _request(self, identifier: str) -> Request:
        atom, pending = self.catalogue.atoms.get(identifier), self._pending(identifier)
        asked = [self.levels.get(identifier), *(release.requested.level for release in pending)]
        latest = self.final.latest(identifier)
        version = self.manifests.declared(atom, is_first=latest is None)
        for release in pending:
            if release.version == version:
                # Cortex wrote this one, unless the record says that it was the author's.
                version = release.requested.version
                break
        if latest and version and order(version) <= order(latest.version):
            version = None
        level = highest(filter(None, asked)) if latest and any(asked) else None
        kept = (note for release in pending for note in release.requested.notes)
        notes = dict.fromkeys((*kept, *self.notes.get(identifier, ())))
        return Request(level, version, tuple(notes))

    def _version(self, identifier: str) -> str | None:
        if identifier in self.changes:
            return self.changes[identifier].to
        release = self.final.standings.get(identifier)
        return release.version if release and identifier in self.chosen else None

    def _release(
        self, change: Change, now: datetime, edit: Write | None, blobs: Mapping[str, str | None]
    ) -> Release:
        old, new = sides(change)
        atom = new or old
        assert atom is not None and change.to is not None
        heads = self.final.heads(change.id)
        last = heads[-1] if heads else None
        text = unix_lines(decode(edit.data).text) if edit else atom.source.document.as_written.text
        return Release(
            id=change.id,
            version=change.to,
            hash=new.hash if new else None,
            time=now,
            action=change.action,
            path=atom.path if new or not last else self.final.place(last),
            dialect=atom.dialect.name,
            type=atom.kind,
            name=as_known(atom).name,
            level=change.level,
            reasons=change.reasons,
            changed_fields=tuple(field.field for field in change.fields),
            previous=last.pin if last else None,
            merges=tuple(head.pin for head in heads[:-1]),
            uses={use.id: self._pin(use.id) for use in (new.uses if new else ())},
            requested=self.requests[change.id],
            valid_yaml=atom.source.document.header.valid,
            files=self._released(atom, new.source.side_files if new else (), blobs),
            source=text if new else None,
            linked=self._released(atom, (new and new.source.linked) or (), blobs),
            blob=blobs[new.path] if new and not edit else None,
            screened=SCREEN_VERSION if new and self.catalogue.is_clean(new.id) else None,
        )

    def _released(
        self, atom: Atom, files: Iterable[SideFile], blobs: Mapping[str, str | None]
    ) -> tuple[ReleasedFile, ...]:
        return tuple(
            ReleasedFile(
                f.path,
                f.sha256,
                f.mode,
                blobs[self._stored_at(atom, f)],
                recorded_powers(atom, f),
                f.code,
            )
            for f in files
        )

    def _stored_at(self, atom: Atom, file: SideFile) -> str:
        path = atom.source.side_path(file)
        return path if file.mode is Mode.SYMLINK else self.state.tree.follow(path) or path

    def _pin(self, identifier: str) -> Pin:
        version = self._version(identifier)
        assert version is not None
        return Pin(version, self.catalogue.outlines[identifier].hash)

    def _declarations(self) -> Iterator[tuple[str, Write]]:
        """Keep declared versions in step: forward on a release, and back if it is withdrawn."""
        touched = self.chosen & (self.changes.keys() | self.unsettled)
        for identifier in sorted(touched & self.catalogue.outlines.keys()):
            atom, last = self.catalogue.atoms[identifier], self.final.latest(identifier)
            if last is None or not atom.source.declared_versions:
                continue
            targets: Mapping[tuple[str, ...], str] = {}
            if identifier in self.changes:
                targets = dict.fromkeys(
                    atom.source.declared_versions, self._version(identifier) or ""
                )
            elif self.requests[identifier].version is None and declared_version(atom) in [
                release.version for release in self._pending(identifier)
            ]:
                targets = self.final.atom(last).source.declared_versions
            if edit := self._declare(atom, targets):
                yield identifier, edit

    def _declare(self, atom: Atom, targets: Mapping[tuple[str, ...], str]) -> Write | None:
        stale = {
            place: spelt_like(text, targets[place])
            for place, text in atom.source.declared_versions.items()
            if place in targets and parse_version(text) not in (None, parse_version(targets[place]))
        }
        if not stale:
            return None
        path = self.state.tree.follow(atom.path) or atom.path
        try:
            data = self.state.tree.read(path)
            for place, version in stale.items():
                data = splice(data, place, version, atom.dialect.syntax)
        except Unreadable as fault:
            self.problems.append(warning(fault.code, fault.message, path, fault.line, fault.hint))
            return None
        return Write(path, data)

    def _repeated_versions(self) -> list[Write]:
        """Keep a plugin's entries in step, and from its second release its other manifests."""
        for identifier in sorted(self.chosen & self.catalogue.outlines.keys()):
            if not (copies := self.manifests.copies(self.catalogue.outlines[identifier])):
                continue
            last, version = self.final.latest(identifier), self._version(identifier)
            if version is None:
                continue
            withdrawn = {release.version for release in self._pending(identifier)}
            is_authors = bool(withdrawn) and self.requests[identifier].version is not None
            for copy in copies:
                is_followed = copy.is_an_entry or (last and last.previous)
                lags = is_followed and order(copy.version) < order(version)
                is_ahead = copy.version in withdrawn and not is_authors
                if lags or (last and (identifier in self.changes or is_ahead)):
                    self.manifests.declare(copy, version)
        for copy, level in self._entry_levels():
            self.manifests.declare(copy, next_version(copy.version, level))
        return self.manifests.writes

    def _entry_levels(self) -> Iterator[tuple[Copy, Level]]:
        """A plugin that is only a marketplace's entry has no release, and follows its atoms'.

        It is left out if its version allows for them, as after an earlier bump on this branch.
        """
        if not (entries := self.manifests.bare_entries) or not self.changes:
            return
        known, changed = ByPlace(self.final.known), ByPlace(self.changes.values())
        pending = (release for i in self.unsettled for release in self._pending(i))
        earlier = ByPlace(_Pending(release.id, release.path, release.level) for release in pending)
        for entry in entries:
            changes = list(changed.held_by(entry))
            if not (changes and (listed := entry_copy(entry)) and any(known.held_by(entry))):
                continue
            gains = {change.id for change in changes if _arrives_with_programs(change)}
            level = Level.MAJOR if gains else highest(change.level for change in changes)
            if not any(r.id in gains or r.level.rank >= level.rank for r in earlier.held_by(entry)):
                yield listed, level

    def _moves(self, now: datetime) -> Iterator[tuple[Move, str]]:
        for identifier in sorted(self.chosen - self.changes.keys()):
            atom, was = self.catalogue.outlines.get(identifier), self.final.living(identifier)
            if atom and was and was.path != atom.path:
                release = self.final.get(identifier, was.version)
                yield self.final.next_move(release, atom.path, now), was.path

    def _is_held_back(self, identifier: str) -> bool:
        atom = self.catalogue.outlines.get(identifier)
        if atom and atom.status == Status.DRAFT:
            return False
        was_released = self.state.history.living(identifier) is not None
        return was_released and (atom is None or identifier in self.state.unreleased)
