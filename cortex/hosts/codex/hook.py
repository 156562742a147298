"""What Codex gives a hook. It has Claude Code's shape, and edits files by patches."""

from collections.abc import Mapping
from typing import Any

from cortex.hosts.calls import STAGES, nested_reply, read_event, text_at
from cortex.model.hook import Event, HookProtocol

_TOOLS = {"exec_command": "Bash", "shell_command": "Bash", "spawn_agent": "Agent"}


def _read(fields: Mapping[str, Any]) -> Event:
    stage, tool = STAGES.get(text_at(fields, "hook_event_name")), text_at(fields, "tool_name")
    return read_event(fields, stage, _TOOLS.get(tool, tool))


HOOK = HookProtocol("PreToolUse", _read, nested_reply)
