"""What the rules in force are, and what they would say of an event."""

import builtins
from collections.abc import Mapping
from dataclasses import dataclass

from cortex.context.context import Context
from cortex.context.enforcement import enforce_at, rules_in_force
from cortex.context.projects import project_to_read
from cortex.context.rulebooks import read_rulebook
from cortex.documents.spelling import did_you_mean
from cortex.governance.rule_atoms import read_rule
from cortex.governance.rulebook import EVENTS, TOOL_CALL, Rule
from cortex.model.terms import Status
from cortex.problems import Refusal
from cortex.secrets import redact
from cortex.versions.state import State


@dataclass(frozen=True, slots=True)
class RuleView:
    id: str
    label: str
    axis: str | None
    event: str | None
    deny: str | None
    message: str
    enforced_by: tuple[str, ...]
    """Empty for advice, which agents read and nothing enforces."""
    enforcement: str
    """The same in words: where it is enforced, `advice`, or why it is not in force."""
    source: str
    """`workspace`; `HEAD`, for what only the last commit has; or an installed `ID@VERSION`."""
    path: str
    fault: str | None
    """Why it cannot be read. It then refuses every event that it might have judged."""


@dataclass(frozen=True, slots=True)
class Clearance:
    """An event that no rule denies. This is not a permission: the host still decides."""

    event: str
    rules: tuple[str, ...]
    """The ids of the rules that judged it."""
    allowed: bool = True


class Governance:
    def __init__(self, context: Context) -> None:
        self._context = context

    def list(self, *, project: str | None = None) -> builtins.list[RuleView]:
        """The rules and advice in force, with those that only HEAD still has."""
        rules = rules_in_force(self._context.root, self._known(project))
        return [_view(rule) for rule in sorted(rules, key=lambda rule: rule.id)]

    def check(
        self, variables: Mapping[str, object], *, event: str = TOOL_CALL, project: str | None = None
    ) -> Clearance:
        """Judge an event without carrying it out. A denial raises `governance-violation`."""
        if event not in EVENTS:
            hint = did_you_mean(event, EVENTS, f"The events are: {', '.join(EVENTS)}.")
            raise Refusal("invalid-value", 422, f'"{event}" is not an event', hint)
        names = EVENTS[event].variables
        hint = f"The variables of {event} are: {', '.join(names)}."
        for name in (name for name in variables if name not in names):
            raise Refusal("invalid-value", 422, f'"{name}" is not a variable', hint)
        if not isinstance(first := variables.get(names[0]), Mapping):
            raise Refusal("missing-field", 422, f'"{names[0]}" must be given, as a mapping', hint)
        if event == TOOL_CALL:
            variables = {**variables, "tool": _tool(first)}
        rules = enforce_at(self._context.root, event, [variables], self._known(project))
        return Clearance(event, tuple(dict.fromkeys(rule.id for rule in rules)))

    def _known(self, project: str | None) -> str | None:
        return project and project_to_read(self._context, project)


def rule_views(state: State) -> list[RuleView]:
    """Every rule and piece of advice that a state holds or has installed, in force or not."""
    views = [_view(rule) for rule in read_rulebook(state.catalogue).in_force(None)]
    for atom in state.catalogue.governing():
        if atom.status is not Status.ACTIVE and (rule := read_rule(atom)):
            views.append(_view(rule, atom.status))
    return sorted(views, key=lambda view: view.id)


def _view(rule: Rule, status: Status = Status.ACTIVE) -> RuleView:
    events = [e for name, e in EVENTS.items() if rule.judges(name) and status is Status.ACTIVE]
    places = tuple(dict.fromkeys(place for event in events for place in event.enforced_by))
    words = ", ".join(places) or "advice"
    return RuleView(
        id=rule.id,
        label=rule.label,
        axis=rule.axis,
        event=rule.event,
        deny=rule.deny and redact(rule.deny),
        message=rule.message,
        enforced_by=places,
        enforcement=words if status is Status.ACTIVE else f"not in force ({status})",
        source=rule.source,
        path=rule.path,
        fault=rule.fault,
    )


def _tool(given: Mapping[str, object]) -> dict[str, object]:
    if not (isinstance(name := given.get("name"), str) and name):
        hint = 'Give it as in {"tool": {"name": "Bash", "input": {"command": "ls"}}}.'
        raise Refusal("missing-field", 422, "the tool has no name", hint)
    return {"name": name, "input": {} if given.get("input") is None else given["input"]}
