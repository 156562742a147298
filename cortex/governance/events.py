"""What a rule can judge: each event, its variables, and what enforces it."""

from typing import NamedTuple


class Event(NamedTuple):
    variables: tuple[str, ...]
    enforced_by: tuple[str, ...]
    is_in_project: bool
    """The catalogue belongs to the whole workspace, so no project chooses its rules."""


CATALOGUE_ATOM = "catalogue.atom"
CATALOGUE_CHANGE = "catalogue.change"
TOOL_CALL = "tool.call"

_DOORS = ("CLI", "MCP", "REST")
EVENTS = {
    CATALOGUE_ATOM: Event(("atom",), ("validate",), False),
    CATALOGUE_CHANGE: Event(("change",), ("validate --since", "bump"), False),
    "mission.move": Event(("subject", "to", "actor"), _DOORS, True),
    "memory.store": Event(("note",), _DOORS, True),
    TOOL_CALL: Event(("tool", "profile"), ("agent hook", "governance check"), True),
}
