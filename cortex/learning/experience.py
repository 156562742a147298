"""Every task and feedback, and what they add up to in each project and domain."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from cortex.documents.records import canonical_json, digest
from cortex.learning.facts import Attribution, Feedback, Outcome, Task, unit

_RATE = 0.2
_PRESSURES = {
    Attribution.STRATEGY: "review_pressure",
    Attribution.WORLD: "world_uncertainty",
    Attribution.CAPABILITY: "capability_uncertainty",
}

_RECENT_FAILURES = 10


def _averaged(average: float, difference: float) -> float:
    return unit((1 - _RATE) * average + _RATE * difference)


@dataclass(slots=True)
class Tally:
    uses: int = 0
    successes: int = 0
    failures: int = 0
    partials: int = 0
    calibration_error: float = 0.0

    @property
    def has_failed(self) -> bool:
        return self.failures > self.successes

    def count(self, feedback: Feedback) -> None:
        self.uses += 1
        self.successes += feedback.outcome is Outcome.SUCCESS
        self.failures += feedback.outcome is Outcome.FAILURE
        self.partials += feedback.outcome is Outcome.PARTIAL
        self.calibration_error = _averaged(self.calibration_error, feedback.difference)


@dataclass(frozen=True, slots=True)
class WorldPattern:
    id: str
    statement: str
    confidence: float
    evidence_count: int
    """The number of different sources."""
    project_id: str
    domain: str


@dataclass(slots=True)
class _Sightings:
    statement: str
    tasks: set[str] = field(default_factory=set)
    sources: set[str] = field(default_factory=set)


class Experience:
    def __init__(self, scope: tuple[str, str]) -> None:
        self.scope = scope
        self.tally = Tally()
        self.pressures = dict.fromkeys(_PRESSURES.values(), 0.0)
        self.strategies: dict[str, Tally] = {}
        self.episodes: list[tuple[Task, Feedback]] = []
        self._lessons: dict[str, _Sightings] = {}

    def learn(self, task: Task, feedback: Feedback) -> None:
        self.tally.count(feedback)
        self.strategies.setdefault(task.strategy_id, Tally()).count(feedback)
        if name := _PRESSURES.get(feedback.attribution):
            self.pressures[name] = _averaged(self.pressures[name], feedback.difference)
        self.episodes.append((task, feedback))
        if feedback.attribution is Attribution.WORLD and feedback.lesson:
            wording = " ".join(feedback.lesson.casefold().split()).rstrip(".")
            seen = self._lessons.setdefault(wording, _Sightings(feedback.lesson))
            witnesses = [each for each in feedback.evidence if not each.passed] or feedback.evidence
            seen.tasks.add(task.id)
            seen.sources.update(each.source_id or task.id for each in witnesses)

    def strategy(self, identifier: str) -> Tally:
        return self.strategies.get(identifier, Tally())

    def probability(self, strategy_id: str) -> float:
        strategy = self.strategy(strategy_id)
        doubt = 0.35 * strategy.calibration_error + 0.5 * self.tally.calibration_error
        return unit((strategy.successes + 1) / (strategy.uses + 2) - doubt)

    def entropy(self) -> float | None:
        """How evenly the uses are spread: 0 is always one strategy, and 1 is all alike."""
        if self.tally.uses < 2:
            return None
        shares = [each.uses / self.tally.uses for each in self.strategies.values() if each.uses]
        if len(shares) == 1:
            return 0.0
        return unit(-sum(share * math.log(share) for share in shares) / math.log(len(shares)))

    def patterns(self) -> list[WorldPattern]:
        return [
            WorldPattern(
                "pattern-" + digest(canonical_json([*self.scope, wording]))[-12:],
                seen.statement,
                unit(0.5 + 0.1 * len(seen.sources)),
                len(seen.sources),
                *self.scope,
            )
            for wording, seen in self._lessons.items()
            if len(seen.tasks) > 1 and len(seen.sources) > 1
        ]

    def figures(self) -> Mapping[str, Any]:
        return {**asdict(self.tally), **self.pressures, "strategy_entropy": self.entropy()}


class Ledger:
    def __init__(self, tasks: Iterable[Task] = (), feedback: Iterable[Feedback] = ()) -> None:
        """`feedback` is oldest first: moving averages depend on the order."""
        self.tasks: dict[str, Task] = {}
        self.feedback: dict[str, Feedback] = {}
        """By task id."""
        self._experience: dict[tuple[str, str], Experience] = {}
        for task in tasks:
            self.open(task)
        for each in feedback:
            self.close(each)

    def open(self, task: Task) -> None:
        self.tasks[task.id] = task
        experience = self._experience.setdefault(task.scope, Experience(task.scope))
        experience.strategies.setdefault(task.strategy_id, Tally())

    def close(self, feedback: Feedback) -> None:
        task = self.tasks[feedback.task_id]
        self.feedback[task.id] = feedback
        self._experience[task.scope].learn(task, feedback)

    def experience(self, scope: tuple[str, str]) -> Experience:
        return self._experience.get(scope) or Experience(scope)

    def patterns(self) -> list[WorldPattern]:
        return [p for scope in sorted(self._experience) for p in self.experience(scope).patterns()]

    def recent_failures(self) -> list[Feedback]:
        """Newest first."""
        failed = [each for each in self.feedback.values() if each.outcome is Outcome.FAILURE]
        return failed[::-1][:_RECENT_FAILURES]

    def status(self) -> dict[str, Any]:
        scopes = sorted(self._experience.items())
        return {
            "task_count": len(self.tasks),
            "feedback_count": len(self.feedback),
            "episode_count": sum(len(experience.episodes) for _, experience in scopes),
            "world_pattern_count": len(self.patterns()),
            "domains": _keyed((scope, dict(experience.figures())) for scope, experience in scopes),
            "strategies": _keyed(
                ((*scope, name), asdict(experience.strategies[name]))
                for scope, experience in scopes
                for name in sorted(experience.strategies)
            ),
            "recent_failures": [each.to_json() for each in self.recent_failures()],
        }


def _keyed(rows: Iterable[tuple[tuple[str, ...], Any]]) -> dict[str, Any]:
    """Keys such as `project:domain`. Where names with colons would clash, the later is escaped."""
    keyed: dict[str, Any] = {}
    for names, value in rows:
        key = ":".join(names)
        keyed[":".join(n.replace(":", "\\:") for n in names) if key in keyed else key] = value
    return keyed
