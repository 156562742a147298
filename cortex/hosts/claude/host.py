"""Where Claude Code loads each kind of file, how one is written for it, and its setup."""

import re
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

from cortex.documents.header import KeyPath
from cortex.documents.json_text import JsonText
from cortex.hosts.agents.host import SKILL
from cortex.hosts.claude.dialects import (
    AGENT,
    COMMAND,
    MANIFEST,
    RULE,
    ClaudePlugin,
    ClaudeSettings,
    McpConfig,
)
from cortex.model.atom import Atom, Form
from cortex.model.conversion import (
    MANUAL,
    Reach,
    dropped_from_profile,
    host_name,
    summary,
    tool_value,
    tools_dialect,
    with_optional_header,
    write_agent,
    write_command,
    write_rule,
    write_skill,
)
from cortex.model.edits import Entry, WholeFile, json_file, unless_empty
from cortex.model.host import (
    Confirmed,
    Conversion,
    Host,
    Marketplace,
    Setup,
    Slot,
    Written,
    hook_entry,
    own_server,
)
from cortex.model.limits import TURN_KEYS, Limits
from cortex.model.programs import HookFile, ServerFile

_HOOK = {"type": "command", "command": "cortex hook claude"}
_ANY_HOOK = re.compile(r"\bcortex\b.* hook claude\b(?! --rules-only)")
_EVENTS = """SessionStart SessionEnd UserPromptSubmit PreToolUse PermissionRequest PostToolUse
SubagentStart SubagentStop PreCompact Stop Notification"""
_HOOKS = HookFile(
    ".claude/settings.json", {name: name for name in _EVENTS.split()}, "${CLAUDE_PROJECT_DIR}"
)
_SERVERS = ServerFile(".mcp.json", "mcpServers", dialect="mcp-config")
_RESERVED = re.compile(
    "agent-skills|(knowledge-work|first-party)-plugins|life-sciences|healthcare|inline|builtin"
    "|financial-services-plugins|skills-dir|npm|pip|uv|cargo|github|gh"
)
_MATCHERS = {
    "SessionStart": {},
    "PreToolUse": {"matcher": "*"},
    "PostToolUse": {"matcher": "Grep|Glob|Bash|PowerShell|mcp__.*search.*"},
}

_START = """\
---
description: Start a Cortex session, and look up what is known about the task.
argument-hint: "[task]"
---

The task: $ARGUMENTS

1. Call `cortex_session_start` with the repository's name as `repo`, and its git `branch`. If it
   lists several projects, give the one that the task is about as `repo`. Read its brief, and keep
   its `session_id` for `/ce`.
2. Call `cortex_knowledge_search` with the task as the query. If no task is given, use the next
   step in the last summary, or else the branch's name.
3. Call `cortex_memory_search` with the same query.
4. Tell the user in a few lines where the work stands, and what you found that bears on it.
"""
_END = """\
---
description: End the Cortex session, and save a summary for the next one.
argument-hint: "[anything to add]"
---

1. If this session found a fix, a risk or a decision that the team would not guess, save it with
   `cortex_knowledge_store`, naming the files that it is about.
2. Write a short summary: what was done, what was decided and why, and what comes next. Leave
   credentials out. The user adds: $ARGUMENTS
3. Call `cortex_session_end` with the session's id as `sessionId`, and that `summary`. If no
   session is open, call `cortex_session_start` first.
4. Show the user the summary.
"""


class _Hooks(NamedTuple):
    path: str

    def find(self, text: str) -> None:
        """A user's own hooks go beside these, and are never in their place."""

    def add(self, text: str | None) -> str:
        file = json_file(text)
        for event, matcher in _MATCHERS.items():
            if not _own_hooks(file, event):
                file = file.adding(("hooks", event), None, {**matcher, "hooks": [_HOOK]})
        return file.text

    def remove(self, text: str) -> str | None:
        file = original = json_file(text)
        for event in _MATCHERS:
            for place in reversed(_own_hooks(file, event)):
                is_alone = len(file.get(place[:-1])) == 1
                file = file.without(place[:-2] if is_alone else place)
        return text if file is original else unless_empty(file)


def _own_hooks(file: JsonText, event: str) -> list[KeyPath]:
    """Where Cortex is run for an event: by one command line, or by a program and its `args`."""
    found: list[KeyPath] = []
    for group in range(len(file.get(("hooks", event), list) or ())):
        for number in range(len(file.get(("hooks", event, group, "hooks"), list) or ())):
            place = ("hooks", event, group, "hooks", number)
            words = [file.get((*place, "command")), *(file.get((*place, "args"), list) or ())]
            found += [place] if _ANY_HOOK.search(" ".join(map(str, words))) else []
    return found


