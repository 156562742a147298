"""Every task and feedback, wherever they are stored, and the state that they give."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from cortex.learning.experience import Experience, Tally, WorldPattern
from cortex.learning.facts import Feedback, Outcome, Task

_RECENT_FAILURES = 10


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
