"""The record of one move, report, check, waiver or reconciliation."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from functools import cached_property
from typing import Any

from cortex.documents.records import canonical_json, digest, read_record, write_record
from cortex.documents.schemas import check_schema
from cortex.jsonable import jsonable, timestamp
from cortex.learning.records import RESTORE
from cortex.missions.documents import Terms
from cortex.missions.lifecycle import Place, Status
from cortex.problems import Finding, Unreadable
from cortex.storage.tree import Tree

# Reading a record checks its checksum and takes it out, but the schema asks for one.
_ANY_HASH = "sha256:" + "0" * 64


class Action(StrEnum):
    MOVE = "move"
    REPORT = "report"
    WAIVER = "waiver"
    CHECK = "check"
    RECONCILE = "reconcile"


@dataclass(frozen=True, slots=True)
class BoundFile:
    path: str
    hash: str | None
    """None if it was not there."""


@dataclass(frozen=True, slots=True)
class BoundProfile:
    id: str
    version: str | None
    hash: str
    unreleased: bool
    """Its content was not that of the release."""

    def __str__(self) -> str:
        name = f"{self.id}@{self.version}" if self.version else self.id
        return f"{name} (unreleased)" if self.unreleased else name


@dataclass(frozen=True, slots=True)
class Binding:
    """The state of the work when a record was written."""

    commit: str | None
    files: tuple[BoundFile, ...]
    profile: BoundProfile | None = None

    @classmethod
    def from_json(cls, item: Mapping[str, Any]) -> "Binding":
        files = tuple(BoundFile(each["path"], each["hash"]) for each in item["files"])
        if (profile := item["profile"]) is not None:
            profile = BoundProfile(*(profile[k] for k in ("id", "version", "hash", "unreleased")))
        return cls(item["commit"], files, profile)


@dataclass(frozen=True, slots=True)
class CheckResult:
    criterion: str
    command: str
    exit_status: int | None
    """None if it ran out of time."""
    output: str
    """The end of it."""

    @property
    def passed(self) -> bool:
        return self.exit_status == 0

    @property
    def ending(self) -> str:
        return "ran out of time" if self.exit_status is None else f"exited with {self.exit_status}"


@dataclass(frozen=True, slots=True)
class Settlement:
    subject: str
    records: int
    """How many the subject had, so that one which a later merge brings is not settled unseen."""


@dataclass(frozen=True)
class Event:
    action: Action
    mission: str
    subject: str
    number: int
    sequence: int = field(repr=False)
    """Orders a mission's events by what their writers had seen, whatever their clocks said."""
    from_: Status
    to: Status
    actor: str
    time: datetime
    reason: str
    hash: str
    report: str | None = None
    attempt: str | None = None
    waived: tuple[str, ...] = ()
    context: Mapping[str, str] = field(default_factory=dict)
    terms: Mapping[str, Terms] | None = field(default=None, repr=False)
    follows: tuple[str, ...] | None = field(default=None, repr=False)
    """The marks of the last records that its writer could see. None in the first release's."""
    binding: Binding | None = None
    results: tuple[CheckResult, ...] = ()
    settles: tuple[Settlement, ...] = ()
    reopened: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return self._name(self.number)

    @property
    def name_before(self) -> str:
        return self._name(self.number - 1)

    @property
    def amends(self) -> bool:
        """A move does, and so does a reconciliation that takes up an edit for the PM to see."""
        return self.to is Status.AMENDED and self.from_ is not Status.AMENDED

    @cached_property
    def mark(self) -> str:
        """Tells it from the record that another branch wrote under the same name."""
        said = [self.sequence, self.to, self.actor, timestamp(self.time), self.reason, self.report]
        said += [self.hash, self.follows, [each.exit_status for each in self.results]]
        return f"{self.name}@{digest(canonical_json(said))[-10:]}"

    def path(self, place: Place) -> str:
        return f"{place.events}/{self.name}.json"

    def to_bytes(self) -> bytes:
        content = jsonable(self) | {"sequence": self.sequence, "terms": jsonable(self.terms)}
        content = {key: value for key, value in content.items() if value or key == "reason"}
        return write_record(content | ({} if self.follows is None else {"follows": self.follows}))

    @classmethod
    def from_bytes(cls, data: bytes) -> "Event":
        record = read_record(data)
        for fault in check_schema("mission-event", record | {"checksum": _ANY_HASH}, ""):
            raise Unreadable("record-altered", f"not an event: {fault.message}", 1, RESTORE)
        try:
            time = datetime.fromisoformat(record["time"])
        except ValueError:
            raise Unreadable("record-altered", "its time does not exist", 1, RESTORE) from None
        terms = {name: Terms.from_json(each) for name, each in record.get("terms", {}).items()}
        plain = ("mission", "subject", "number", "sequence", "actor", "reason", "hash")
        return cls(
            **{key: record[key] for key in plain},
            action=Action(record["action"]),
            from_=Status(record["from"]),
            to=Status(record["to"]),
            time=time,
            report=record.get("report"),
            attempt=record.get("attempt"),
            waived=tuple(record.get("waived", ())),
            context=record.get("context", {}),
            terms=terms or None,
            follows=tuple(record["follows"]) if "follows" in record else None,
            binding=Binding.from_json(record["binding"]) if "binding" in record else None,
            results=tuple(
                CheckResult(each["criterion"], each["command"], each["exitStatus"], each["output"])
                for each in record.get("results", ())
            ),
            settles=tuple(
                Settlement(e["subject"], e["records"]) for e in record.get("settles", ())
            ),
            reopened=tuple(record.get("reopened", ())),
        )

    def _name(self, number: int) -> str:
        return f"{self.subject}/{'' if self.action is Action.MOVE else f'{self.action}-'}{number}"


def read_events(tree: Tree, place: Place) -> tuple[list[Event], list[Finding]]:
    """A mission's events in the order of their replay, and a finding for each unreadable one."""
    events, faults = [], []
    for path in (path for path in tree.under(place.events) if path.endswith(".json")):
        try:
            event = Event.from_bytes(tree.read(path))
            if event.mission != place.mission or event.path(place) != path:
                message = f"this was written as {event.path(Place(place.project, event.mission))}"
                raise Unreadable("record-altered", message, 1, "Move it back, or delete this copy.")
            events.append(event)
        except Unreadable as fault:
            faults.append(fault.finding(path))
    return sorted(events, key=lambda e: (e.sequence, e.time, e.subject, e.action)), faults
