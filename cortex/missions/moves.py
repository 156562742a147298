"""Turns a move, a report or a waiver into one event, and the notes and learning that go with it."""

import contextlib
import itertools
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from cortex.catalogue.projects import PROJECTS
from cortex.context.context import Context, current_request
from cortex.context.enforcement import enforce
from cortex.context.projects import project_to_write
from cortex.documents.forms import Form, refusal_of
from cortex.documents.text import composed
from cortex.documents.vocabulary import choose
from cortex.jsonable import jsonable
from cortex.learning.facts import Evidence, Outcome
from cortex.learning.records import Origin, load_records
from cortex.missions.documents import (
    Paper,
    Report,
    ReportKind,
    Subject,
    criteria_of,
    paper_bytes,
    read_paper,
)
from cortex.missions.events import Action, Event, starts_attempt
from cortex.missions.guards import check_event
from cortex.missions.learning_loop import plan_feedback, plan_preflight
from cortex.missions.lifecycle import ENDS_AN_ATTEMPT, Kind, Status
from cortex.missions.mission import Mission, find_subject
from cortex.missions.views import move_variables
from cortex.problems import Refusal
from cortex.storage.plan import Plan, Write
from cortex.storage.tree import MemoryTree

_MAX_REASON = 10_000


def preflight_request(mission: Mission, task: Subject, attempt: str) -> dict[str, Any]:
    values = task.paper.values
    levels = (task, mission.parents[task.id], mission.subjects[mission.id])
    domains = (level.paper.values.get("domain") for level in levels)
    about = {
        "id": attempt,
        "goal": task.summary,
        "project_id": mission.place.project,
        "domain": next(filter(None, domains), None),
        "strategy_id": values.get("strategy"),
        "stakes": values.get("stakes"),
    }
    return {
        "task": {key: value for key, value in about.items() if value},
        "acceptance_evidence": jsonable(criteria_of(task)),
        **{key: values[key] for key in ("complexity", "unknowns") if key in values},
    }


def feedback_request(move: Event, attempt: str, review: Report | None) -> dict[str, Any]:
    """For the move that ends an attempt. `review` is that attempt's QA report, if it has one."""
    evidence = review.evidence if review else []
    failed = [each.summary for each in evidence if not each.passed]
    if move.to is Status.SIGNED:
        outcome = Outcome.PARTIAL if failed else Outcome.SUCCESS
    else:
        outcome = Outcome.FAILURE
        if not failed:
            why = move.reason or f"{move.actor} moved it to {move.to}"
            evidence.append(Evidence("validation", why, passed=False))
    lesson = review.paper.values.get("lesson") if review else None
    findings = failed or (review.remarks("blockingIssues") if review else [])
    return {
        "task_id": attempt,
        "outcome": outcome,
        "evidence": jsonable(evidence),
        "lesson": lesson or move.reason or "; ".join(findings),
    }


def risk_notes(mission: Mission, task: Subject, report: Report) -> Iterator[dict[str, Any]]:
    """A draft for each risk that no earlier report of the task has given."""
    earlier = (each.paper.values for _, each in mission.progress[task.id].reports)
    known = [risk for values in earlier for risk in values.get("risks", ())]
    for risk in report.paper.values.get("risks", ()):
        if risk not in known:
            known.append(risk)
            yield _note("risk", mission, task, risk["summary"], risk.get("files", []))


def reserve_note(mission: Mission, task: Subject, review: Report) -> dict[str, Any]:
    """It is on the files that were delivered, so that whoever works on them next is told."""
    points = [
        review.paper.values.get("summary"),
        *review.remarks("blockingIssues"),
        *(each.summary for each in review.evidence if not each.passed),
        *review.remarks("recommendations"),
    ]
    opening = f"{mission.id}/{task.id} was signed with a reserve: {task.summary}"
    listed = "\n".join(f"- {point}" for point in dict.fromkeys(points) if point)
    delivery = mission.progress[task.id].report(ReportKind.TASK, mission.terms[task.id])
    content = f"{opening}\n\n{listed}".strip()
    return _note("reserve", mission, task, content, delivery.files if delivery else [])


