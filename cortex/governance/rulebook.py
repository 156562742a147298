"""The events that a rule can judge, and the rules of one tree as plain data that can be cached."""

from collections.abc import Iterable
from typing import Any, NamedTuple

WORKSPACE = "workspace"
HEAD = "HEAD"


CATALOGUE_ATOM = "catalogue.atom"
CATALOGUE_CHANGE = "catalogue.change"
TOOL_CALL = "tool.call"

_DOORS = ("CLI", "MCP", "REST")


class Rule(NamedTuple):
    """A governance atom, or a file that should have given one. Advice has no event and no fault."""

    id: str
    path: str
    line: int = 1
    label: str = ""
    axis: str | None = None
    event: str | None = None
    deny: str | None = None
    message: str = ""
    source: str = WORKSPACE
    """`workspace`, `HEAD`, or the installed release that holds it, as `ID@VERSION`."""
    fault: str | None = None
    """Why it cannot be read. It then refuses its event, or every event if it names none."""

    def judges(self, event: str) -> bool:
        return self.event == event or (self.event is None and self.fault is not None)


class Rulebook(NamedTuple):
    active: list[Rule]
    """The workspace's own."""
    chosen: dict[str, list[Rule]]
    """For each project that names packs, the rules that stand in place of `active`."""
    installed: dict[str, list[Rule]]
    """By project."""
    implied: str | None
    """The project that is meant when none is named, if there is just one."""

    def in_force(self, project: str | None) -> list[Rule]:
        """Outside any project, what every project has installed is in force."""
        if project is None:
            return distinct(self.active, *self.installed.values())
        return distinct(self.chosen.get(project, self.active), self.installed.get(project, ()))

    @classmethod
    def from_json(cls, stored: Any) -> "Rulebook":
        active, *by_project, implied = stored
        chosen, installed = (
            {project: [Rule(*row) for row in rows] for project, rows in each.items()}
            for each in by_project
        )
        return cls([Rule(*row) for row in active], chosen, installed, implied)


NO_RULES = Rulebook([], {}, {}, None)


def distinct(*groups: Iterable[Rule]) -> list[Rule]:
    """Each rule once, from the first group that has it. Two versions of one are two rules."""
    found: dict[object, Rule] = {}
    for rules in groups:
        for rule in rules:
            found.setdefault((rule.id, rule.event, rule.deny, rule.fault), rule)
    return list(found.values())


class Event(NamedTuple):
    variables: tuple[str, ...]
    enforced_by: tuple[str, ...]
    is_in_project: bool
    """The catalogue belongs to the whole workspace, so no project chooses its rules."""


EVENTS = {
    CATALOGUE_ATOM: Event(("atom",), ("validate",), False),
    CATALOGUE_CHANGE: Event(("change",), ("validate --since", "bump"), False),
    "mission.move": Event(("subject", "to", "actor"), _DOORS, True),
    "memory.store": Event(("note",), _DOORS, True),
    TOOL_CALL: Event(("tool", "profile"), ("agent hook", "governance check"), True),
}
