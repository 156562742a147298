"""What the plugin that Cortex writes for OpenCode gives a hook, and takes for an answer."""

from collections.abc import Mapping
from typing import Any

from cortex.hosts.calls import STAGES, nested_reply, read_event, server_tool, text_at
from cortex.model.hook import Event, HookProtocol

_TOOLS = {
    "bash": "Bash",
    "read": "Read",
    "edit": "Edit",
    "multiedit": "MultiEdit",
    "write": "Write",
    "apply_patch": "apply_patch",
    "patch": "apply_patch",
    "grep": "Grep",
    "glob": "Glob",
    "list": "Glob",
    "webfetch": "WebFetch",
    "websearch": "WebSearch",
    "task": "Agent",
    "skill": "Skill",
    "todowrite": "TodoWrite",
}


def _read(fields: Mapping[str, Any]) -> Event:
    stage, tool = STAGES.get(text_at(fields, "hook_event_name")), text_at(fields, "tool_name")
    tool = _TOOLS.get(tool) or server_tool(tool, "_", lambda: list(fields.get("servers") or ()))
    return read_event(fields, stage, tool)


HOOK = HookProtocol("PreToolUse", _read, nested_reply)
