"""What a task's moves tell the learning loop, and what its reports leave in memory."""

from collections.abc import Iterator
from typing import Any

from cortex.jsonable import jsonable
from cortex.learning.facts import Evidence, Outcome
from cortex.missions.events import Event
from cortex.missions.lifecycle import Status
from cortex.missions.mission import Mission
from cortex.missions.papers import Subject
from cortex.missions.reports import Report, ReportKind
from cortex.missions.terms import criteria_of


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
