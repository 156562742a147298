"""Where a mission stands after some of its events, which may come from several branches."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from cortex.missions.documents import Report, ReportKind, Subject, Terms
from cortex.missions.events import Action, Event
from cortex.missions.lifecycle import CLOSED, ENDS_AN_ATTEMPT, SEALED, Kind, Role, Status


class Sight(NamedTuple):
    """What an event's writer could see, as far as it matters once branches have merged."""

    terms: Mapping[str, Terms]
    reworks: int
    proofs: int
    amendments: int
    moves: Mapping[str, int]
    """How many each subject had made. Only the start of an amendment has it."""


@dataclass(slots=True)
class Standing:
    """Where one subject stands."""

    moves: list[Event] = field(default_factory=list)
    reports: list[tuple[Event, Report]] = field(default_factory=list)
    checks: list[Event] = field(default_factory=list)
    waiver: Event | None = None
    attempts: list[str] = field(default_factory=list)
    """The learning loop's id for each time that a task was started."""
    in_attempt: bool = False
    reworks: int = 0
    filed_after: dict[str, int] = field(default_factory=dict)
    """For each report and check, the reworks that its writer had seen."""
    terms: Terms | None = None
    """Those under which it last moved."""
    proofs_seen: int = 0
    amendments_seen: int = 0
    set_aside: list[tuple[Event, str]] = field(default_factory=list)
    """The records that have no place in the merged history, and why, until they are settled."""
    counts: Counter[Action] = field(default_factory=Counter)

    @property
    def status(self) -> Status:
        return self.moves[-1].to if self.moves else Status.DRAFT

    @property
    def previous(self) -> Status:
        return self.moves[-1].from_ if self.moves else Status.DRAFT

    @property
    def proofs(self) -> int:
        return len(self.reports) + len(self.checks)

    @property
    def is_accomplished(self) -> bool:
        """Signed or completed, even if archived since."""
        last = self.previous if self.status is Status.ARCHIVED else self.status
        return last in (Status.SIGNED, Status.COMPLETED)

    def has_been(self, status: Status) -> bool:
        return any(move.to is status for move in self.moves)

    def next_number(self, action: Action) -> int:
        return self.counts[action] + 1

    def filing(self, kind: ReportKind, terms: Terms) -> tuple[Event, Report] | None:
        """The last of this attempt. A review of a task that has since been amended is void."""
        for event, report in reversed(self.reports):
            if self.filed_after[event.name] < self.reworks:
                break
            if report.kind is kind:
                counts = kind is ReportKind.TASK or event.hash == terms.hash
                return (event, report) if counts else None
        return None

    def report(self, kind: ReportKind, terms: Terms) -> Report | None:
        filing = self.filing(kind, terms)
        return filing[1] if filing else None

    def check(self, terms: Terms) -> Event | None:
        """The last run of this attempt, unless the task has since been amended."""
        for event in self.checks[-1:]:
            if self.filed_after[event.name] >= self.reworks and event.hash == terms.hash:
                return event
        return None


