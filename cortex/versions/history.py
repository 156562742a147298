"""All the releases of one tree."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from datetime import datetime
from functools import cached_property, partial

from cortex.catalogue.atom import Atom
from cortex.catalogue.dialects import DIALECTS
from cortex.catalogue.hashing import SideFile
from cortex.catalogue.identity import Known
from cortex.catalogue.linking import link
from cortex.catalogue.loading import read_atom
from cortex.catalogue.source import Source
from cortex.catalogue.terms import is_id
from cortex.documents.document import parse_document
from cortex.documents.spelling import listed
from cortex.problems import Finding, Refusal, Unreadable, error
from cortex.storage.tree import Tree
from cortex.versions.levels import order, parse_version
from cortex.versions.release import (
    RECORD_FOLDERS,
    RELEASES,
    YANKS,
    Move,
    Record,
    Release,
    Yank,
    record_kind,
    record_owner,
    references,
)

ReadBlobs = Callable[[Iterable[str]], Mapping[str, bytes]]


class History:
    def __init__(
        self,
        records: Iterable[Record],
        faults: Iterable[Finding] = (),
        read_blobs: ReadBlobs = lambda _: {},
    ) -> None:
        """`faults` name the records that could not be read."""
        self.records = {record.record_path: record for record in records}
        self.faults = tuple(faults)
        self._read_blobs = read_blobs
        self._atoms: dict[str, Atom] = {}
        releases: dict[str, list[Release]] = defaultdict(list)
        self._moves: dict[tuple[str, str], list[Move]] = defaultdict(list)
        for record in self.records.values():
            if isinstance(record, Move):
                self._moves[record.id, record.version].append(record)
            elif isinstance(record, Release):
                releases[record.id].append(record)
        self.releases = {
            i: sorted(r, key=lambda each: order(each.version)) for i, r in releases.items()
        }
        """By id, from the lowest version to the highest."""

    def without(self, paths: Collection[str]) -> "History":
        if not paths:
            return self
        kept = (record for path, record in self.records.items() if path not in paths)
        return History(kept, self.faults, self._read_blobs)

    def latest(self, identifier: str) -> Release | None:
        """The highest release, which may be a tombstone."""
        return self.releases[identifier][-1] if identifier in self.releases else None

    def current(self, identifier: str) -> Release | None:
        """The highest release, unless the atom has been removed."""
        latest = self.latest(identifier)
        return None if latest is None or latest.is_tombstone else latest

    def find(self, identifier: str, version: str) -> Release | None:
        record = self.records.get(f"{RELEASES}/{identifier}/{version}.json")
        return record if isinstance(record, Release) else None

    def get(self, identifier: str, version: str) -> Release:
        if release := self.find(identifier, parse_version(version) or version):
            return release
        versions = [release.version for release in reversed(self.releases.get(identifier, ()))]
        hint = f"Its releases are {listed(versions, 10)}." if versions else "It has no release."
        raise Refusal("unknown-version", 404, f'"{identifier}" has no version {version}', hint)

    def yanked(self, identifier: str, version: str) -> Yank | None:
        """The record that withdraws this release, if there is one."""
        record = self.records.get(f"{YANKS}/{identifier}/{version}.json")
        return record if isinstance(record, Yank) else None

    def heads(self, identifier: str) -> list[Release]:
        """The releases that no other follows. There is more than one after a fork."""
        releases = self.releases.get(identifier, [])
        followed = {pin.version for release in releases for pin in release.follows}
        return [release for release in releases if release.version not in followed]

    def last_move(self, release: Release) -> Move | None:
        moves = self._moves.get((release.id, release.version), ())
        return max(moves, key=lambda move: move.number, default=None)

    def next_move(self, release: Release, path: str, now: datetime) -> Move:
        last = self.last_move(release)
        return Move(release.id, release.version, last.number + 1 if last else 1, now, path)

    def place(self, release: Release) -> str:
        """Where the release's file was last seen."""
        return (self.last_move(release) or release).path

    @cached_property
    def known(self) -> list[Known]:
        releases = filter(None, map(self.current, self.releases))
        return [Known(r.id, self.place(r), r.dialect, r.name, r.hash) for r in releases]

    def atom(self, release: Release) -> Atom:
        """The atom as it was released, linked to the releases that it used."""
        waiting, opened = [release], set()
        while waiting:
            current = waiting[-1]
            used = {i: r for i, pin in current.uses.items() if (r := self.find(i, pin.version))}
            if current.record_path not in self._atoms and current.record_path not in opened:
                opened.add(current.record_path)
                waiting += [each for each in used.values() if each.record_path not in opened]
                continue
            if waiting.pop().record_path not in self._atoms:
                targets = {i: self._atoms.get(each.record_path) for i, each in used.items()}
                self._atoms[current.record_path] = link(self._unlinked(current), targets.get)
        return self._atoms[release.record_path]

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        """Altered and missing records, and forks."""
        findings = list(self.faults)
        unreadable = {finding.path for finding in self.faults}
        for identifier, releases in self.releases.items():
            broken = [f for release in releases for f in self._check_pins(release)]
            findings += [finding for finding in broken if finding.path not in unreadable]
            if len(heads := self.heads(identifier)) > 1 and not broken:
                versions = " and ".join(head.version for head in heads)
                message = f"{identifier} was released as {versions} on separate branches"
                hint = 'Run "cortex bump": it makes a release that follows them all.'
                findings.append(error("release-fork", message, heads[-1].record_path, 1, hint))
        yanks = (record for record in self.records.values() if isinstance(record, Yank))
        findings += [f for y in yanks for f in self._check_pins(y) if f.path not in unreadable]
        return tuple(findings)

    def _check_pins(self, record: Record) -> Iterator[Finding]:
        for identifier, pin in references(record):
            path, target = (
                f"{RELEASES}/{identifier}/{pin.version}.json",
                self.find(identifier, pin.version),
            )
            referrer = "its yank" if isinstance(record, Yank) else f"{record.id} {record.version}"
            if target is None:
                yield missing_record(path, f"{referrer} refers to it")
            elif target.hash != pin.hash:
                message = f"this is not the {identifier} {pin.version} that {referrer} refers to"
                hint = f"If a merge put it here, delete {record.record_path} and bump again."
                yield error("record-altered", message, path, 1, hint)

    def _unlinked(self, release: Release) -> Atom:
        try:
            if release.dialect not in DIALECTS:
                message = f'this Cortex does not know the dialect "{release.dialect}"'
                raise Unreadable("format-too-new", message, 1, "Upgrade Cortex.")
            dialect = DIALECTS[release.dialect]
            document = parse_document(release.source or "", dialect.syntax)
            files = tuple(file.side_file for file in release.files)
            read = partial(self._read_side_file, release)
            source = Source(release.path, document, dialect.folder(release.path), files, None, read)
            if source.hash != release.hash:
                message = "the record's source does not have the record's hash"
                raise Unreadable("record-altered", message, 1, "Restore it from git.")
            return read_atom(release.id, release.dialect, source, release.uses)
        except Unreadable as fault:
            raise fault.refusal(release.record_path) from None

    def _read_side_file(self, release: Release, file: SideFile) -> bytes | None:
        blobs = [each.blob for each in release.files if each.path == file.path and each.blob]
        return next(iter(self._read_blobs(blobs).values()), None)


def load_history(tree: Tree, read_blobs: ReadBlobs = lambda _: {}) -> History:
    paths = record_paths(tree)
    tree.prefetch(paths)
    records, faults = [], []
    for path in paths:
        try:
            record = record_kind(path).from_bytes(tree.read(path))
            if record.record_path != path or not is_id(record.id):
                message = f"the record was written as {record.record_path}"
                raise Unreadable("record-altered", message, 1, "Move it back, or delete this copy.")
            records.append(record)
        except Unreadable as fault:
            faults.append(fault.finding(path))
    return History(records, faults, read_blobs)


def record_paths(tree: Tree) -> list[str]:
    return [path for folder in RECORD_FOLDERS for path in tree.under(folder) if record_owner(path)]


def missing_record(path: str, evidence: str) -> Finding:
    hint = f"Restore it from the last commit that has it: git log -- {path}"
    return error("record-missing", f"this record is missing, though {evidence}", path, 1, hint)
