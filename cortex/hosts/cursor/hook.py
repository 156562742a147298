"""What Cursor gives a hook, and what it takes for an answer."""

import contextlib
import json
import os
from collections.abc import Mapping
from typing import Any

from cortex.hosts.calls import MOST_CHARACTERS, read_event, text_at
from cortex.model.hook import Event, HookProtocol, Stage

TOOLS = {"Shell": "Bash", "Delete": "Edit", "StrReplace": "Edit", "Task": "Agent"}
# These events have the arguments at the top, and name no tool.
_ONE_TOOL = {"beforeShellExecution": "Bash", "beforeReadFile": "Read"}
_STAGES = {
    "sessionStart": Stage.START,
    "postToolUse": Stage.AFTER_CALL,
    **dict.fromkeys(("preToolUse", "beforeMCPExecution", *_ONE_TOOL), Stage.BEFORE_CALL),
}


def _read(fields: Mapping[str, Any]) -> Event:
    name, tool = text_at(fields, "hook_event_name"), text_at(fields, "tool_name")
    given, roots = fields.get("tool_input"), fields.get("workspace_roots")
    with contextlib.suppress(TypeError, ValueError):
        given = json.loads(given or "")
    if name in _ONE_TOOL:
        tool, given = (
            _ONE_TOOL[name],
            {k: fields[k] for k in ("command", "file_path") if k in fields},
        )
    elif name == "beforeMCPExecution" or tool.startswith("MCP:"):
        tool = f"mcp__{text_at(fields, 'mcp_server_name')}__{tool.removeprefix('MCP:')}"
    start = str(roots[0]) if roots and isinstance(roots, list) else os.getenv("CURSOR_PROJECT_DIR")
    usual = {
        "cwd": text_at(fields, "cwd") or start,
        "session_id": text_at(fields, "conversation_id", "session_id"),
        "tool_input": given,
        "tool_response": fields.get("tool_output"),
    }
    return read_event(usual, _STAGES.get(name), TOOLS.get(tool, tool), start or "")


def _reply(stage: Stage, denial: str | None, context: str | None) -> dict[str, object]:
    if denial:
        reason = denial[:MOST_CHARACTERS]
        return {"permission": "deny", "user_message": reason, "agent_message": reason}
    # Before a call, the only answers are to allow it and to deny it.
    is_heard = stage is not Stage.BEFORE_CALL
    return {"additional_context": (context or "")[:MOST_CHARACTERS]} if is_heard else {}


HOOK = HookProtocol("preToolUse|before(Shell|MCP|Read)", _read, _reply)
