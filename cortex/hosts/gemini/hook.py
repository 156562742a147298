"""What Gemini CLI gives a hook, and what it takes for an answer."""

import os
import re
from collections.abc import Mapping
from typing import Any

from cortex.hosts.calls import MOST_CHARACTERS, read_event, server_tool, text_at
from cortex.model.hook import Event, HookProtocol, Stage

TOOLS = {
    "run_shell_command": "Bash",
    "read_file": "Read",
    "read_many_files": "Read",
    "replace": "Edit",
    "write_file": "Write",
    "grep_search": "Grep",
    "glob": "Glob",
    "list_directory": "Glob",
    "web_fetch": "WebFetch",
    "google_web_search": "WebSearch",
    "invoke_agent": "Agent",
    "activate_skill": "Skill",
    "write_todos": "TodoWrite",
}
_STAGES = {
    "SessionStart": Stage.START,
    "BeforeTool": Stage.BEFORE_CALL,
    "AfterTool": Stage.AFTER_CALL,
}
_NAMES = {stage: name for name, stage in _STAGES.items()}


def _read(fields: Mapping[str, Any]) -> Event:
    stage, tool = _STAGES.get(text_at(fields, "hook_event_name")), text_at(fields, "tool_name")
    given = fields.get("tool_input")
    if tool.startswith("mcp_"):
        server = text_at(fields.get("mcp_context"), "server_name")
        tool = server_tool(tool.removeprefix("mcp_"), "_", lambda: [server])
    elif tool == "web_fetch" and (url := re.search(r"https?://\S+", text_at(given, "prompt"))):
        fields = {**fields, "tool_input": {"url": url[0], **fields["tool_input"]}}
    return read_event(fields, stage, TOOLS.get(tool, tool), os.getenv("GEMINI_PROJECT_DIR", ""))


def _reply(stage: Stage, denial: str | None, context: str | None) -> dict[str, object]:
    if denial:
        return {"decision": "deny", "reason": denial[:MOST_CHARACTERS]}
    said = {"hookEventName": _NAMES[stage], "additionalContext": (context or "")[:MOST_CHARACTERS]}
    return {"hookSpecificOutput": said}


HOOK = HookProtocol("BeforeTool", _read, _reply)
