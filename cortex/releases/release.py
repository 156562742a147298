"""The records of the catalogue, and how they are stored.

Each release is a file of its own. A version in the header would make any two edits conflict, or let
two branches merge under one number. One lock file would make unrelated atoms conflict. A number
worked out from git's history would differ after a squash, a rebase or a shallow clone. The source
is held as JSON text because git would take a Markdown copy for a rename, and merge edits into it.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import StrEnum
from typing import Any

from cortex.catalogue.linked_files import linked_mark
from cortex.documents.records import read_record, write_record
from cortex.jsonable import jsonable
from cortex.layout import portable
from cortex.model.hashing import SideFile
from cortex.model.terms import is_id
from cortex.problems import Unreadable
from cortex.releases.ledger import MOVES, RELEASES, YANKS, Summary, release_path, yank_path
from cortex.releases.levels import Level, Reason, order
from cortex.storage.tree import Mode

_Reader = Callable[[bytes], dict[str, Any]]
_MALFORMED = (KeyError, TypeError, ValueError, AttributeError)


class Action(StrEnum):
    CREATE = "CREATE"
    UPDATE = "UPDATE"
    DELETE = "DELETE"


@dataclass(frozen=True, slots=True)
class Pin:
    version: str
    hash: str | None


@dataclass(frozen=True, slots=True)
class AuthorNote:
    """What one change file says."""

    level: Level | None
    message: str


@dataclass(frozen=True, slots=True)
class Request:
    """What an author asked for, beyond what the classifier found."""

    level: Level | None = None
    version: str | None = None
    notes: tuple[AuthorNote, ...] = ()


@dataclass(frozen=True, slots=True)
class ReleasedFile:
    path: str
    sha256: str
    mode: Mode
    blob: str | None
    """Its git blob, which is where its content is kept. None if released outside a repository."""
    powers: tuple[str, ...] | None = field(default=None, compare=False)
    """A script's, so that a clone without the blob works out the same next version."""
    code: str | None = field(default=None, compare=False)

    @property
    def side_file(self) -> SideFile:
        return SideFile(self.path, self.sha256, self.mode, self.powers, self.code)

    def to_json(self) -> dict[str, object]:
        known = {"path": self.path, "sha256": self.sha256, "mode": self.mode, "blob": self.blob}
        more = {"powers": self.powers, "code": self.code}
        return {**known, **{key: value for key, value in more.items() if value is not None}}


@dataclass(frozen=True, slots=True)
class Release:
    """One version of one atom. `schemas/release.schema.json` describes each key."""

    id: str
    version: str
    hash: str | None
    time: datetime = field(compare=False)
    action: Action
    path: str
    dialect: str
    type: str
    name: str
    level: Level
    reasons: tuple[Reason, ...]
    changed_fields: tuple[str, ...]
    previous: Pin | None
    merges: tuple[Pin, ...]
    uses: Mapping[str, Pin]
    requested: Request
    valid_yaml: bool
    files: tuple[ReleasedFile, ...]
    source: str | None = field(compare=False)
    linked: tuple[ReleasedFile, ...] = ()
    blob: str | None = field(default=None, compare=False)
    screened: int | None = field(default=None, compare=False)
    """The version of the search for secrets and hidden text, if that found none in its files."""
    has_linked: bool = field(default=True, compare=False, repr=False)
    """False for a record that does not say what its linked files were."""

    @property
    def record_path(self) -> str:
        return release_path(self.id, self.version)

    @property
    def pin(self) -> Pin:
        return Pin(self.version, self.hash)

    @property
    def follows(self) -> tuple[Pin, ...]:
        return (self.previous, *self.merges) if self.previous else ()

    @property
    def is_tombstone(self) -> bool:
        return self.action is Action.DELETE

    def to_bytes(self) -> bytes:
        record = jsonable(self)
        if not self.has_linked:
            del record["linked"]
        if self.screened is None:
            del record["blob"], record["screened"]
        # With the source last, a reader can pass over it.
        record["source"] = record.pop("source")
        return write_record(record)

    @classmethod
    def from_bytes(cls, data: bytes, read: _Reader = read_record) -> "Release":
        import msgspec

        record = read(data)
        try:
            renamed = {"changed_fields": record["changedFields"], "valid_yaml": record["validYaml"]}
            renamed["time"] = datetime.fromisoformat(record["time"]).astimezone(UTC)
            release = msgspec.convert(record | renamed | {"has_linked": "linked" in record}, cls)
            for pin in (release.pin, *release.follows, *release.uses.values()):
                order(pin.version)  # It raises for one that is no version.
        except _MALFORMED as fault:
            raise _malformed(fault) from None
        return release


