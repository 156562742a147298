"""The two facts that the loop stores, a task and its feedback. All else is computed from them."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from enum import StrEnum
from typing import Any

from cortex.documents.forms import Submission, read_form
from cortex.problems import Refusal


class Outcome(StrEnum):
    SUCCESS = "success"
    PARTIAL = "partial"
    FAILURE = "failure"


class Attribution(StrEnum):
    WORLD = "world"
    CAPABILITY = "capability"
    STRATEGY = "strategy"
    EVIDENCE = "evidence"
    UNKNOWN = "unknown"


SCORES = {Outcome.SUCCESS: 1.0, Outcome.PARTIAL: 0.5, Outcome.FAILURE: 0.0}


def unit(number: float) -> float:
    """Every figure of the loop is between 0 and 1, to three places."""
    return round(float(max(0, min(1, number))), 3)


@dataclass(frozen=True, slots=True)
class Criterion:
    id: str
    description: str
    required: bool = True


@dataclass(frozen=True, slots=True)
class Evidence:
    kind: str
    summary: str
    passed: bool
    acceptance_id: str | None = None
    source_id: str | None = None

    def to_json(self) -> dict[str, Any]:
        return {key: value for key, value in asdict(self).items() if value is not None}

    @classmethod
    def from_json(cls, item: Mapping[str, Any]) -> "Evidence":
        ids = (str(item[key]) if item.get(key) else None for key in ("acceptance_id", "source_id"))
        return cls(str(item["kind"]), str(item["summary"]), item["passed"] is True, *ids)


@dataclass(frozen=True, slots=True)
class Task:
    """What a preflight leaves behind: the task, what it must prove, and what was predicted."""

    id: str
    goal: str
    domain: str
    project_id: str
    strategy_id: str
    stakes: str
    at: str
    expected_success_probability: float
    acceptance_evidence: tuple[Criterion, ...]
    files: tuple[str, ...] = ()

    @property
    def scope(self) -> tuple[str, str]:
        return self.project_id, self.domain

    def to_json(self) -> dict[str, Any]:
        criteria = list(map(asdict, self.acceptance_evidence))
        return asdict(self) | {"acceptance_evidence": criteria, "files": list(self.files)}

    @classmethod
    def from_json(cls, item: Mapping[str, Any]) -> "Task":
        texts = ("id", "goal", "domain", "project_id", "strategy_id", "stakes", "at")
        return cls(
            **{key: str(item[key]) for key in texts},
            expected_success_probability=unit(item["expected_success_probability"]),
            acceptance_evidence=tuple(
                Criterion(str(each["id"]), str(each["description"]), bool(each["required"]))
                for each in item["acceptance_evidence"]
            ),
            files=tuple(map(str, item.get("files", ()))),
        )


@dataclass(frozen=True, slots=True)
class Feedback:
    id: str
    at: str
    task_id: str
    outcome: Outcome
    expected_success_probability: float
    attribution: Attribution
    attribution_source: str
    evidence: tuple[Evidence, ...]
    lesson: str | None
    files: tuple[str, ...] = ()
    """Those that the attempt touched."""
    restates: str | None = None
    """An earlier feedback with the same lesson. It is kept, since not every clone has the model."""

    @property
    def difference(self) -> float:
        return unit(abs(self.expected_success_probability - SCORES[self.outcome]))

    def to_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "at": self.at,
            "task_id": self.task_id,
            "outcome": self.outcome.value,
            "outcome_score": SCORES[self.outcome],
            "expected_success_probability": self.expected_success_probability,
            "difference": self.difference,
            "attribution": self.attribution.value,
            "attribution_source": self.attribution_source,
            "evidence": [each.to_json() for each in self.evidence],
            "lesson": self.lesson,
            "files": list(self.files),
            "restates": self.restates,
        }

    @classmethod
    def from_json(cls, item: Mapping[str, Any]) -> "Feedback":
        return cls(
            **{key: str(item[key]) for key in ("id", "at", "task_id", "attribution_source")},
            outcome=Outcome(item["outcome"]),
            expected_success_probability=unit(item["expected_success_probability"]),
            attribution=Attribution(item["attribution"]),
            evidence=tuple(map(Evidence.from_json, item["evidence"])),
            lesson=str(item["lesson"]) if item["lesson"] else None,
            files=tuple(map(str, item.get("files", ()))),
            restates=str(item["restates"]) if item.get("restates") else None,
        )


class CordisValidationError(Refusal, ValueError):
    """A preflight or a feedback that is refused. Nothing is written, and the task stays open."""

    def __init__(
        self, message: str, hint: str = "", code: str = "invalid-feedback", status: int = 422
    ) -> None:
        super().__init__(code, status, message, hint)

    def __str__(self) -> str:
        return f"{self.message}. {self.hint}" if self.hint else self.message

    @classmethod
    def of(cls, refusal: Refusal) -> "CordisValidationError":
        same = cls(refusal.message, refusal.hint, refusal.code, refusal.status)
        same.details = refusal.details
        return same


def read_request(submission: Submission, schema_name: str) -> dict[str, Any]:
    try:
        return read_form(submission, schema_name).values
    except Refusal as refusal:
        raise CordisValidationError.of(refusal) from None
