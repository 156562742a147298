"""What is shown of missions: one subject in full, the board, and each actor's next work."""

import contextlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from cortex.documents.records import read_record
from cortex.learning.facts import Feedback, Outcome, Task
from cortex.learning.records import record_path
from cortex.missions.conflicts import Conflict
from cortex.missions.delivery import (
    changed_before_review,
    changed_since_check,
    changed_since_review,
)
from cortex.missions.documents import ReportKind, Subject, checks_of
from cortex.missions.events import Binding, Event
from cortex.missions.lifecycle import CHECKABLE, DETOURS, Kind, Role, Status, movers
from cortex.missions.mission import Mission
from cortex.missions.overview import Card, Outline, card, open_subjects, outline, outlines, parts
from cortex.missions.proof import Promise, Proof, promises, proofs
from cortex.problems import Finding, Unreadable
from cortex.storage.tree import Tree

_REPORT_BEFORE = {Status.DELIVERED: ReportKind.TASK, Status.VERDICT_READY: ReportKind.QA}

Renewal = Literal["report", "check"]
"""The command of `cortex mission` that brings a review, or the checks, up to date."""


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
    binding: Binding | None


@dataclass(frozen=True, slots=True)
class Attempt:
    id: str
    chance: float
    preflight: Mapping[str, Any] | None
    """The advice that it was given, without the notes. The first release kept none."""
    outcome: Outcome | None
    lesson: str | None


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
    criteria: tuple[Proof, ...]
    promises: tuple[Promise, ...]
    changed_files: tuple[str, ...]
    """Of an open task, the files that have changed since its review or its checks."""
    renewals: tuple[Renewal, ...]
    """What must be done again because of them."""
    changed_after_delivery: tuple[str, ...]
    """The files that QA saw otherwise than they were delivered."""
    learning: tuple[Attempt, ...]
    history: tuple[Event, ...]
    """All its records, oldest first."""
    conflicts: tuple[Conflict, ...]

    def moves_of(self, actor: str) -> list[Option]:
        return [option for option in self.moves if actor in option.actors]


@dataclass(frozen=True, slots=True)
class FinalReport(MissionSummary):
    parts: tuple[SubjectView, ...]
    """The contract, then each ODM followed by its tasks."""


@dataclass(frozen=True, slots=True)
class Job(Card):
    moves: tuple[Status, ...]
    """The moves that the actor can make now."""
    report: ReportKind | None
    """The report that the actor must file first."""
    check: bool
    """Whether its checks have yet to pass on the work as it is."""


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


def final_report(tree: Tree, mission: Mission) -> FinalReport:
    (whole,) = board_of([mission]).missions
    views = tuple(subject_view(tree, mission, subject) for subject in mission.in_order())
    return FinalReport(
        **parts(whole), tasks=whole.tasks, signed=whole.signed, problems=whole.problems, parts=views
    )


def subject_view(tree: Tree, mission: Mission, subject: Subject) -> SubjectView:
    progress, name = mission.progress, subject.id
    standing, terms = progress[name], mission.terms.get(name)
    decisions, is_task = progress[mission.id].moves, subject.kind is Kind.TASK
    since_review, since_check = _changed(mission, name)
    stale: dict[Renewal, list[str]] = {"report": since_review, "check": since_check}
    renewals = tuple(command for command, files in stale.items() if files)
    return SubjectView(
        **parts(card(mission, subject)),
        hash=subject.paper.hash,
        fields=subject.paper.values,
        markdown=subject.paper.body,
        children=tuple(card(mission, child) for child in mission.children(subject)),
        moves=tuple(_options(mission, subject, renewals)),
        audit=tuple(standing.moves),
        interventions=tuple(
            each
            for each in decisions
            if Role.HUMAN_PM in movers(Kind.CONTRACT, each.from_, each.to)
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
                event.binding,
            )
            for event, report in standing.reports
        ),
        waiver=standing.waiver,
        attempts=tuple(standing.attempts),
        problems=mission.problems,
        criteria=tuple(proofs(progress, mission.terms, name) if terms and is_task else ()),
        promises=tuple(promises(progress, mission.terms, name) if terms and not is_task else ()),
        changed_files=tuple(dict.fromkeys((*since_review, *since_check))),
        renewals=renewals,
        changed_after_delivery=tuple(changed_before_review(standing, terms) if terms else ()),
        learning=tuple(_attempts(tree, mission, name)),
        history=tuple(mission.histories.get(name, ())),
        conflicts=tuple(each for each in mission.conflicts if name in (each.subject, mission.id)),
    )


