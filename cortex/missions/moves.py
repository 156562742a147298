"""Turns an actor's deed into its events, and the notes and learning that go with them."""

import contextlib
import itertools
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from cortex.catalogue.projects import PROJECTS
from cortex.context.context import Context, current_request
from cortex.context.enforcement import enforce
from cortex.context.projects import project_to_write
from cortex.documents.forms import Form, refusal_of
from cortex.documents.spelling import listed
from cortex.documents.text import composed
from cortex.documents.vocabulary import choose
from cortex.learning.records import Origin, load_records
from cortex.missions import attempts
from cortex.missions.casting import Atoms
from cortex.missions.conflicts import Conflict, to_reopen
from cortex.missions.delivery import (
    bind,
    changed_before_review,
    check_delivery,
    edited,
    own_files,
    untracked,
)
from cortex.missions.documents import (
    Paper,
    Report,
    ReportKind,
    Subject,
    checks_of,
    criteria_of,
    paper_bytes,
    read_paper,
    stray_checks,
)
from cortex.missions.events import Action, Binding, CheckResult, Event, Settlement
from cortex.missions.guards import check_event
from cortex.missions.learning_loop import plan_feedback, plan_preflight
from cortex.missions.lifecycle import CLOSED, ENDS_AN_ATTEMPT, PREPARATION, Kind, Role, Status
from cortex.missions.mission import Mission, find_subject
from cortex.missions.progress import below, starts_attempt
from cortex.missions.views import move_variables
from cortex.problems import Finding, Refusal, warning
from cortex.storage.plan import Plan, Write
from cortex.storage.tree import MemoryTree

_MAX_REASON = 10_000


@dataclass(frozen=True, slots=True)
class MissionChange:
    """What a write did, and where its subject now stands."""

    id: str
    kind: Kind
    project: str
    mission: str
    status: Status
    path: str
    plan: Plan
    event: Event | None = None
    preflight: Mapping[str, Any] | None = None
    feedback: Mapping[str, Any] | None = None
    notes: tuple[str, ...] = ()
    """The ids of the risk or reserve notes that it made."""
    problems: tuple[Finding, ...] = ()
    """Warnings about the atoms that the mission names, or about the delivered files."""

    @classmethod
    def of(cls, mission: Mission, subject: Subject, plan: Plan, **more: Any) -> Self:
        status, place = mission.progress[subject.id].status, mission.place
        where = (place.project, place.mission, status, subject.paper.path)
        return cls(subject.id, subject.kind, *where, plan, **more)


@dataclass(frozen=True, slots=True)
class Dispatch(MissionChange):
    moves: tuple[Event, ...] = ()
    waiting: tuple[str, ...] = ()
    """Why it went no further."""


@dataclass(frozen=True, slots=True)
class Reconciliation(MissionChange):
    settled: tuple[Conflict, ...] = ()
    waiting: tuple[str, ...] = ()
    """What the contract needs before all of its work can go on."""


@dataclass(frozen=True, slots=True)
class CheckRun(MissionChange):
    commands: Mapping[str, str] = field(default_factory=dict)
    """By criterion."""
    passed: bool | None = None
    """None in a dry run, which runs nothing."""


@dataclass(frozen=True, slots=True)
class DueChecks:
    """What is about to be run, and on what."""

    commands: Mapping[str, str]
    binding: Binding
    attempt: tuple[str, int]
    """The task's hash, and its number of reworks."""


def named_atom_warnings(
    context: Context, project: str, subjects: Sequence[Subject]
) -> tuple[Finding, ...]:
    """An error among them is refused. No replay asks this, since the catalogue moves on."""
    found = [*stray_checks(subjects), *Atoms(context, project).findings(subjects)]
    if errors := [each for each in found if each.is_error]:
        raise refusal_of(errors)
    return tuple(found)


def _unvalidated(mission: Mission) -> tuple[str, ...]:
    status = mission.progress[mission.id].status
    if not mission.progress.approved or mission.progress.is_sealed:
        return ()
    pm = " or ".join(mission.progress.actors(mission.terms, mission.id, Role.HUMAN_PM))
    submitted = "" if status is Status.SUBMITTED else "submitted, and "
    return (f'the contract is {status}, and must be {submitted}validated again by "{pm}"',)


def actor_name(text: str) -> str:
    return composed(text.strip())


