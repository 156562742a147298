"""What Copilot gives a hook, in its CLI's two spellings and in VS Code's, and its answer."""

import contextlib
import json
import os
from collections.abc import Mapping
from typing import Any

from cortex.hosts.calls import STAGES, nested_reply, read_event, server_tool, text_at
from cortex.model.hook import Event, HookProtocol, Stage

_NAMES = {
    "Bash": "bash run_in_terminal runInTerminal",
    "PowerShell": "powershell",
    "Read": "view read_file readFile",
    "Write": "create create_file createFile",
    "Edit": "edit str_replace_editor replace_string_in_file insert_edit_into_file",
    "Grep": "grep rg grep_search",
    "Glob": "glob file_search",
    "WebFetch": "web_fetch fetch_webpage",
    "WebSearch": "web_search",
    "Agent": "task Task runSubagent",
    "Skill": "skill",
}
TOOLS = {name: tool for tool, names in _NAMES.items() for name in names.split()}
_SERVER_FILES = (".mcp.json", ".github/mcp.json", "~/.copilot/mcp-config.json")


def _read(fields: Mapping[str, Any]) -> Event:
    if not (name := text_at(fields, "hook_event_name")):
        name, fields = _from_camel_case(fields)
    stage, tool = STAGES.get(name[:1].upper() + name[1:]), text_at(fields, "tool_name")
    tool = TOOLS.get(tool) or server_tool(tool, "-", lambda: _servers(text_at(fields, "cwd")))
    result = {"tool_response": fields.get("tool_result")}
    return read_event({**result, **fields}, stage, tool, os.getenv("COPILOT_PROJECT_DIR", ""))


def _from_camel_case(fields: Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
    """Such an event does not name itself, and may have its arguments as text."""
    tells = {"toolResult": "PostToolUse", "toolName": "PreToolUse", "source": "SessionStart"}
    given = fields.get("toolArgs")
    with contextlib.suppress(TypeError, ValueError):
        given = json.loads(given or "")
    return next((name for key, name in tells.items() if key in fields), ""), {
        "cwd": fields.get("cwd"),
        "session_id": fields.get("sessionId"),
        "tool_name": fields.get("toolName"),
        "tool_input": given,
        "tool_response": fields.get("toolResult"),
    }


def _servers(cwd: str) -> list[str]:
    names: list[str] = []
    for path in (os.path.join(cwd, os.path.expanduser(each)) for each in _SERVER_FILES):
        with contextlib.suppress(OSError, ValueError, KeyError, TypeError), open(path, "rb") as f:
            names += json.load(f)["mcpServers"]
    return names


def _reply(stage: Stage, denial: str | None, context: str | None) -> dict[str, object]:
    """The CLI reads the keys at the top, and VS Code the same keys one level down."""
    nested: dict[str, Any] = nested_reply(stage, denial, context)
    return {
        **{k: v for k, v in nested["hookSpecificOutput"].items() if k != "hookEventName"},
        **nested,
    }


HOOK = HookProtocol("reToolUse|toolArgs", _read, _reply)
