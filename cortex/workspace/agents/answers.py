"""Answers one event of Claude Code's hook: with a denial, with context, or with nothing."""

import json
import os
from pathlib import Path
from typing import BinaryIO, NamedTuple

from cortex.documents.text import decode
from cortex.governance.events import hook_profile
from cortex.limits import HOOK_EVENT
from cortex.problems import Refusal, Unreadable
from cortex.workspace.agents import gate
from cortex.workspace.agents.event import Event
from cortex.workspace.agents.scratch import forget_old
from cortex.workspace.agents.verdict import verdict

BEFORE_CALL = "PreToolUse"
# The host does not show the model all of a longer text.
_MOST_CHARACTERS = 10_000


class Answer(NamedTuple):
    """It has no way to say `allow`, which would skip the user's own permission prompt."""

    event: str = ""
    denial: str | None = None
    context: str | None = None
    trouble: str | None = None
    """What went wrong in work that must never block a call."""

    def to_json(self) -> dict[str, object]:
        if self.denial:
            reason = self.denial[:_MOST_CHARACTERS]
            said = {"permissionDecision": "deny", "permissionDecisionReason": reason}
        else:
            said = {"additionalContext": (self.context or "")[:_MOST_CHARACTERS]}
        return {"hookSpecificOutput": {"hookEventName": self.event, **said}}


def answer(stream: BinaryIO, start: Path, project: str | None = None) -> Answer:
    """Never raises: a hook that fails lets the call through."""
    data = stream.read(HOOK_EVENT.size + 1)
    # The host expects all that it writes to be taken.
    rest = [BEFORE_CALL.encode() in piece for piece in iter(lambda: stream.read(1 << 20), b"")]
    name = BEFORE_CALL if BEFORE_CALL.encode() in data or any(rest) else ""
    try:
        HOOK_EVENT.check(len(data))
        fields = json.loads(decode(data).text)
        if not isinstance(fields, dict):
            raise ValueError("the event is not a JSON object")
        event = Event(fields, start)
        name = event.text("hook_event_name")
        if name not in _HANDLERS or not (roots := event.roots()):
            return Answer()
        return _HANDLERS[name](event, roots, project)._replace(event=name)
    except Exception as fault:
        trouble = f"Cortex could not handle this hook event: {_cause(fault)}"
        return Answer(name, denial=trouble) if name == BEFORE_CALL else Answer(trouble=trouble)


def _at_start(event: Event, roots: list[Path], project: str | None) -> Answer:
    from cortex.storage import journal
    from cortex.workspace.agents.briefing import brief

    root, agent = roots[0], hook_profile(event.fields) or None
    try:
        journal.recover(root)
        forget_old(root)
        return Answer(context=brief(root, agent, _known(root, project), gate.is_on(root)))
    except Refusal as refusal:
        return Answer(context=f"Cortex cannot give its brief: {_cause(refusal)}")


def _before_call(event: Event, roots: list[Path], project: str | None) -> Answer:
    verdicts = [verdict(root, event, _known(root, project)) for root in roots]
    if denial := next((each.denial for each in verdicts if each.denial), None):
        return Answer(denial=denial)
    # Broken rules deny the searches too, so the gate must not stand in the way of a repair.
    if any(each.is_repair for each in verdicts):
        return Answer()
    if denial := gate.objection(roots[-1], event):
        return Answer(denial=denial)
    if not event.file or not _wants_notes():
        return Answer()
    from cortex.workspace.agents.file_notes import before_call

    try:
        return Answer(context=before_call(roots[0], event))
    except Exception as fault:
        return Answer(trouble=f"Cortex could not look for notes: {_cause(fault)}")


def _after_call(event: Event, roots: list[Path], project: str | None) -> Answer:
    from cortex.workspace.agents.file_notes import after_search

    gate.note_searches(roots[-1], event)
    return Answer(context=after_search(roots[0], event) if _wants_notes() else None)


def _wants_notes() -> bool:
    return os.getenv("CORTEX_NOTES", "").strip().lower() not in ("off", "0", "false", "no")


def _known(root: Path, project: str | None) -> str | None:
    """A misspelt project has no rules of its own, so it would lift the installed ones."""
    return project if project and (root / "projects" / project / "project.md").is_file() else None


def _cause(fault: Exception) -> str:
    return (
        f"{fault.message}. {fault.hint}" if isinstance(fault, Refusal | Unreadable) else str(fault)
    )


_HANDLERS = {"SessionStart": _at_start, BEFORE_CALL: _before_call, "PostToolUse": _after_call}