def _write_agent(conversion: Conversion) -> Written:
    profile, host = conversion.atom, conversion.host
    fields: dict[str, Any] = {"name": host_name(profile), "description": summary(profile)}
    tools, denied, turns, losses = Limits.of(profile, host)
    if tools is not None:
        fields["tools"] = tool_value(tools)
    if denied:
        fields["disallowedTools"] = tool_value(denied)
    if turns is not None:
        fields["maxTurns"] = turns
    # Another host's models and hooks mean nothing here.
    is_ours = tools_dialect(profile).is_native or tools_dialect(profile) is AGENT
    kept = {"model", "permissionMode", "hooks", "mcpServers"} - host.ignored if is_ours else set()
    for key in ("model", "permissionMode", "hooks"):
        if key in kept and profile.values.get(key):
            fields[key] = profile.values[key]
    servers = [server for atom in (profile, *conversion.folded) for server in _servers(atom)]
    if servers and "mcpServers" in kept:
        fields["mcpServers"] = servers
    if conversion.skills:
        fields["skills"] = list(conversion.skills)
    return write_agent(
        conversion, fields, losses + dropped_from_profile(conversion, kept), TURN_KEYS
    )


def _servers(atom: Atom) -> list[Any]:
    servers = atom.values.get("mcpServers") or []
    if isinstance(servers, dict):
        return [{name: definition} for name, definition in servers.items()]
    return servers if isinstance(servers, list) else [servers]


def _permissions(atom: Atom) -> Sequence[Entry]:
    stated = atom.fields.get("permissions") if isinstance(atom.dialect, ClaudeSettings) else None
    return [
        Entry(_HOOKS.path, ("permissions", key), each, isinstance(value, list))
        for key, value in (stated.items() if isinstance(stated, dict) else ())
        for each in (value if isinstance(value, list) else [value])
    ]


def _plugin_name(name: str) -> str:
    return re.sub("claude|anthropics?", "agent", name)


def _marketplace_name(name: str) -> str:
    name = _plugin_name(name)
    return f"{name}-catalogue" if _RESERVED.fullmatch(name) else name


def _rule_text(fields: dict[str, Any], reach: Reach, body: str) -> str:
    return with_optional_header(
        fields | ({"paths": list(reach.globs)} if reach.globs else {}), body
    )


_write_command = partial(write_command, arguments="$ARGUMENTS", keys=("argument-hint", MANUAL))
_write_rule = partial(write_rule, text=_rule_text)
_PLUGIN_DIALECT = ClaudePlugin()
_PLUGIN = Host(
    "plugin",
    "a Claude plugin",
    {
        Form.AGENT: Slot(AGENT, "agents/{}.md", _write_agent, is_named_by_header=True),
        Form.COMMAND: Slot(COMMAND, "commands/{}.md", _write_command),
        Form.SKILL: Slot(SKILL, "skills/{}/SKILL.md", write_skill),
    },
    reads_all_skill_fields=True,
    ignored=frozenset({"hooks", "mcpServers", "permissionMode", "readonly"}),
    is_a_plugin=True,
)

HOST = Host(
    "claude",
    "Claude Code",
    {
        Form.AGENT: Slot(AGENT, ".claude/agents/{}.md", _write_agent, is_named_by_header=True),
        Form.COMMAND: Slot(COMMAND, ".claude/commands/{}.md", _write_command, nests=True),
        Form.RULE: Slot(RULE, ".claude/rules/{}.md", _write_rule, nests=True),
        Form.SKILL: Slot(SKILL, ".claude/skills/{}/SKILL.md", write_skill),
    },
    dialects=(_PLUGIN_DIALECT, AGENT, COMMAND, RULE, McpConfig(), ClaudeSettings()),
    aliases=("claude-code",),
    instruction_files=("CLAUDE.md", "CLAUDE.local.md"),
    reads_all_skill_fields=True,
    ignored=frozenset({"readonly"}),
    setup=Setup(
        (
            own_server(_SERVERS),
            _Hooks(".claude/settings.json"),
            WholeFile(".claude/commands/cs.md", _START),
            WholeFile(".claude/commands/ce.md", _END),
        ),
        'Start Claude Code in this folder, approve the server "cortex", and type /cs.',
    ),
    marketplace=Marketplace(
        ".claude-plugin/marketplace.json",
        MANIFEST,
        _PLUGIN_DIALECT,
        _PLUGIN,
        "In Claude Code: /plugin marketplace add {}",
        _marketplace_name,
        _plugin_name,
    ),
    confirmed=Confirmed("@anthropic-ai/claude-code@2.1.358", has_commands=True),
    hooks=_HOOKS,
    servers=(_SERVERS,),
    permissions=_permissions,
    scripts=".claude/hooks/",
    marks=(".claude", "CLAUDE.md"),
    user_paths={".claude/": ".claude/", ".mcp.json": ".claude.json"},
    hook_switches=(_HOOKS.path, ".claude/settings.local.json"),
    bounds_hook=hook_entry(
        _HOOKS, "PreToolUse", "Bash", _HOOKS.command("cortex hook claude --rules-only")
    ),
)
