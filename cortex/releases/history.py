"""All the releases of one tree."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import datetime
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, cast

from cortex.cache.facts import Facts, FileCache, Reader, as_is
from cortex.cache.lazy import LazyMapping, RecentMapping, is_full, recent
from cortex.catalogue.file_facts import SCREEN_VERSION
from cortex.catalogue.identity import Known, Past
from cortex.catalogue.linking import link, read_atom
from cortex.documents.document import Document, parse_redacted
from cortex.documents.records import skim_record
from cortex.documents.spelling import listed
from cortex.hosts.registry import DIALECTS
from cortex.model.atom import Atom
from cortex.model.hashing import SideFile, has_digest
from cortex.model.source import SourceFile
from cortex.problems import Finding, Refusal, Unreadable, findings_from, plain
from cortex.releases.ledger import (
    Standing,
    Summary,
    draw_ledger,
    missing_record,
    record_files,
    release_path,
    yank_path,
)
from cortex.releases.levels import Reason, parse_version
from cortex.secrets import REDACTED, find_secrets
from cortex.storage.tree import Tree, pointed_digest

# `validate` seldom reads a record, so their classes are imported when one is.
if TYPE_CHECKING:
    from cortex.releases.release import Move, Record, Release, ReleasedFile, Yank

ReadBlobs = Callable[[Iterable[str]], Mapping[str, bytes]]
_Files = tuple[bool, dict[str, tuple[str, str | None]]]
"""Whether a release found its files clean; and each one's blob, with a side file's digest."""


class History:
    def __init__(
        self,
        records: RecentMapping[Record],
        summaries: Mapping[str, Summary],
        faults: Iterable[Finding] = (),
        read_blobs: ReadBlobs = lambda _: {},
        ledger: Mapping[str, Any] | None = None,
        cache: FileCache | None = None,
    ) -> None:
        """`faults` name the records that could not be read. Summaries spare reading the rest."""
        self.records = records
        """By path. To get one may be to read its file, which `standings` never does."""
        self.faults = tuple(faults)
        self._read_blobs = read_blobs
        self._atoms: dict[bool, dict[str, Atom]] = {True: {}, False: {}}
        self._document = recent(self._read_document)
        self._summaries = summaries
        self._cache = cache
        self._ledger = ledger or draw_ledger(summaries, {fault.path for fault in self.faults})

    @classmethod
    def of(cls, records: Iterable[Record], read_blobs: ReadBlobs = lambda _: {}) -> History:
        from cortex.releases.release import summary_of

        held = {record.record_path: record for record in records}
        summaries = {path: summary_of(record) for path, record in held.items()}
        return cls(RecentMapping(held, lambda _: held), summaries, (), read_blobs)

    @cached_property
    def standings(self) -> Mapping[str, Standing]:
        return {row[0]: Standing._make(row) for row in self._ledger["standings"]}

    @cached_property
    def releases(self) -> RecentMapping[list[Release]]:
        """By id, from the lowest version to the highest."""
        return RecentMapping(self.standings, self._releases)

    @property
    def past(self) -> Past:
        return Past(self._ledger["mark"], lambda: self.known, self._released_digest, self._screened)

    def without(self, paths: Collection[str]) -> History:
        if not paths:
            return self
        kept = {path: each for path, each in self._summaries.items() if path not in paths}
        return History(RecentMapping(kept, self.records.some), kept, self.faults, self._read_blobs)

    def summary(self, path: str) -> Summary:
        return self._summaries[path]

    def latest(self, identifier: str) -> Release | None:
        """The highest release, which may be a tombstone."""
        standing = self.standings.get(identifier)
        return self.find(identifier, standing.version) if standing else None

    def current(self, identifier: str) -> Release | None:
        """The highest release, unless the atom has been removed."""
        return self.latest(identifier) if self.living(identifier) else None

    def living(self, identifier: str) -> Standing | None:
        """Where an id stands, unless it has no release or has been removed."""
        standing = self.standings.get(identifier)
        return None if standing is None or standing.is_tombstone else standing

    def find(self, identifier: str, version: str) -> Release | None:
        return cast("Release | None", self.records.get(release_path(identifier, version)))

    def get(self, identifier: str, version: str) -> Release:
        if release := self.find(identifier, version) or self.find(
            identifier, parse_version(version) or ""
        ):
            return release
        standing = self.standings.get(identifier)
        versions = standing.versions[::-1] if standing else []
        hint = f"Its releases are {listed(versions, 10)}." if versions else "It has no release."
        raise Refusal("unknown-version", 404, f'"{identifier}" has no version {version}', hint)

    def yanked(self, identifier: str, version: str) -> Yank | None:
        """The record that withdraws this release, if there is one."""
        return cast("Yank | None", self.records.get(yank_path(identifier, version)))

    def heads(self, identifier: str) -> list[Release]:
        """The releases that no other follows. There is more than one after a fork."""
        standing = self.standings.get(identifier)
        return [self.get(identifier, version) for version in (standing.heads if standing else ())]

    def next_move(self, release: Release, path: str, now: datetime) -> Move:
        from cortex.releases.release import Move

        number, _ = self._ledger["moves"].get((release.id, release.version), (0, ""))
        return Move(release.id, release.version, number + 1, now, path)

    def place(self, release: Release) -> str:
        """Where the release's file was last seen."""
        _, path = self._ledger["moves"].get((release.id, release.version), (0, release.path))
        return str(path)

    @cached_property
    def known(self) -> list[Known]:
        return [Known._make(s[:5]) for s in self.standings.values() if not s.is_tombstone]

    def atom(self, release: Release, redacted: bool = True) -> Atom:
        """The atom as it was released, linked to the releases that it used.

        Only what is written for a host may be without redaction.
        """
        if is_full(self._atoms[redacted]):
            self._atoms[redacted] = {}
        waiting, opened, atoms = [release], set(), self._atoms[redacted]
        while waiting:
            current = waiting[-1]
            used = {i: r for i, pin in current.uses.items() if (r := self.find(i, pin.version))}
            if current.record_path not in atoms and current.record_path not in opened:
                opened.add(current.record_path)
                waiting += [each for each in used.values() if each.record_path not in opened]
                continue
            if waiting.pop().record_path not in atoms:
                targets = {i: atoms.get(each.record_path) for i, each in used.items()}
                atoms[current.record_path] = link(self._unlinked(current, redacted), targets.get)
        return atoms[release.record_path]

    def reasons(self, release: Release) -> tuple[Reason, ...]:
        """A reason may quote a credential cut short, so it is not worded if a side held one."""
        earlier = (self.find(release.id, pin.version) for pin in release.follows)
        sides = (each for each in (release, *earlier) if each and release.follows)
        if any(find_secrets(each.source or "", each.path) for each in sides):
            return tuple(replace(reason, message=REDACTED) for reason in release.reasons)
        return release.reasons

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        """Altered and missing records, and forks."""
        return (*self.faults, *findings_from(self._ledger["findings"]))

    def findings_against(self, base: Collection[str] | None) -> list[Finding]:
        """`base` has the paths of the base commit's records. None if there is no repository."""
        gone = set(base or ()).difference(self.records, (each.path for each in self.findings))
        return [
            *self.findings,
            *(missing_record(path, "it was committed") for path in sorted(gone)),
        ]

    def side_paths(self) -> list[str]:
        """Where the side files of the latest releases were."""
        return [path for _, files in self._files for path, (_, digest) in files.items() if digest]

    def _screened(self) -> dict[str, tuple[str, str | None]]:
        clean = (files for is_screened, files in self._files if is_screened)
        return {path: about for files in clean for path, about in files.items() if about[0]}

    @property
    def _files(self) -> Iterator[_Files]:
        latest = (release_path(each.id, each.version) for each in self.standings.values())
        details = (self._cache.detail(_RECORDS, path) for path in latest) if self._cache else ()
        return filter(None, details)

    def _released_digest(self, path: str, blob: str | None) -> str | None:
        holders = (each.id for each in self.known if path.startswith(_folder(each)))
        files = (file for i in holders if (release := self.current(i)) for file in release.files)
        # The second test passes over a release that took the pointer itself for the content.
        found = (f.sha256 for f in files if blob and f.blob == blob and not self._is_pointer(f))
        return next(found, None)

    def _is_pointer(self, file: ReleasedFile) -> bool:
        data = self._read_blobs([file.blob or ""]).get(file.blob or "", b"")
        return bool(pointed_digest(data)) and has_digest(data, file.sha256)

    def _releases(self, identifiers: list[str]) -> dict[str, list[Release]]:
        versions = {identifier: self.standings[identifier].versions for identifier in identifiers}
        read = self.records.some([release_path(i, v) for i, each in versions.items() for v in each])
        found = {i: [read[release_path(i, v)] for v in each] for i, each in versions.items()}
        return cast("dict[str, list[Release]]", found)

    def _unlinked(self, release: Release, redacted: bool) -> Atom:
        try:
            if release.dialect not in DIALECTS:
                message = f'this Cortex does not know the dialect "{release.dialect}"'
                raise Unreadable("format-too-new", message, 1, "Upgrade Cortex.")
            dialect = DIALECTS[release.dialect]
            document = self._content(release, redacted)
            files = tuple(file.side_file for file in release.files)
            read = partial(self._read_side_file, (*release.files, *release.linked))
            linked = tuple(f.side_file for f in release.linked) if release.has_linked else None
            place = release.path, document, dialect.folder(release.path)
            source = SourceFile(*place, files, None, read, find_linked=lambda: linked)
            if source.hash != release.hash:
                message = "the record's source does not have the record's hash"
                raise Unreadable("record-altered", message, 1, "Restore it from git.")
            return read_atom(release.id, dialect, source, release.uses)
        except Unreadable as fault:
            raise fault.refusal(release.record_path) from None

    def _content(self, release: Release, redacted: bool) -> Document | Callable[[], Document]:
        """Only one that has just come from `records` is known to be there to be read again.

        Another, such as a pin's, may have the same path and not the same text.
        """
        if self.records.made.get(release.record_path) is release:
            return partial(self._document, release.record_path, redacted)
        return _parsed(release, redacted)

    def _read_document(self, record_path: str, redacted: bool) -> Document:
        return _parsed(cast("Release", self.records[record_path]), redacted)

    def _read_side_file(self, files: Iterable[ReleasedFile], file: SideFile) -> bytes | None:
        blobs = [each.blob for each in files if each.side_file == file and each.blob]
        return next(iter(self._read_blobs(blobs).values()), None)


