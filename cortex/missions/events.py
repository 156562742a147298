"""The record of one move, report or waiver, and where a mission stands after some of them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum

from cortex.documents.records import read_record, write_record
from cortex.documents.schemas import check_schema
from cortex.jsonable import jsonable
from cortex.learning.records import RESTORE
from cortex.missions.documents import Report, ReportKind, Terms
from cortex.missions.lifecycle import CLOSED, ENDS_AN_ATTEMPT, SEALED, Kind, Place, Role, Status
from cortex.problems import Finding, Unreadable
from cortex.storage.tree import Tree

# Reading a record checks its checksum and takes it out, but the schema asks for one.
_ANY_HASH = "sha256:" + "0" * 64


class Action(StrEnum):
    MOVE = "move"
    REPORT = "report"
    WAIVER = "waiver"


@dataclass(frozen=True, slots=True)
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

    def path(self, place: Place) -> str:
        name = self.number if self.action is Action.MOVE else f"{self.action}-{self.number}"
        return f"{place.events}/{self.subject}/{name}.json"

    def to_bytes(self) -> bytes:
        content = jsonable(self) | {"sequence": self.sequence, "terms": jsonable(self.terms)}
        return write_record({k: v for k, v in content.items() if v or k == "reason"})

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
        )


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


@dataclass(slots=True)
class Standing:
    """Where one subject stands."""

    moves: list[Event] = field(default_factory=list)
    reports: list[tuple[Event, Report]] = field(default_factory=list)
    waiver: Event | None = None
    attempts: list[str] = field(default_factory=list)
    """The learning loop's id for each time that a task was started."""
    in_attempt: bool = False
    counted_from: int = 0
    """The reports before this one are from before the last rework."""
    terms: Terms | None = None
    """Those under which it last moved."""

    @property
    def status(self) -> Status:
        return self.moves[-1].to if self.moves else Status.DRAFT

    @property
    def previous(self) -> Status:
        return self.moves[-1].from_ if self.moves else Status.DRAFT

    def has_been(self, status: Status) -> bool:
        return any(move.to is status for move in self.moves)

    def next_number(self, action: Action) -> int:
        counts = {Action.MOVE: len(self.moves), Action.REPORT: len(self.reports)}
        return counts.get(action, int(self.waiver is not None)) + 1

    def report(self, kind: ReportKind, terms: Terms) -> Report | None:
        """The last of this attempt. A review of a task that has since been amended is void."""
        for event, report in reversed(self.reports[self.counted_from :]):
            if report.kind is kind:
                return report if kind is ReportKind.TASK or event.hash == terms.hash else None
        return None


class Progress:
    def __init__(self, mission: str) -> None:
        self.mission = mission
        self.events: list[Event] = []
        self.terms: Mapping[str, Terms] = {}
        """The last that an event recorded."""
        self.approved: Mapping[str, Terms] = {}
        """Those that the PM last validated."""
        self._standings: dict[str, Standing] = defaultdict(Standing)

    def __getitem__(self, subject: str) -> Standing:
        return self._standings[subject]

    @property
    def is_sealed(self) -> bool:
        return self[self.mission].status in SEALED

    def actors(self, terms: Mapping[str, Terms], subject: str, role: Role) -> tuple[str, ...]:
        if role is Role.HUMAN_PM and self.approved:
            # Otherwise an amendment could name the very person who approves it.
            return self.approved[self.mission].cast.get(role, ())
        holders = {Role.ASSIGNEE: subject, Role.QA_AGENT: subject}
        holder = terms[subject].parent if role is Role.SIGNATORY else holders.get(role)
        found = terms.get(holder or self.mission)
        return found.cast.get(role, ()) if found else ()

    def is_as_approved(self, terms: Mapping[str, Terms], subject: str) -> bool:
        """Whether a subject, and the castings above it, are as the PM last validated them."""
        above = (self.mission, terms[subject].parent or self.mission)
        return self.approved.get(subject) == terms[subject] and all(
            name in terms and name in self.approved and self.approved[name].cast == terms[name].cast
            for name in above
        )

    def breaches(self, terms: Mapping[str, Terms]) -> Iterator[tuple[str, str]]:
        """Each subject that may not have these terms, with the reason."""
        if self.is_sealed:
            names = sorted(terms.keys() | self.terms.keys())
            changed = [name for name in names if terms.get(name) != self.terms.get(name)]
            # An edit of one document can move another's terms. Name the one that was edited.
            edited = [n for n in changed if _hash(terms, n) != _hash(self.terms, n)]
            for name in edited or changed:
                yield name, f'"{name}" has changed since the contract was validated'
            return
        for name, standing in self._standings.items():
            if (old := standing.terms) is None:
                continue
            new, is_closed = terms.get(name), standing.status in CLOSED
            if new and new.kind is not old.kind:
                yield name, f'"{name}" has moved as a {old.kind}, and cannot change kind'
            elif is_closed and new and new.hash != old.hash:
                yield name, f'"{name}" is {standing.status}, and no amendment can change it'
            elif standing.has_been(Status.IN_PROGRESS) and (not new or new.parent != old.parent):
                yield name, f'"{name}" has been started, so it cannot be dropped or moved'

    def apply(self, event: Event, report: Report | None = None) -> None:
        """Take in an event that the guards have let through."""
        self.events.append(event)
        self.terms = event.terms or self.terms
        standing = self[event.subject]
        for task in event.waived:
            self[task].waiver = event
        if report is not None:
            standing.reports.append((event, report))
        if event.action is not Action.MOVE:
            return
        standing.moves.append(event)
        standing.terms = self.terms[event.subject]
        if standing.terms.kind is Kind.CONTRACT and event.to is Status.VALIDATED:
            self.approved = self.terms
        if event.attempt:
            standing.attempts.append(event.attempt)
            standing.in_attempt = True
        if event.to in ENDS_AN_ATTEMPT:
            standing.in_attempt = False
        if event.to is Status.REWORK:
            standing.counted_from = len(standing.reports)


def starts_attempt(kind: Kind, status: Status, to: Status) -> bool:
    return kind is Kind.TASK and to is Status.IN_PROGRESS and status is not Status.PAUSED_ASK


def _hash(terms: Mapping[str, Terms], name: str) -> str | None:
    return terms[name].hash if name in terms else None
