"""What Claude Code gives a hook, and what it takes for an answer."""

import os
import re
from collections.abc import Mapping
from typing import Any

from cortex.model.hook import Event, HookProtocol, Stage

_NAMES = {
    Stage.START: "SessionStart",
    Stage.BEFORE_CALL: "PreToolUse",
    Stage.AFTER_CALL: "PostToolUse",
}
_EDITORS = frozenset({"Edit", "MultiEdit", "Write", "NotebookEdit"})
_SEARCHES = r"Grep|Glob|mcp__(?!.*(?:knowledge|memory|cortex_)).*search.*"
_FAILURES = ("isError", "is_error", "interrupted")
# The model is not shown all of a longer text.
_MOST_CHARACTERS = 10_000


def _read(fields: Mapping[str, Any]) -> Event:
    name, tool = _text(fields, "hook_event_name"), _text(fields, "tool_name")
    given, response = fields.get("tool_input"), fields.get("tool_response")
    file = _text(given, "file_path") or _text(given, "notebook_path")
    stage = next((stage for stage, known in _NAMES.items() if known == name), None)
    return Event(
        stage=stage,
        session=_text(fields, "session_id"),
        agent=_text(fields, "agent_id") or _text(fields, "agent_type"),
        # An agent that came in a plugin is reported as `PLUGIN:NAME`, and is the same profile.
        profile=_text(fields, "agent_type").rpartition(":")[2],
        tool=tool,
        arguments=given,
        response=response,
        has_failed=isinstance(response, dict) and any(map(response.get, _FAILURES)),
        command=_text(given, "command") if tool in ("Bash", "PowerShell") else "",
        file=file if tool in (*_EDITORS, "Read", "NotebookRead") else "",
        is_edit=tool in _EDITORS,
        is_search=stage is Stage.AFTER_CALL and re.fullmatch(_SEARCHES, tool) is not None,
        searched=_text(given, "path"),
        cwd=_text(fields, "cwd"),
        first_folder=os.getenv("CLAUDE_PROJECT_DIR", ""),
    )


def _reply(stage: Stage, denial: str | None, context: str | None) -> dict[str, object]:
    if denial:
        said = {"permissionDecision": "deny", "permissionDecisionReason": denial[:_MOST_CHARACTERS]}
    else:
        said = {"additionalContext": (context or "")[:_MOST_CHARACTERS]}
    return {"hookSpecificOutput": {"hookEventName": _NAMES[stage], **said}}


def _text(mapping: object, key: str) -> str:
    value = mapping.get(key) if isinstance(mapping, dict) else None
    return value if isinstance(value, str) else ""


HOOK = HookProtocol(_NAMES[Stage.BEFORE_CALL], _read, _reply)