def _note(
    kind: str, mission: Mission, task: Subject, content: str, files: list[str]
) -> dict[str, Any]:
    return {"kind": kind, "content": content, "files": files, "tags": [mission.id, task.id]}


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

    @classmethod
    def of(cls, mission: Mission, subject: Subject, plan: Plan, **more: Any) -> "MissionChange":
        status, place = mission.progress[subject.id].status, mission.place
        where = (place.project, place.mission, status, subject.paper.path)
        return cls(subject.id, subject.kind, *where, plan, **more)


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
        self._mission, self._subject = find_subject(self._tree, project, reference)
        self._standing = self._mission.progress[self._subject.id]
        self._actor, self._reason = actor, reason
        self._steps, self._apply = list(steps), apply
        self._results: dict[str, Any] = {}

    def move(self, target: str) -> MissionChange:
        mission, subject = self._mission, self._subject
        name = choose(target, list(Status), {"canceled": Status.CANCELLED})
        to = Status(name) if name else None
        mission.require_sound(to if subject.kind is Kind.CONTRACT else None)
        guards = mission.guards(subject.id)
        if to is None:
            raise guards.illegal(f'"{target}"')
        guards.check_move(to, self._actor, self._reason)
        variables = move_variables(mission, subject, to, self._actor)
        enforce(self._context, "mission.move", variables, self._project)
        event = self._event(Action.MOVE, to=to, waived=guards.waivable(to))
        if starts_attempt(subject.kind, event.from_, to):
            event = replace(event, attempt=self._open_attempt())
        elif to in ENDS_AN_ATTEMPT and self._standing.in_attempt:
            self._close_attempt(event)
        return self._record(event)

    def report(self, form: Form) -> MissionChange:
        mission, subject = self._mission, self._subject
        mission.require_sound()
        path = mission.place.report(subject.id, self._standing.next_number(Action.REPORT))
        data = paper_bytes(Paper(path, form.values, form.body))
        report = Report(read_paper(MemoryTree({path: data}), path, "report"))
        if report.paper.faults:
            raise refusal_of(report.paper.faults)
        mission.guards(subject.id).check_report(report, self._actor)
        self._steps.append(Write(path, data))
        self._note(list(risk_notes(mission, subject, report)))
        return self._record(self._event(Action.REPORT, report=report.paper.hash), report)

    def waive(self) -> MissionChange:
        self._mission.require_sound()
        self._mission.guards(self._subject.id).check_waiver(self._actor, self._reason)
        return self._record(self._event(Action.WAIVER, waived=(self._subject.id,)))

    def _event(self, action: Action, **more: Any) -> Event:
        progress, terms = self._mission.progress, self._mission.terms
        event = Event(
            action=action,
            mission=self._mission.id,
            subject=self._subject.id,
            number=self._standing.next_number(action),
            sequence=progress.events[-1].sequence + 1 if progress.events else 1,
            from_=self._standing.status,
            to=self._standing.status,
            actor=self._actor,
            time=self._context.clock(),
            reason=self._reason,
            hash=terms[self._subject.id].hash,
            context=current_request().to_json(),
            terms=None if terms == progress.terms else terms,
        )
        return replace(event, **more)

    def _record(self, event: Event, report: Report | None = None) -> MissionChange:
        mission = self._mission
        # The replay's own check, so that no door can write what `validate` would reject.
        check_event(mission.progress, event, report)
        plan = (Write(event.path(mission.place), event.to_bytes()), *self._steps)
        self._context.check_new_files(plan)
        self._apply(plan)
        mission.progress.apply(event, report)
        return MissionChange.of(mission, self._subject, plan, event=event, **self._results)

    def _review(self) -> Report | None:
        return self._standing.report(ReportKind.QA, self._mission.terms[self._subject.id])

    def _open_attempt(self) -> str:
        records, task = load_records(self._tree), f"{self._mission.id}/{self._subject.id}"
        numbers = itertools.count(len(self._standing.attempts) + 1)
        names = (f"{self._project}/{task}/{number}" for number in numbers)
        attempt = next(name for name in names if name not in records.origins)
        request = preflight_request(self._mission, self._subject, attempt)
        write, self._results["preflight"] = plan_preflight(
            self._context, self._tree, records, request, Origin(self._project, task)
        )
        self._steps.append(write)
        return attempt

    def _close_attempt(self, move: Event) -> None:
        records, attempt = load_records(self._tree), self._standing.attempts[-1]
        if attempt not in records.origins:
            message = f'the preflight of the attempt "{attempt}" is missing or damaged'
            raise Refusal("record-missing", 409, message, 'Run "cortex validate" to find it.')
        review = self._review()
        request = feedback_request(move, attempt, review)
        write, self._results["feedback"] = plan_feedback(
            self._context, records, request, criteria_of(self._subject)
        )
        self._steps.append(write)
        if move.to is Status.SIGNED and review and review.verdict == "RESERVE":
            self._note([reserve_note(self._mission, self._subject, review)])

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
