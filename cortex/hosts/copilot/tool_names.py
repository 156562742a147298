"""Translates lists of tools between Cortex's names, which are Claude Code's, and Copilot's."""

from collections.abc import Iterable

from cortex.model.atom import Translation
from cortex.powers.tools import covered

_GROUPS = {
    "execute": ("Bash",),
    "read": ("Read",),
    "edit": ("Edit", "Write"),
    "search": ("Grep", "Glob"),
    "agent": ("Task",),
    "web": ("WebFetch", "WebSearch"),
    "todo": ("TodoWrite",),
}
_GROUP_OF = {tool: group for group, tools in _GROUPS.items() for tool in tools} | {
    "Agent": "agent",
    "MultiEdit": "edit",
    "NotebookEdit": "edit",
    "NotebookRead": "read",
}
# Copilot's single tools, and older names, that allow as much as a tool of Claude's does.
_EQUIVALENTS = {
    "shell": ("Bash",),
    "powershell": ("Bash",),
    "runCommands": ("Bash",),
    "runInTerminal": ("Bash",),
    "readFile": ("Read",),
    "editFiles": ("Edit", "Write"),
    "codebase": ("Grep", "Glob"),
    "textSearch": ("Grep",),
    "fileSearch": ("Glob",),
    "fetch": ("WebFetch",),
    "runSubagent": ("Task",),
    "custom-agent": ("Task",),
    "todos": ("TodoWrite",),
}
# Copilot takes its names in any letter case, and Claude's own among them.
_TO_CLAUDE = {tool.lower(): (tool,) for tool in _GROUP_OF} | {
    name.lower(): tools for name, tools in (_GROUPS | _EQUIVALENTS).items()
}


def to_claude(tools: Iterable[str]) -> Translation:
    result = Translation()
    for tool in sorted(tools):
        group, slash, name = tool.partition("/")
        is_builtin = not slash or group in _GROUPS or group in _EQUIVALENTS or group == "vscode"
        if tool.partition("(")[0] in _GROUP_OF or tool.startswith("mcp__"):
            result.tools.append(tool)
        elif not is_builtin and "/" not in name:
            result.tools.append(f"mcp__{group}" if name == "*" else f"mcp__{group}__{name}")
        else:
            key = name if name not in ("", "*") else group
            found = _TO_CLAUDE.get(key.lower()) if is_builtin else None
            result.tools += found or ()
            result.unmatched += () if found else (tool,)
    result.tools = list(dict.fromkeys(result.tools))
    return result


def to_copilot(tools: Iterable[str]) -> Translation:
    result, allowed = Translation(), sorted(tools)
    for tool in allowed:
        name, bracket, _ = tool.partition("(")
        translated = copilot_name(tool)
        if translated is None:
            result.unmatched.append(tool)
            continue
        result.tools.append(translated)
        if bracket and not covered(name, allowed) and tool != f"{name}(*)":
            result.unbounded.append(tool)
        if translated != tool:
            others = (each for each in _GROUPS.get(translated, ()) if each != name)
            result.neighbours += [each for each in others if not covered(each, allowed)]
    result.tools = list(dict.fromkeys(result.tools))
    result.neighbours = list(dict.fromkeys(result.neighbours))
    return result


def copilot_name(tool: str) -> str | None:
    """The entry of a Copilot list that takes in this tool."""
    name = tool.partition("(")[0]
    if name.startswith("mcp__"):
        server, _, rest = name.removeprefix("mcp__").partition("__")
        return f"{server}/{rest or '*'}"
    if name in _GROUP_OF:
        return _GROUP_OF[name]
    return name if name in _GROUPS or name in _EQUIVALENTS or "/" in name else None