@dataclass(frozen=True, slots=True)
class Move:
    """A release's new place. Rival moves get the same file name, so git shows the conflict."""

    id: str
    version: str
    number: int
    time: datetime = field(compare=False)
    path: str

    @property
    def record_path(self) -> str:
        return f"{MOVES}/{portable(self.id)}/{self.version}_{self.number}.json"

    def to_bytes(self) -> bytes:
        return write_record(jsonable(self))

    @classmethod
    def from_bytes(cls, data: bytes) -> "Move":
        record = read_record(data)
        try:
            time = datetime.fromisoformat(record["time"])
            return cls(record["id"], record["version"], int(record["number"]), time, record["path"])
        except _MALFORMED as fault:
            raise _malformed(fault) from None


@dataclass(frozen=True, slots=True)
class Yank:
    """A release's withdrawal. The release stays, so whoever pinned it can still restore it."""

    id: str
    version: str
    hash: str
    time: datetime = field(compare=False)
    reason: str
    """Empty if its author gave none."""

    @property
    def record_path(self) -> str:
        return yank_path(self.id, self.version)

    def to_bytes(self) -> bytes:
        return write_record(jsonable(self))

    @classmethod
    def from_bytes(cls, data: bytes) -> "Yank":
        record = read_record(data)
        try:
            return cls(
                id=str(record["id"]),
                version=str(order(record["version"])),
                hash=str(record["hash"]),
                time=datetime.fromisoformat(record["time"]).astimezone(UTC),
                reason=str(record["reason"]),
            )
        except _MALFORMED as fault:
            raise _malformed(fault) from None


Record = Release | Move | Yank
_KINDS: Mapping[str, type[Record]] = {RELEASES: Release, MOVES: Move, YANKS: Yank}


def read_stored(path: str, data: bytes, read: _Reader = read_record) -> Record:
    """A record, which must be of the kind, id and version that its path says."""
    kind = _KINDS[path.rsplit("/", 2)[0]]
    record = Release.from_bytes(data, read) if kind is Release else kind.from_bytes(data)
    if record.record_path != path or not is_id(record.id):
        message = f"the record was written as {record.record_path}"
        raise Unreadable("record-altered", message, 1, "Move it back, or delete this copy.")
    return record


def summary_of(record: Record) -> Summary:
    if isinstance(record, Move):
        return Summary(MOVES, record.id, record.version, path=record.path, number=record.number)
    if isinstance(record, Yank):
        withdrawn = (record.id, record.version, record.hash)
        return Summary(YANKS, record.id, record.version, follows=(withdrawn,))
    return Summary(
        RELEASES,
        record.id,
        record.version,
        record.hash,
        tuple([(record.id, pin.version, pin.hash) for pin in record.follows]),
        tuple([(used, pin.version, pin.hash) for used, pin in record.uses.items()]),
        record.path,
        dialect=record.dialect,
        name=record.name,
        type=record.type,
        is_valid_yaml=record.valid_yaml,
        is_tombstone=record.is_tombstone,
        linked=linked_mark(f.side_file for f in record.linked) if record.has_linked else None,
    )


def _malformed(fault: Exception) -> Unreadable:
    message = f"the record is not in the form that Cortex writes ({fault})"
    return Unreadable("record-altered", message, 1, "Restore it from git.")