def load_history(
    tree: Tree,
    read_blobs: ReadBlobs,
    like: History | None = None,
    only: Collection[str] | None = None,
) -> History:
    """`like` is a history that has many of the same records. `only` are the ids that matter."""
    files = record_files(tree, only)
    paths = list(files)
    key, lender = "\0".join(files.values()), like._cache if like else None
    cache = FileCache(tree, "history", key, [_RECORDS], lender, is_kept=only is None)

    def read_ledger() -> dict[str, Any]:
        found = cache.summaries(_RECORDS, {path: (files[path], None) for path in paths})
        faults = [fault for each in found.values() if isinstance(each, list) for fault in each]
        sound = {path: each for path, each in found.items() if isinstance(each, Summary)}
        return {"faults": plain(faults), **draw_ledger(sound, {fault.path for fault in faults})}

    def read(wanted: list[str]) -> dict[str, Record]:
        from cortex.releases.release import read_stored

        contents = cache.contents(_RECORDS, wanted)
        records = {}
        for path, data in zip(wanted, contents, strict=True):
            try:
                records[path] = read_stored(path, data)
            except Unreadable as fault:
                raise fault.refusal(path) from None
        return records

    ledger = cache.derived(read_ledger)
    cache.save()
    faults, sound = findings_from(ledger["faults"]), dict.fromkeys(paths)
    for fault in faults:
        del sound[fault.path]
    summaries = LazyMapping(sound, lambda wanted: {p: cache.summary(_RECORDS, p) for p in wanted})
    return History(RecentMapping(sound, read), summaries, faults, read_blobs, ledger, cache)


