"""Every task and feedback, and what they add up to in each project and domain."""

import math
from collections.abc import Container, Iterable, Mapping
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

from cortex.documents.records import canonical_json, digest
from cortex.learning.facts import SCORES, Attribution, Feedback, Outcome, Task, unit
from cortex.learning.forecast import Recent, chance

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


class Episode(NamedTuple):
    task: Task
    feedback: Feedback


class Experience:
    def __init__(self, scope: tuple[str, str]) -> None:
        self.scope = scope
        self.tally = Tally()
        self.pressures = dict.fromkeys(_PRESSURES.values(), 0.0)
        self.strategies: dict[str, Tally] = {}
        self.episodes: list[Episode] = []
        self._recent: dict[str, Recent] = {}

    def learn(self, task: Task, feedback: Feedback) -> None:
        self.tally.count(feedback)
        self.strategies.setdefault(task.strategy_id, Tally()).count(feedback)
        if name := _PRESSURES.get(feedback.attribution):
            self.pressures[name] = _averaged(self.pressures[name], feedback.difference)
        self.episodes.append(Episode(task, feedback))
        recent = self._recent.get(task.strategy_id, Recent())
        self._recent[task.strategy_id] = recent.after(SCORES[feedback.outcome])

    def strategy(self, identifier: str) -> Tally:
        return self.strategies.get(identifier, Tally())

    def probability(self, strategy_id: str) -> float:
        others = (each for name, each in self._recent.items() if name != strategy_id)
        return chance(self._recent.get(strategy_id, Recent()), others)

    def is_failing(self, strategy_id: str) -> bool:
        """By its own outcomes, weighed as they are for its chance."""
        return chance(self._recent.get(strategy_id, Recent()), ()) < 0.5

    def strategy_figures(self, identifier: str) -> dict[str, Any]:
        probability = {"expected_success_probability": self.probability(identifier)}
        return asdict(self.strategy(identifier)) | probability

    def entropy(self) -> float | None:
        """How evenly the uses are spread: 0 is always one strategy, and 1 is all alike."""
        if self.tally.uses < 2:
            return None
        shares = [each.uses / self.tally.uses for each in self.strategies.values() if each.uses]
        if len(shares) == 1:
            return 0.0
        return unit(-sum(share * math.log(share) for share in shares) / math.log(len(shares)))

    def world_lessons(self) -> list[Feedback]:
        """Oldest first."""
        return [e for _, e in self.episodes if e.attribution is Attribution.WORLD and e.lesson]

    def patterns(self) -> list[WorldPattern]:
        return [pattern for pattern, _ in self.sightings()]

    def sightings(self) -> list[tuple[WorldPattern, list[str]]]:
        """Each pattern, with the tasks that met it."""
        found = []
        for group in _by_lesson(self.world_lessons()):
            statement, sources = group[0].lesson or "", set().union(*map(_sources, group))
            if len(group) > 1 and len(sources) > 1:
                wording = " ".join(statement.casefold().split()).rstrip(".")
                name = "pattern-" + digest(canonical_json([*self.scope, wording]))[-12:]
                confidence = unit(0.5 + 0.1 * len(sources))
                pattern = WorldPattern(name, statement, confidence, len(sources), *self.scope)
                found.append((pattern, [each.task_id for each in group]))
        return found

    def figures(self) -> Mapping[str, Any]:
        return {**asdict(self.tally), **self.pressures, "strategy_entropy": self.entropy()}


def _by_lesson(events: list[Feedback]) -> list[list[Feedback]]:
    """Together are those with one gist, and those that were found to restate one another."""
    if len(events) < 2:
        return [events] if events else []
    from cortex.search.statements import gists

    groups: dict[str, list[Feedback]] = {}
    first_of: dict[object, str] = {}
    for event, gist in zip(events, gists([each.lesson or "" for each in events]), strict=True):
        said = gist if gist.terms else event.lesson
        first = first_of.get(said) or first_of.get(event.restates) or event.id
        first_of[said] = first_of[event.id] = first
        groups.setdefault(first, []).append(event)
    return list(groups.values())


def _sources(event: Feedback) -> set[str]:
    witnesses = [each for each in event.evidence if not each.passed] or event.evidence
    return {each.source_id or event.task_id for each in witnesses}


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

    def recent_failures(self, without: Container[str] = ()) -> list[Feedback]:
        """Newest first, and of none of the tasks `without`."""
        events = (each for task, each in self.feedback.items() if task not in without)
        failed = [each for each in events if each.outcome is Outcome.FAILURE]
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
                ((*scope, name), experience.strategy_figures(name))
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