@contextlib.contextmanager
def acting(
    context: Context, reference: str, actor: str, reason: str, project: str | None, dry_run: bool
) -> Iterator["Act"]:
    """Holds the lock from the replay to the write, so that of two rival moves one is refused."""
    if len(reason) > _MAX_REASON:
        message = f"the reason is over {_MAX_REASON:,} characters, which is the limit"
        raise Refusal("limit-exceeded", 413, message, "Put the detail in a report or a note.")
    with context.transaction(dry_run) as apply:
        project, creation = project_to_write(context, project)
        yield Act(context, project, reference, actor_name(actor), reason.strip(), creation, apply)


class Act:
    """One actor's one deed on one subject."""

    def __init__(
        self,
        context: Context,
        project: str,
        reference: str,
        actor: str,
        reason: str,
        steps: Plan,
        apply: Callable[[Plan], None],
    ) -> None:
        self._context, self._project = context, project
        self._tree = context.working_tree(PROJECTS)
        self._mission, self._subject = find_subject(
            self._tree, project, reference, context.repository
        )
        self._standing = self._mission.progress[self._subject.id]
        self._actor, self._reason = actor, reason
        self._steps, self._apply = list(steps), apply
        self._events: list[Event] = []
        self._results: dict[str, Any] = {}

    def move(self, target: str) -> MissionChange:
        mission, subject = self._mission, self._subject
        name = choose(target, list(Status), {"canceled": Status.CANCELLED})
        amends = name == Status.AMENDED and subject.kind is Kind.CONTRACT
        mission.require_sound(allow_edits=amends and mission.progress.is_sealed)
        if name is None:
            raise mission.guards(subject.id).illegal(f'"{target}"')
        event = self._move(subject, to := Status(name))
        if starts_attempt(subject.kind, event.from_, to):
            event = replace(event, attempt=self._open_attempt())
        elif to in ENDS_AN_ATTEMPT and self._standing.in_attempt:
            self._close_attempt(event)
        if to in (Status.DELIVERED, Status.SIGNED):
            event = replace(event, binding=bind(self._context.repository, self._delivered()))
        return self._record(event)

    def dispatch(self) -> Dispatch:
        """The subject, what is above it and what is below it, each as far as it can go."""
        mission, subject, progress = self._mission, self._subject, self._mission.progress
        mission.require_sound()
        mission.guards(subject.id).check_leader(self._actor, "dispatch")
        if self._standing.status in CLOSED:
            message = f'"{subject.id}" is {self._standing.status}, and has no work to dispatch'
            raise Refusal("move-blocked", 409, message)
        family = {subject.id, *below(mission.written, subject.id)}
        family |= {mission.id, mission.parents.get(subject.id, subject).id}
        waiting = []
        for each in (each for each in mission.in_order() if each.id in family):
            if progress[mission.parents.get(each.id, each).id].status not in CLOSED:
                waiting += self._prepare(each)
            if (status := progress[mission.id].status) is not Status.IN_PROGRESS:
                pm = " or ".join(mission.guards(mission.id).movers(Status.VALIDATED))
                waiting.append(f'the contract is {status}, and "{pm}" has not validated it')
                break
        if waiting and not self._events:
            message = f'"{subject.id}" cannot be dispatched yet: {"; ".join(waiting)}'
            hint = f"See: cortex mission board {mission.id}"
            raise Refusal("move-blocked", 409, message, hint, causes=waiting)
        made = {"moves": tuple(self._events), "waiting": tuple(waiting), **self._results}
        return Dispatch.of(mission, subject, self._write(), **made)

    def report(self, form: Form) -> MissionChange:
        mission, subject, git = self._mission, self._subject, self._context.repository
        mission.require_sound()
        path = mission.place.report(subject.id, self._standing.next_number(Action.REPORT))
        data = paper_bytes(Paper(path, form.values, form.body))
        report = Report(read_paper(MemoryTree({path: data}), path, "report"))
        if report.paper.faults:
            raise refusal_of(report.paper.faults)
        mission.guards(subject.id).check_report(report, self._actor)
        paths, profile = [], None
        if subject.kind is Kind.TASK:
            levels = mission.levels(subject)
            if report.kind is ReportKind.TASK:
                check_delivery(git, report, levels, self._standing)
            paths = own_files(git, report) if report.kind is ReportKind.TASK else self._delivered()
            profile = Atoms(self._context, self._project).profile_of(self._actor, levels)
        self._steps.append(Write(path, data))
        self._note(list(attempts.risk_notes(mission, subject, report)))
        about = {"report": report.paper.hash, "binding": bind(git, paths, profile)}
        return self._record(self._event(subject, Action.REPORT, **about), report)

    def due_checks(self) -> DueChecks:
        commands, git = self._commands(), self._context.repository
        binding = bind(git, [*self._delivered(), *edited(git, "HEAD")])
        return DueChecks(commands, binding, (self._subject.paper.hash, self._standing.reworks))

    def check(self, due: DueChecks, results: Sequence[CheckResult]) -> CheckRun:
        """Files the results. With none, it only says what would be run."""
        mission, subject, commands = self._mission, self._subject, self._commands()
        if not results:
            return CheckRun.of(mission, subject, (), commands=commands)
        if due.attempt != (subject.paper.hash, self._standing.reworks):
            message = f'"{subject.id}" was amended or sent back while its checks ran'
            raise Refusal("move-blocked", 409, message, "Run them again.")
        # Untracked files are taken as the run left them, since its own output is among them.
        git, known = self._context.repository, {file.path for file in due.binding.files}
        left = bind(git, (path for path in untracked(git) if path not in known))
        binding = replace(due.binding, files=due.binding.files + left.files)
        event = self._event(subject, Action.CHECK, binding=binding, results=tuple(results))
        self._stage(event)
        about = {"event": event, "commands": commands, "passed": all(r.passed for r in results)}
        return CheckRun.of(mission, subject, self._write(), **about)

    def waive(self) -> MissionChange:
        self._mission.require_sound()
        self._mission.guards(self._subject.id).check_waiver(self._actor, self._reason)
        return self._record(self._event(self._subject, Action.WAIVER, waived=(self._subject.id,)))

    def reconcile(self, keep: Collection[str]) -> Reconciliation:
        mission, progress, terms = self._mission, self._mission.progress, self._mission.written
        mission.require_sound(allow_edits=progress[mission.id].status is not Status.COMPLETED)
        contract = mission.subjects[mission.id]
        mission.guards(mission.id).check_leader(self._actor, "reconcile")
        # It cannot always be told that a merge brought an edit, so any edit is taken up.
        edits = (
            Conflict(name, cause, progress[name].is_accomplished)
            for name, cause in progress.breaches(terms)
        )
        found = tuple({each.subject: each for each in (*edits, *mission.conflicts)}.values())
        # What an edit has dropped cannot be reopened.
        found = tuple(replace(e, reopens=e.reopens and e.subject in terms) for e in found)
        tasks = [e.subject for e in found if e.reopens and terms[e.subject].kind is Kind.TASK]
        for name in (name for name in keep if name not in tasks):
            hint = f"It can keep: {', '.join(tasks)}." if tasks else "Leave --keep out."
            raise Refusal("invalid-value", 422, f'no signature of "{name}" is in doubt', hint)
        if not found:
            return Reconciliation.of(mission, contract, (), waiting=_unvalidated(mission))
        settles = tuple(Settlement(e.subject, progress[e.subject].counts.total()) for e in found)
        reopened = to_reopen(progress, terms, found, keep)
        event = self._event(contract, Action.RECONCILE, settles=settles, reopened=reopened)
        if terms != mission.terms:
            # The PM has yet to see these edits.
            variables = move_variables(mission, contract, Status.AMENDED, self._actor)
            enforce(self._context, "mission.move", variables, self._project)
            event = replace(event, to=Status.AMENDED, terms=terms, hash=contract.paper.hash)
            event = replace(event, reopened=tuple(n for n in reopened if n != mission.id))
        self._stage(event)
        made = {"event": event, "settled": found, "waiting": _unvalidated(mission)}
        return Reconciliation.of(mission, contract, self._write(), **made)

    def _move(self, subject: Subject, to: Status) -> Event:
        mission, guards = self._mission, self._mission.guards(subject.id)
        guards.check_move(to, self._actor, self._reason)
        variables = move_variables(mission, subject, to, self._actor)
        enforce(self._context, "mission.move", variables, self._project)
        if subject.kind is Kind.CONTRACT and to in (Status.SUBMITTED, Status.VALIDATED):
            # What is closed cannot be amended, so it must not be what holds an amendment up.
            open_ = [s for s in mission.in_order() if mission.progress[s.id].status not in CLOSED]
            self._results["problems"] = named_atom_warnings(self._context, self._project, open_)
        return self._event(subject, Action.MOVE, to=to, waived=guards.waivable(to))

    def _prepare(self, subject: Subject) -> list[str]:
        """Gives what stopped it short, if anything did."""
        standing = self._mission.progress[subject.id]
        if subject.id in self._mission.held and standing.status in PREPARATION[subject.kind]:
            return [f'"{subject.id}" stays {standing.status}: {self._mission.held[subject.id]}']
        while to := PREPARATION[subject.kind].get(standing.status):
            if causes := [c for c, _ in self._mission.guards(subject.id).obstacles(to)]:
                return [f'"{subject.id}" stays {standing.status}: {cause}' for cause in causes]
            self._stage(self._move(subject, to))
        return []

    def _commands(self) -> dict[str, str]:
        self._mission.require_sound()
        self._mission.guards(self._subject.id).check_run()
        if not (commands := checks_of(self._subject)):
            hint = 'Give a criterion a "check", through an amendment.'
            raise Refusal(
                "no-check", 422, f'no criterion of "{self._subject.id}" has a check', hint
            )
        return commands

    def _event(self, subject: Subject, action: Action, **more: Any) -> Event:
        progress, terms = self._mission.progress, self._mission.terms
        standing = progress[subject.id]
        event = Event(
            action=action,
            mission=self._mission.id,
            subject=subject.id,
            number=standing.next_number(action),
            sequence=progress.sequence + 1,
            from_=standing.status,
            to=standing.status,
            actor=self._actor,
            time=self._context.clock(),
            reason=self._reason,
            hash=terms[subject.id].hash,
            context=current_request().to_json(),
            terms=None if terms == progress.terms else terms,
            follows=tuple(sorted(progress.heads)),
        )
        return replace(event, **more)

    def _stage(self, event: Event, report: Report | None = None) -> None:
        # The replay's own check, so that no door can write what `validate` would reject.
        check_event(self._mission.progress, event, report)
        self._mission.progress.apply(event, report)
        self._events.append(event)

    def _write(self) -> Plan:
        records = (Write(e.path(self._mission.place), e.to_bytes()) for e in self._events)
        plan = (*records, *self._steps)
        self._context.check_new_files(plan)
        self._apply(plan)
        return plan

    def _record(self, event: Event, report: Report | None = None) -> MissionChange:
        self._stage(event, report)
        if event.to is Status.SIGNED or (report and report.kind is ReportKind.QA):
            self._warn_of_later_edits()
        return MissionChange.of(
            self._mission, self._subject, self._write(), event=event, **self._results
        )

    def _warn_of_later_edits(self) -> None:
        if paths := changed_before_review(self._standing, self._mission.terms[self._subject.id]):
            message = f"{listed(paths)} changed between the delivery and QA's report"
            hint = "The review is of the newer content, which the assignee's report is not about."
            found = warning("changed-after-delivery", message, self._subject.paper.path, 1, hint)
            self._results["problems"] = (found,)

    def _report(self, kind: ReportKind) -> Report | None:
        return self._standing.report(kind, self._mission.terms[self._subject.id])

    def _delivered(self, *keys: str) -> list[str]:
        return own_files(self._context.repository, self._report(ReportKind.TASK), *keys)

    def _open_attempt(self) -> str:
        mission, subject = self._mission, self._subject
        records, task = load_records(self._tree), f"{mission.id}/{subject.id}"
        numbers = itertools.count(len(self._standing.attempts) + 1)
        names = (f"{self._project}/{task}/{number}" for number in numbers)
        attempt = next(name for name in names if name not in records.origins)
        request = attempts.preflight_request(mission, subject, attempt)
        findings, origin = attempts.last_findings(mission, subject), Origin(self._project, task)
        write, self._results["preflight"] = plan_preflight(
            self._context, self._tree, records, request, origin, findings
        )
        self._steps.append(write)
        return attempt

    def _close_attempt(self, move: Event) -> None:
        records, attempt = load_records(self._tree), self._standing.attempts[-1]
        if attempt not in records.origins:
            message = f'the preflight of the attempt "{attempt}" is missing or damaged'
            raise Refusal("record-missing", 409, message, 'Run "cortex validate" to find it.')
        request = attempts.feedback_request(self._mission, self._subject, move)
        write, self._results["feedback"] = plan_feedback(
            self._context, records, request, criteria_of(self._subject)
        )
        self._steps.append(write)
        review = self._report(ReportKind.QA)
        if move.to is Status.SIGNED and review and review.verdict == "RESERVE":
            files = self._delivered("filesCreated", "filesModified")
            self._note([attempts.reserve_note(self._mission, self._subject, review, files)])

    def _note(self, drafts: list[dict[str, Any]]) -> None:
        if not drafts:
            return
        from cortex.notes.writes import plan_notes

        signed = ({**draft, "agentId": self._actor} for draft in drafts)
        try:
            notes, steps = plan_notes(self._context, self._project, *signed)
        except Refusal as cause:
            # The user asked for a move or a report, and may not know that it stores a note.
            message = f"this would store a {drafts[0]['kind']} note, and {cause.message}"
            raise Refusal(cause.code, cause.status, message, cause.hint, **cause.details) from None
        self._steps += steps
        self._results["notes"] = tuple(note.id for note in notes)