def _parsed(release: Release, redacted: bool) -> Document:
    document = parse_redacted(release.source or "", release.path, DIALECTS[release.dialect].syntax)
    return document if redacted else document.as_written


def _folder(atom: Known) -> str:
    folder = DIALECTS[atom.dialect].folder(atom.path) if atom.dialect in DIALECTS else None
    return atom.path if folder is None else f"{folder}/".lstrip("/")


def _read_record(path: str, data: bytes | Unreadable, _: None) -> Facts:
    """A summary, or else a list of faults."""
    from cortex.releases.release import Release, read_stored, summary_of

    try:
        if isinstance(data, Unreadable):
            raise data
        record = read_stored(path, data, skim_record)
        return Facts(summary_of(record), _files_of(record) if isinstance(record, Release) else None)
    except Unreadable as fault:
        return Facts(plain([fault.finding(path)]))


def _files_of(release: Release) -> _Files | None:
    if release.dialect not in DIALECTS:
        return None
    folder = DIALECTS[release.dialect].folder(release.path)
    start = f"{folder}/" if folder else ""
    found: dict[str, tuple[str, str | None]]
    found = {start + file.path: (file.blob or "", file.sha256) for file in release.files}
    return release.screened == SCREEN_VERSION, found | {release.path: (release.blob or "", None)}


def _as_summary(kept: Any) -> Any:
    return findings_from(kept) if isinstance(kept, list) else Summary._make(kept)


_RECORDS = Reader("record", _read_record, _as_summary, as_is)
