"""What an attempt at a task gives to the learning loop and to the notes."""

from collections.abc import Iterator
from typing import Any

from cortex.jsonable import jsonable
from cortex.learning.facts import Evidence, Outcome
from cortex.learning.relevance import only_points
from cortex.missions.documents import Report, ReportKind, Subject, criteria_of
from cortex.missions.events import CheckResult, Event
from cortex.missions.lifecycle import Status
from cortex.missions.mission import Mission


def preflight_request(mission: Mission, task: Subject, attempt: str) -> dict[str, Any]:
    values = task.paper.values
    domains = (level.paper.values.get("domain") for level in mission.levels(task))
    about = {
        "id": attempt,
        "goal": task.summary,
        "project_id": mission.place.project,
        "domain": next(filter(None, domains), None),
        "strategy_id": values.get("strategy"),
        "stakes": values.get("stakes"),
    }
    inputs = (e if isinstance(e, str) else e.get("ref") for e in values.get("inputs", ()))
    earlier = (path for _, report in mission.progress[task.id].reports for path in report.paths())
    named = (each for each in (*inputs, *task.scope("scopeIn")) if each and " " not in each)
    return {
        "task": {key: value for key, value in about.items() if value},
        "acceptance_evidence": jsonable(criteria_of(task)),
        "files": list(dict.fromkeys([*named, *earlier])),
        **{key: values[key] for key in ("complexity", "unknowns") if key in values},
    }


def last_findings(mission: Mission, task: Subject) -> list[str]:
    """What the task's last review found."""
    reviews = [r for _, r in mission.progress[task.id].reports if r.kind is ReportKind.QA]
    return [text for review in reviews[-1:] for text in _findings(review)]


def feedback_request(mission: Mission, task: Subject, move: Event) -> dict[str, Any]:
    """For the move that ends an attempt."""
    standing, terms = mission.progress[task.id], mission.terms[task.id]
    review, delivery = (standing.report(kind, terms) for kind in (ReportKind.QA, ReportKind.TASK))
    run = standing.check(terms)
    evidence = [
        *(review.evidence if review else ()),
        *map(_as_evidence, run.results if run else ()),
    ]
    failed = [each.summary for each in evidence if not each.passed]
    blocking = review.remarks("blockingIssues") if review else []
    if move.to is Status.SIGNED:
        outcome = Outcome.PARTIAL if failed else Outcome.SUCCESS
    else:
        outcome = Outcome.FAILURE
        if not failed:
            causes = blocking or [move.reason or f"{move.actor} moved it to {move.to}"]
            evidence += [Evidence("validation", cause, passed=False) for cause in causes]
    reason = "" if only_points(move.reason) else move.reason
    taught = review.paper.values.get("lesson") if review else None
    lesson = [*filter(None, [taught, *blocking] if taught else [*blocking, reason])] or failed
    return {
        "task_id": standing.attempts[-1],
        "outcome": outcome,
        "evidence": jsonable(evidence),
        "lesson": "; ".join(dict.fromkeys(lesson)),
        "files": delivery.paths() if delivery else [],
    }


def risk_notes(mission: Mission, subject: Subject, report: Report) -> Iterator[dict[str, Any]]:
    """A draft for each risk that no earlier report of the subject has given."""
    earlier = (each.paper.values for _, each in mission.progress[subject.id].reports)
    known = [risk for values in earlier for risk in values.get("risks", ())]
    for risk in report.paper.values.get("risks", ()):
        if risk not in known:
            known.append(risk)
            yield _note("risk", mission, subject, risk["summary"], risk.get("files", []))


def reserve_note(
    mission: Mission, task: Subject, review: Report, files: list[str]
) -> dict[str, Any]:
    """It is on the files that were delivered, so that whoever works on them next is told."""
    points = [review.paper.values.get("summary"), *_findings(review)]
    opening = f"{mission.id}/{task.id} was signed with a reserve: {task.summary}"
    listed = "\n".join(f"- {point}" for point in dict.fromkeys(points) if point)
    return _note("reserve", mission, task, f"{opening}\n\n{listed}".strip(), files)


def _findings(review: Report) -> list[str]:
    failed = (each.summary for each in review.evidence if not each.passed)
    return [*review.remarks("blockingIssues"), *failed, *review.remarks("recommendations")]


def _as_evidence(result: CheckResult) -> Evidence:
    last_line = result.output.rpartition("\n")[2][:200]
    summary = f"{result.command} {result.ending}{last_line and f': {last_line}'}"
    return Evidence("check", summary, result.passed, result.criterion)


def _note(
    kind: str, mission: Mission, subject: Subject, content: str, files: list[str]
) -> dict[str, Any]:
    return {"kind": kind, "content": content, "files": files, "tags": [mission.id, subject.id]}
