"""The two steps of the loop: a preflight opens a task with advice, and feedback closes it.

## Attribution

A feedback's own `attribution` stands if the failed evidence agrees with it, or says nothing.
Otherwise the first of these that matches a `kind` of failed evidence wins.

- `world`: network, provider, environment or external. It moves the world uncertainty.
- `capability`: model, tool, executor or capability. It moves the capability uncertainty.
- `strategy`: plan, strategy or approach. It moves the review pressure.
- `evidence`: validation or evidence.

Two lessons are one if they have the same words, or if the search model finds that one restates the
other. They never are if they differ in a figure, a negation or a name. A world pattern's confidence
is 0.5, and 0.1 more for each source: a `source_id`, or else a task.
"""

import uuid
from collections import Counter
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import asdict
from datetime import datetime
from typing import Any

from cortex.documents.spelling import did_you_mean
from cortex.jsonable import timestamp
from cortex.learning.experience import Experience, Ledger
from cortex.learning.facts import (
    SCORES,
    Attribution,
    CordisValidationError,
    Criterion,
    Evidence,
    Feedback,
    Outcome,
    Task,
    unit,
)
from cortex.learning.relevance import relevant_state
from cortex.search.likeness import Likeness

COGNITIVE_IR_SCHEMA = "cordis.cognitive.v1"

_DEFAULTS = {
    "domain": "general",
    "project_id": "global",
    "strategy_id": "default",
    "stakes": "medium",
}
_STAKES = {"low": 0.15, "medium": 0.4, "high": 0.7, "critical": 1.0}
_LOW_ENTROPY = 0.35
_HIGH_RISK = 0.62
_HIGH_REVIEW_PRESSURE = 0.45

# Where failed evidence points several ways, the first row that matches wins.
_KINDS = {
    Attribution.WORLD: {"network", "provider", "environment", "external"},
    Attribution.CAPABILITY: {"model", "tool", "executor", "capability"},
    Attribution.STRATEGY: {"plan", "strategy", "approach"},
    Attribution.EVIDENCE: {"validation", "evidence"},
}


def preflight(
    ledger: Ledger,
    request: Mapping[str, Any],
    now: datetime,
    likeness: Likeness | None = None,
    retired: Container[str] = (),
) -> tuple[Task, dict[str, Any]]:
    """Adds the task to the ledger. `request` has passed the schema `learning-preflight`."""
    given = {"id": f"task-{uuid.uuid4().hex[:16]}", **_DEFAULTS, **request["task"]}
    about = {key: given[key] for key in ("id", "goal", *_DEFAULTS)}
    if about["id"] in ledger.tasks:
        hint = "Each attempt needs an id of its own. Leave it out to get one."
        raise CordisValidationError(
            f'the task id "{about["id"]}" has already been used', hint, "task-reused", 409
        )
    experience = ledger.experience((about["project_id"], about["domain"]))
    task = Task(
        **about,
        at=timestamp(now),
        expected_success_probability=experience.probability(about["strategy_id"]),
        acceptance_evidence=read_criteria(request.get("acceptance_evidence", ())),
        files=tuple(request.get("files", ())),
    )
    unknowns = list(request.get("unknowns", ()))
    risk = _risk(experience, task.stakes, request.get("complexity", 0.5), len(unknowns))
    strategy = experience.strategy(task.strategy_id)
    result = {
        "schema": COGNITIVE_IR_SCHEMA,
        "task": about,
        "state": relevant_state(experience, task.goal, task.files, likeness or Likeness(), retired),
        "prediction": {
            "expected_success_probability": task.expected_success_probability,
            "sample_size": strategy.uses,
            "borrowed_sample_size": experience.tally.uses - strategy.uses,
            "risk_score": risk,
            "strategy_entropy": experience.entropy(),
            "strategy_evidence": asdict(strategy),
        },
        "strategy": advice(experience, task.strategy_id),
        "verification": {
            "acceptance_evidence": [asdict(each) for each in task.acceptance_evidence],
            "unknowns": unknowns,
        },
        "escalation": {
            "advisor_required": task.stakes == "critical"
            or risk >= _HIGH_RISK
            or experience.pressures["review_pressure"] >= _HIGH_REVIEW_PRESSURE
            or experience.is_failing(task.strategy_id)
        },
    }
    ledger.open(task)
    return task, result


def advice(experience: Experience, strategy_id: str) -> dict[str, Any]:
    strategy, entropy = experience.strategy(strategy_id), experience.entropy()
    in_a_rut = entropy is not None and entropy < _LOW_ENTROPY and strategy.uses >= 2
    is_failing = experience.is_failing(strategy_id)
    prefer = {
        "compare_alternative_strategy": is_failing,
        "seek_strategy_diversity": in_a_rut,
    }
    return {
        "id": strategy_id,
        "status": "avoid_until_revalidated" if is_failing else "available",
        "prefer": [name for name, applies in prefer.items() if applies],
        "avoid": [f"repeat_failed_strategy:{strategy_id}"] if is_failing else [],
        "exploration_required": in_a_rut,
    }


def read_criteria(entries: Iterable[str | Mapping[str, Any]]) -> tuple[Criterion, ...]:
    """An entry with no id is named after its place in the list."""
    criteria = []
    for number, entry in enumerate(entries, 1):
        fields: Mapping[str, Any] = {"description": entry} if isinstance(entry, str) else entry
        name = fields.get("id", f"criterion-{number}")
        criteria.append(Criterion(name, fields["description"], fields.get("required", True)))
    for name, count in Counter(each.id for each in criteria).items():
        if count > 1:
            message = f'{count} acceptance criteria have the id "{name}"'
            raise CordisValidationError(message, "Give each its own id.", "duplicate-id")
    return tuple(criteria)