def _changed(mission: Mission, name: str) -> tuple[list[str], list[str]]:
    """The files that have changed since the review, and since the checks."""
    standing, git = mission.progress[name], mission.checkout
    status = standing.previous if standing.status is Status.PAUSED_ASK else standing.status
    if git is None or name not in mission.terms or status not in CHECKABLE:
        return [], []
    about = git, standing, mission.terms[name]
    return changed_since_review(*about), changed_since_check(*about)


def _attempts(tree: Tree, mission: Mission, name: str) -> Iterator[Attempt]:
    """One whose records are damaged is left out, and `validate` names it."""
    for attempt in mission.progress[name].attempts:
        paths = (record_path(mission.place.project, attempt, k) for k in ("preflight", "feedback"))
        with contextlib.suppress(Unreadable, LookupError, TypeError, ValueError):
            start, end = (read_record(tree.read(p)) if p in tree.entries else {} for p in paths)
            chance = Task.from_json(start["task"]).expected_success_probability
            event = Feedback.from_json(end["event"]) if end else None
            ending = (event.outcome, event.lesson) if event else (None, None)
            yield Attempt(attempt, chance, start.get("advice"), *ending)


def move_variables(mission: Mission, subject: Subject, to: Status, actor: str) -> dict[str, Any]:
    """A move, as a `mission.move` rule sees it."""
    brief, standing = card(mission, subject), mission.progress[subject.id]
    computed = ("id", "kind", "project", "mission", "parent", "status", "summary", "priority")
    seen = {
        **subject.paper.values,
        **{name: getattr(brief, name) for name in computed},
        "attempts": len(standing.attempts),
        "verdict": brief.verdict,
    }
    return {"subject": seen, "to": to, "actor": actor}


def next_jobs(
    missions: Iterable[Mission], actor: str, is_allowed: Callable[[Mission, Subject, Status], bool]
) -> list[Job]:
    """What would take the work forward and is this actor's to do now, the most urgent first."""
    jobs = []
    for mission in (each for each in missions if each.is_sound):
        for subject in (s for s in open_subjects(mission) if s.id not in mission.held):
            guards = mission.guards(subject.id)
            moves, report = [], None
            for to in (s for s in guards.legal if s not in DETOURS and actor in guards.movers(s)):
                # A reason, which waives failed tasks, is the leader's to give at any time.
                if not any(guards.obstacles(to, reason="given")):
                    moves += [to] if is_allowed(mission, subject, to) else []
                elif not any(guards.idle_above()):
                    report = _REPORT_BEFORE.get(to)
            is_reviewed_again, check = _proof_due(mission, subject, actor)
            report = ReportKind.QA if is_reviewed_again else report
            if moves or report or check:
                brief = parts(card(mission, subject))
                jobs.append(Job(**brief, moves=(*moves,), report=report, check=check))
    return sorted(jobs, key=lambda job: job.priority)


def _proof_due(mission: Mission, task: Subject, actor: str) -> tuple[bool, bool]:
    """Whether this actor has a review to do again, and checks to run."""
    standing, terms = mission.progress[task.id], mission.terms[task.id]
    role = Role.ASSIGNEE if standing.status is Status.IN_PROGRESS else Role.QA_AGENT
    is_theirs = standing.status in CHECKABLE and actor in terms.cast.get(role, ())
    if not is_theirs or any(mission.guards(task.id).idle_above()):
        return False, False
    since_review, since_check = _changed(mission, task.id)
    run = standing.check(terms)
    is_void = standing.status is Status.VERDICT_READY and not standing.report(ReportKind.QA, terms)
    # A check that fails is the assignee's to mend, and QA's only to report.
    is_failing = run and role is Role.ASSIGNEE and not all(each.passed for each in run.results)
    is_due = run is None or since_check or is_failing
    return bool(since_review or is_void), bool(is_due and checks_of(task))


def _options(mission: Mission, subject: Subject, renewals: Iterable[Renewal]) -> list[Option]:
    if subject.id not in mission.terms:
        return []
    guards = mission.guards(subject.id)
    cures = [f"cortex mission {command} {subject.id}" for command in renewals]

    def told(cause: str, hint: str) -> str:
        return next((f"{cause} (renew with: {cure})" for cure in cures if cure in hint), cause)

    return [
        Option(to, guards.movers(to), tuple(told(*each) for each in guards.obstacles(to)))
        for to in guards.legal
    ]
