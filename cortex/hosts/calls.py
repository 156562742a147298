"""Puts any host's tool call in Claude Code's names, which are those that rules are written in.

The hook imports this, so it is light.
"""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from cortex.model.hook import Call, Event, Stage

STAGES = {
    "SessionStart": Stage.START,
    "PreToolUse": Stage.BEFORE_CALL,
    "PostToolUse": Stage.AFTER_CALL,
}
EVENT_NAMES = {stage: name for name, stage in STAGES.items()}
# The model is not shown all of a longer text.
MOST_CHARACTERS = 10_000

_EDITORS = frozenset({"Edit", "MultiEdit", "Write", "NotebookEdit"})
_FILE_TOOLS = _EDITORS | {"Read", "NotebookRead"}
_SEARCHES = r"Grep|Glob|mcp__(?!.*(?:knowledge|memory|cortex_)).*search.*"
_FAILURES = ("isError", "is_error", "interrupted", "error")
_PATCHED = r"(?m)^[ \t]*\*\*\* (Add File|Update File|Delete File|Move to): (.+)$"

_FILE_KEYS = {
    "file_path": ("path", "filePath", "absolute_path"),
    "content": ("file_text", "contents"),
    "old_string": ("old_str", "oldString"),
    "new_string": ("new_str", "newString"),
}
# For each tool, its arguments with what other hosts call them.
_KEYS: Mapping[str, Mapping[str, tuple[str, ...]]] = {
    **dict.fromkeys(_FILE_TOOLS, _FILE_KEYS),
    "Bash": {"command": ("cmd",)},
    "Grep": {"pattern": ("query",), "path": ("dir_path",)},
    "Glob": {"pattern": ("query",), "path": ("dir_path",)},
    "Agent": {"subagent_type": ("agent_type", "agent_name", "agentName")},
    "Skill": {"skill": ("name",)},
}


def text_at(mapping: object, *keys: str) -> str:
    """The first of these keys that has text."""
    values = map(mapping.get, keys) if isinstance(mapping, dict) else ()
    return next((value for value in values if value and isinstance(value, str)), "")


def read_event(fields: Mapping[str, Any], stage: Stage | None, tool: str, start: str = "") -> Event:
    """`fields` have Claude Code's keys, and `start` is the folder that the host was started in."""
    cwd, response = text_at(fields, "cwd"), fields.get("tool_response")
    (tool, given), *others = _calls(tool, fields.get("tool_input"), cwd)
    return Event(
        stage=stage,
        session=text_at(fields, "session_id"),
        agent=text_at(fields, "agent_id", "agent_type"),
        # An agent that came in a plugin is reported as `PLUGIN:NAME`, and is the same profile.
        profile=text_at(fields, "agent_type").rpartition(":")[2],
        tool=tool,
        arguments=given,
        response=response,
        has_failed=isinstance(response, dict) and any(map(response.get, _FAILURES)),
        command=text_at(given, "command") if tool in ("Bash", "PowerShell") else "",
        file=text_at(given, "file_path", "notebook_path") if tool in _FILE_TOOLS else "",
        is_edit=tool in _EDITORS,
        is_search=stage is Stage.AFTER_CALL and re.fullmatch(_SEARCHES, tool) is not None,
        searched=text_at(given, "path"),
        cwd=cwd,
        first_folder=start,
        further=tuple(others),
    )


def nested_reply(stage: Stage, denial: str | None, context: str | None) -> dict[str, object]:
    """The answer that Claude Code takes, and that other hosts have come to take too."""
    if denial:
        said = {"permissionDecision": "deny", "permissionDecisionReason": denial[:MOST_CHARACTERS]}
    else:
        said = {"additionalContext": (context or "")[:MOST_CHARACTERS]}
    return {"hookSpecificOutput": {"hookEventName": EVENT_NAMES[stage], **said}}


def server_tool(name: str, mark: str, servers: Callable[[], list[str]]) -> str:
    """`mcp__SERVER__TOOL`, for a host that joins the two with a mark which either may hold."""
    if mark not in name or name.startswith("mcp__"):
        return name
    known = [server for server in servers() if name.startswith(server + mark)]
    server = max(known, key=len, default=name.partition(mark)[0])
    return f"mcp__{server}__{name.removeprefix(server + mark)}"


def _calls(tool: str, given: Any, cwd: str) -> list[Call]:
    if tool == "apply_patch" or (tool == "Edit" and not text_at(given, "file_path", "path")):
        keys = ("command", "input", "patch", "patchText")
        patch = given if isinstance(given, str) else text_at(given, *keys)
        if calls := list(_patch_calls(patch, cwd)):
            return calls
    if not isinstance(given, dict):
        return [Call(tool, given)]
    for key, others in _KEYS.get(tool, {}).items():
        if key not in given and (value := text_at(given, *others)):
            given = {**given, key: value}
    if tool in _FILE_TOOLS and (path := text_at(given, "file_path")):
        given = {**given, "file_path": _absolute(path, cwd)}
    # Codex applies a patch that is typed in its shell, too.
    is_patch = tool == "Bash" and "apply_patch" in (command := text_at(given, "command"))
    return [Call(tool, given), *(_patch_calls(command, cwd) if is_patch else ())]


def _patch_calls(patch: str, cwd: str) -> Iterator[Call]:
    """One for each file, so that a rule about a path sees them all."""
    parts = re.split(_PATCHED, patch)[1:]
    for verb, path, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        lines, file = body.split("\n"), _absolute(path.strip(), cwd)
        old, new = ("\n".join(each[1:] for each in lines if each[:1] == sign) for sign in "-+")
        if verb in ("Add File", "Move to"):
            yield Call("Write", {"file_path": file, "content": new})
        else:
            yield Call("Edit", {"file_path": file, "old_string": old, "new_string": new})


def _absolute(path: str, cwd: str) -> str:
    is_rooted = re.match(r"[/\\~]|[A-Za-z]:", path)
    return path if is_rooted or not cwd else os.path.normpath(os.path.join(cwd, path))
