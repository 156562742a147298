"""Opens a task, and says what experience predicts and advises for it."""

import re
import uuid
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict
from datetime import datetime
from typing import Any, TypeVar

from cortex.documents.spelling import unaccented
from cortex.jsonable import timestamp
from cortex.learning.errors import CordisValidationError
from cortex.learning.experience import Experience
from cortex.learning.facts import Criterion, Feedback, Task, unit
from cortex.learning.ledger import Ledger

COGNITIVE_IR_SCHEMA = "cordis.cognitive.v1"

_DEFAULTS = {
    "domain": "general",
    "project_id": "global",
    "strategy_id": "default",
    "stakes": "medium",
}
_STAKES = {"low": 0.15, "medium": 0.4, "high": 0.7, "critical": 1.0}
_MOST_RELEVANT = 3
_LOW_ENTROPY = 0.35
_HIGH_RISK = 0.62
_HIGH_REVIEW_PRESSURE = 0.45
# A script written without spaces is compared character by character.
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+")

T = TypeVar("T")


def preflight(
    ledger: Ledger, request: Mapping[str, Any], now: datetime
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
    )
    unknowns = list(request.get("unknowns", ()))
    risk = _risk(experience, task.stakes, request.get("complexity", 0.5), len(unknowns))
    strategy = experience.strategy(task.strategy_id)
    result = {
        "schema": COGNITIVE_IR_SCHEMA,
        "task": about,
        "state": _state(experience, task.goal),
        "prediction": {
            "expected_success_probability": task.expected_success_probability,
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
            or strategy.has_failed
        },
    }
    ledger.open(task)
    return task, result


def advice(experience: Experience, strategy_id: str) -> dict[str, Any]:
    strategy, entropy = experience.strategy(strategy_id), experience.entropy()
    in_a_rut = entropy is not None and entropy < _LOW_ENTROPY and strategy.uses >= 2
    prefer = {
        "compare_alternative_strategy": strategy.has_failed,
        "seek_strategy_diversity": in_a_rut,
    }
    return {
        "id": strategy_id,
        "status": "avoid_until_revalidated" if strategy.has_failed else "available",
        "prefer": [name for name, applies in prefer.items() if applies],
        "avoid": [f"repeat_failed_strategy:{strategy_id}"] if strategy.has_failed else [],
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


def _state(experience: Experience, goal: str) -> dict[str, Any]:
    episodes = _most_relevant(
        goal, experience.episodes[::-1], lambda each: f"{each[0].goal} {each[1].lesson or ''}"
    )
    surest = sorted(experience.patterns(), key=lambda each: -each.confidence)
    shown = ("id", "statement", "confidence", "evidence_count")
    return {
        "relevant_memory": [_memory(*episode) for episode in episodes],
        "relevant_world_patterns": [
            {key: getattr(pattern, key) for key in shown}
            for pattern in _most_relevant(goal, surest, lambda each: each.statement)
        ],
        "capability_uncertainty": experience.pressures["capability_uncertainty"],
    }


def _memory(task: Task, feedback: Feedback) -> dict[str, Any]:
    event = feedback.to_json()
    shown = {key: event[key] for key in ("id", "at", "task_id", "outcome", "attribution", "lesson")}
    return shown | {"goal": task.goal, "strategy_id": task.strategy_id}


def _most_relevant(goal: str, items: Sequence[T], text: Callable[[T], str]) -> list[T]:
    """Those that share most words with the goal. Ties keep their order."""
    wanted = _words(goal)
    return sorted(items, key=lambda item: -len(wanted & _words(text(item))))[:_MOST_RELEVANT]


def _words(text: str) -> set[str]:
    return set(_WORD.findall(unaccented(text).casefold()))