class Progress:
    def __init__(self, mission: str, subjects: Mapping[str, Subject]) -> None:
        self.mission = mission
        self.subjects = subjects
        """The documents as they are today."""
        self.events: list[Event] = []
        self.sequence = 0
        self.heads: set[str] = set()
        """The marks of the records that no other follows."""
        self.terms: Mapping[str, Terms] = {}
        """The last that an event recorded."""
        self.approved: Mapping[str, Terms] = {}
        """Those that the PM last validated."""
        self.standings: dict[str, Standing] = defaultdict(Standing)
        self._amendments = 0
        self._moves_before_amendment: Mapping[str, int] = {}
        self._recorded: list[Mapping[str, Terms]] = []
        """The approved terms, and all that have been recorded since."""

    def __getitem__(self, subject: str) -> Standing:
        return self.standings[subject]

    @property
    def is_sealed(self) -> bool:
        return self[self.mission].status in SEALED

    def document(self, terms: Mapping[str, Terms], name: str) -> Subject | None:
        """None if it has been amended since these terms."""
        subject = self.subjects.get(name)
        return subject if subject and subject.paper.hash == terms[name].hash else None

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
        for name in list(self.standings):
            if (cause := self.mismatch(terms, name)) and not self.came_by_merge(terms, name):
                yield name, cause

    def mismatch(self, terms: Mapping[str, Terms], name: str) -> str | None:
        """Why what a subject has done rules out these terms, if it does."""
        standing, new = self[name], terms.get(name)
        if (old := standing.terms) is None:
            return None
        if new and new.kind is not old.kind:
            return f'"{name}" has moved as a {old.kind}, and cannot change kind'
        if standing.status in CLOSED and new and new.hash != old.hash:
            return f'"{name}" is {standing.status}, and no amendment can change it'
        if (not new or new.parent != old.parent) and standing.has_been(Status.IN_PROGRESS):
            return f'"{name}" has been started, so it cannot be dropped or moved'
        return None

    def came_by_merge(self, terms: Mapping[str, Terms], name: str) -> bool:
        """Whether a mismatch is between two branches, each of which was in order."""
        standing = self[name]
        is_unseen = len(standing.moves) > self._moves_before_amendment.get(name, 0)
        is_crossed = is_unseen and standing.amendments_seen < self._amendments
        return is_crossed or any(each.get(name) == terms.get(name) for each in self._recorded)

    def sight(self, event: Event) -> Sight:
        """For an event whose writer had seen just what this has."""
        standing = self[event.subject]
        moves = {n: len(each.moves) for n, each in self.standings.items()} if event.amends else {}
        terms = event.terms or self.terms
        return Sight(terms, standing.reworks, standing.proofs, self._amendments, moves)

    def apply(self, event: Event, report: Report | None = None, sight: Sight | None = None) -> None:
        """Take in an event that the guards have let through, here or on its own branch."""
        sight, standing = sight or self.sight(event), self[event.subject]
        if event.action is Action.MOVE and event.from_ is not standing.status:
            return self.put_aside(event, f"by then it was {standing.status}")
        if event.action is Action.RECONCILE and event.amends and self.is_sealed:
            self._move(replace(event, from_=standing.status), sight)
        if event.terms and not self.is_sealed:
            self.terms = event.terms
            self._recorded.append(event.terms)
        for task in event.waived:
            self[task].waiver = event
        if report is not None:
            standing.reports.append((event, report))
        if event.action is Action.CHECK:
            standing.checks.append(event)
        if event.action in (Action.REPORT, Action.CHECK):
            standing.filed_after[event.name] = sight.reworks
        if event.action is Action.MOVE:
            self._move(event, sight)
        if event.action is Action.RECONCILE:
            self._reconcile(event, sight)
        return self._count(event)

    def put_aside(self, event: Event, cause: str) -> None:
        """The record keeps its number, and has no effect."""
        standing = self[event.subject]
        standing.set_aside.append((event, cause))
        if event.action is Action.MOVE and event.to in ENDS_AN_ATTEMPT:
            # Its feedback stands, and an attempt takes only one.
            standing.in_attempt = False
        self._count(event)

    def _count(self, event: Event) -> None:
        self.events.append(event)
        self.sequence = max(self.sequence, event.sequence)
        self.heads.difference_update([*self.heads] if event.follows is None else event.follows)
        self.heads.add(event.mark)
        self[event.subject].counts[event.action] += 1

    def _move(self, event: Event, sight: Sight) -> None:
        standing = self[event.subject]
        standing.moves.append(event)
        standing.terms = sight.terms[event.subject]
        standing.proofs_seen, standing.amendments_seen = sight.proofs, sight.amendments
        if standing.terms.kind is Kind.CONTRACT and event.to is Status.VALIDATED:
            self.terms = self.approved = sight.terms
            self._recorded = [sight.terms]
        if event.to is Status.AMENDED:
            self._amendments += 1
            self._moves_before_amendment = sight.moves
        if event.attempt:
            standing.attempts.append(event.attempt)
            standing.in_attempt = True
        if event.to in ENDS_AN_ATTEMPT:
            standing.in_attempt = False
        standing.reworks += event.to is Status.REWORK

    def _reconcile(self, event: Event, sight: Sight) -> None:
        for each in event.settles:
            if (standing := self[each.subject]).counts.total() == each.records:
                standing.set_aside.clear()
                standing.terms = standing.terms and sight.terms.get(each.subject)
                standing.proofs_seen = standing.proofs
        for name in event.reopened:
            to = Status.REWORK if sight.terms[name].kind is Kind.TASK else Status.IN_PROGRESS
            self._move(replace(event, subject=name, from_=self[name].status, to=to), sight)


def starts_attempt(kind: Kind, status: Status, to: Status) -> bool:
    return kind is Kind.TASK and to is Status.IN_PROGRESS and status is not Status.PAUSED_ASK


def children(terms: Mapping[str, Terms], subject: str) -> list[str]:
    return sorted(name for name, each in terms.items() if each.parent == subject)


def below(terms: Mapping[str, Terms], subject: str) -> list[str]:
    """Its children, and theirs."""
    parents = {subject, *children(terms, subject)}
    return sorted(name for name, each in terms.items() if each.parent in parents)


def _hash(terms: Mapping[str, Terms], name: str) -> str | None:
    return terms[name].hash if name in terms else None