def _risk(experience: Experience, stakes: str, complexity: float, unknowns: int) -> float:
    return unit(
        0.35 * unit(complexity)
        + 0.25 * _STAKES[stakes]
        + 0.2 * min(1, unknowns / 6)
        + 0.08 * experience.tally.calibration_error
        + 0.06 * experience.pressures["review_pressure"]
        + 0.03 * experience.pressures["world_uncertainty"]
        + 0.03 * experience.pressures["capability_uncertainty"]
    )


def feedback(
    ledger: Ledger,
    request: Mapping[str, Any],
    now: datetime,
    criteria: Sequence[Criterion] | None = None,
    likeness: Likeness | None = None,
) -> tuple[Feedback, dict[str, Any]]:
    """Adds the event to the ledger. `request` has passed the schema `learning-feedback`.

    `criteria` replace the preflight's, where an amendment has changed them since.
    """
    identifier = request["task_id"]
    if (task := ledger.tasks.get(identifier)) is None:
        waiting = ledger.tasks.keys() - ledger.feedback.keys()
        hint = did_you_mean(identifier, waiting, "Use the id that its preflight returned.")
        raise CordisValidationError(f'unknown task id "{identifier}"', hint, "unknown-task", 404)
    if identifier in ledger.feedback:
        message = f'the task "{identifier}" already has its feedback'
        hint = "Run a new preflight for another attempt."
        raise CordisValidationError(message, hint, "task-closed", 409)
    outcome = Outcome(request["outcome"])
    evidence = tuple(map(Evidence.from_json, request["evidence"]))
    check_outcome(outcome, evidence, task.acceptance_evidence if criteria is None else criteria)
    if request.get("outcome_score", SCORES[outcome]) != SCORES[outcome]:
        message = f"the outcome_score {request['outcome_score']} contradicts the outcome {outcome}"
        raise CordisValidationError(message, f"Give {SCORES[outcome]:g}, or leave it out.")
    experience, lesson = ledger.experience(task.scope), request.get("lesson") or None
    attribution, source = attribute(outcome, evidence, request.get("attribution"))
    restates = None
    if lesson and attribution is Attribution.WORLD:
        earlier = experience.world_lessons()[::-1]
        places = (likeness or Likeness()).restated(lesson, [e.lesson or "" for e in earlier])
        restates = earlier[places[0]].id if places else None
    event = Feedback(
        f"event-{uuid.uuid4().hex[:16]}",
        timestamp(now),
        identifier,
        outcome,
        task.expected_success_probability,
        attribution,
        source,
        evidence,
        lesson,
        tuple(request.get("files", ())),
        restates,
    )
    known = set(experience.patterns())
    ledger.close(event)
    return event, {
        "event": event.to_json(),
        "state_updates": {
            "domain": dict(experience.figures()),
            "strategy": asdict(experience.strategy(task.strategy_id)),
            "world_patterns": [asdict(each) for each in experience.patterns() if each not in known],
        },
        "next_preflight_effect": {
            "expected_success_probability": experience.probability(task.strategy_id),
            "strategy": advice(experience, task.strategy_id),
        },
    }


def check_outcome(
    outcome: Outcome, evidence: Sequence[Evidence], criteria: Sequence[Criterion]
) -> None:
    known = [each.id for each in criteria]
    for name in (each.acceptance_id for each in evidence):
        if name is not None and name not in known:
            hint = f"The task's criteria are: {', '.join(known)}." if known else "It has none."
            raise CordisValidationError(f'unknown acceptance criterion "{name}"', hint)
    passed = [each for each in evidence if each.passed]
    has_failed = len(passed) < len(evidence)
    proven = {each.acceptance_id for each in passed}
    unproven = [each for each in criteria if each.id not in proven]
    required = ", ".join(each.id for each in unproven if each.required)
    if outcome is Outcome.SUCCESS and has_failed:
        message = "a success cannot have failed evidence"
        raise CordisValidationError(message, "Report it as partial, or as a failure.")
    if outcome is Outcome.SUCCESS and required:
        message = f"a success must prove every required criterion, and lacks: {required}"
        raise CordisValidationError(message, "Add passed evidence with that acceptance_id.")
    if outcome is Outcome.FAILURE and not has_failed:
        message = "a failure needs failed evidence"
        raise CordisValidationError(message, 'Add what went wrong, with "passed": false.')
    if outcome is Outcome.PARTIAL and not (passed and has_failed) and not unproven:
        message = "a partial outcome needs mixed evidence or an unproven criterion"
        meant = Outcome.FAILURE if has_failed else Outcome.SUCCESS
        raise CordisValidationError(message, f"This evidence shows a {meant}.")


def attribute(
    outcome: Outcome, evidence: Sequence[Evidence], hint: str | None
) -> tuple[Attribution, str]:
    """What the outcome is due to, and how that is known."""
    if outcome is Outcome.SUCCESS:
        if hint not in (None, Attribution.UNKNOWN):
            message = f'a success has no failure to blame, so its attribution cannot be "{hint}"'
            raise CordisValidationError(message, "Leave the attribution out.")
        return Attribution.UNKNOWN, "no_failure_to_attribute"
    failed = {each.kind.casefold() for each in evidence if not each.passed}
    causes = [cause for cause, kinds in _KINDS.items() if failed & kinds]
    if hint is None:
        if causes:
            return causes[0], "evidence_kind"
        return Attribution.UNKNOWN, "insufficient_evidence"
    if causes and hint not in causes:
        message = f'the attribution "{hint}" contradicts the evidence, which points to {causes[0]}'
        raise CordisValidationError(message, "Leave it out, or correct the evidence's kind.")
    return Attribution(hint), "workflow_hint"
