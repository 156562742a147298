"""What is shown of missions: one subject in full, the board, and each actor's next work."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from cortex.missions.documents import ReportKind, Subject
from cortex.missions.events import Event
from cortex.missions.lifecycle import DETOURS, Kind, Role, Status, mover
from cortex.missions.mission import Mission
from cortex.missions.overview import Card, Outline, card, open_subjects, outline, outlines, parts
from cortex.problems import Finding
from cortex.storage.tree import Tree

_REPORT_BEFORE = {Status.DELIVERED: ReportKind.TASK, Status.VERDICT_READY: ReportKind.QA}


@dataclass(frozen=True, slots=True)
class MissionSummary(Card):
    tasks: int
    signed: int
    problems: tuple[Finding, ...]


@dataclass(frozen=True, slots=True)
class Option:
    """A legal move, whose it is, and what still stands in its way."""

    to: Status
    actors: tuple[str, ...]
    blocked_by: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class FiledReport:
    kind: ReportKind
    actor: str
    time: datetime
    verdict: str | None
    counts: bool
    """False once a rework, an amendment or a later report has set it aside."""
    path: str
    fields: Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class SubjectView(Card):
    hash: str
    fields: Mapping[str, Any]
    markdown: str
    children: tuple[Card, ...]
    moves: tuple[Option, ...]
    audit: tuple[Event, ...]
    """Its own moves, oldest first."""
    interventions: tuple[Event, ...]
    """The human PM's decisions on its contract."""
    reports: tuple[FiledReport, ...]
    waiver: Event | None
    attempts: tuple[str, ...]
    """The learning loop's task id for each start."""
    problems: tuple[Finding, ...]


@dataclass(frozen=True, slots=True)
class Job(Card):
    moves: tuple[Status, ...]
    """The moves that the actor can make now."""
    report: ReportKind | None
    """The report that the actor must file first."""


@dataclass(frozen=True, slots=True)
class Board:
    """Cards are in the order of their mission's plan."""

    missions: tuple[MissionSummary, ...]
    odms: tuple[Card, ...]
    tasks: tuple[Card, ...]

    def columns(self) -> dict[Status, list[Card]]:
        """The tasks by status, in the order of their lifecycle, without the empty columns."""
        columns = {status: [t for t in self.tasks if t.status is status] for status in Status}
        return {status: cards for status, cards in columns.items() if cards}


def board(tree: Tree, project: str | None = None) -> Board:
    """Of one project, or of all."""
    return _board(each for each in outlines(tree) if project in (None, each.place.project))


def board_of(missions: Iterable[Mission]) -> Board:
    return _board(map(outline, missions))


def open_work(tree: Tree) -> list[Card]:
    """What is not closed, and is in nothing that is. The most urgent comes first."""
    cards = (brief for each in outlines(tree) for brief in each.cards if brief.id in each.open)
    return sorted(cards, key=lambda each: each.priority)


def _board(missions: Iterable[Outline]) -> Board:
    summaries, odms, tasks = [], [], []
    for mission in missions:
        contract, *cards = mission.cards
        own = [each for each in cards if each.kind is Kind.TASK]
        signed = sum(each.status is Status.SIGNED for each in own)
        summaries.append(
            MissionSummary(
                **parts(contract), tasks=len(own), signed=signed, problems=mission.problems
            )
        )
        odms += [each for each in cards if each.kind is Kind.ODM]
        tasks += own
    return Board(tuple(summaries), tuple(odms), tuple(tasks))


def subject_view(mission: Mission, subject: Subject) -> SubjectView:
    standing, terms = mission.progress[subject.id], mission.terms.get(subject.id)
    decisions = mission.progress[mission.id].moves
    return SubjectView(
        **parts(card(mission, subject)),
        hash=subject.paper.hash,
        fields=subject.paper.values,
        markdown=subject.paper.body,
        children=tuple(card(mission, child) for child in mission.children(subject)),
        moves=tuple(_options(mission, subject)),
        audit=tuple(standing.moves),
        interventions=tuple(
            each for each in decisions if mover(Kind.CONTRACT, each.from_, each.to) is Role.HUMAN_PM
        ),
        reports=tuple(
            FiledReport(
                report.kind,
                event.actor,
                event.time,
                report.verdict,
                terms is not None and standing.report(report.kind, terms) is report,
                report.paper.path,
                report.paper.values,
            )
            for event, report in standing.reports
        ),
        waiver=standing.waiver,
        attempts=tuple(standing.attempts),
        problems=mission.problems,
    )


def move_variables(mission: Mission, subject: Subject, to: Status, actor: str) -> dict[str, Any]:
    """A move, as a `mission.move` rule sees it."""
    brief, standing = card(mission, subject), mission.progress[subject.id]
    review = standing.report(ReportKind.QA, mission.terms[subject.id])
    computed = ("id", "kind", "project", "mission", "parent", "status", "summary", "priority")
    seen = {
        **subject.paper.values,
        **{name: getattr(brief, name) for name in computed},
        "attempts": len(standing.attempts),
        "verdict": review.verdict if review else None,
    }
    return {"subject": seen, "to": to, "actor": actor}


def next_jobs(
    missions: Iterable[Mission], actor: str, is_allowed: Callable[[Mission, Subject, Status], bool]
) -> list[Job]:
    """What would take the work forward and is this actor's to do now, the most urgent first."""
    jobs = []
    for mission in (each for each in missions if not each.problems):
        for subject in open_subjects(mission):
            guards = mission.guards(subject.id)
            moves, report = [], None
            for to in (s for s in guards.legal if s not in DETOURS and actor in guards.movers(s)):
                # A reason, which waives failed tasks, is the leader's to give at any time.
                if not any(guards.obstacles(to, reason="given")):
                    moves += [to] if is_allowed(mission, subject, to) else []
                elif not any(guards.idle_above()):
                    report = _REPORT_BEFORE.get(to)
            if moves or report:
                jobs.append(Job(**parts(card(mission, subject)), moves=(*moves,), report=report))
    return sorted(jobs, key=lambda job: job.priority)


def _options(mission: Mission, subject: Subject) -> list[Option]:
    if subject.id not in mission.terms:
        return []
    guards = mission.guards(subject.id)
    return [
        Option(to, guards.movers(to), tuple(cause for cause, _ in guards.obstacles(to)))
        for to in guards.legal
    ]
