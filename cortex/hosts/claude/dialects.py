"""Claude Code's subagents, commands, rules, plugins, servers and settings."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Any

from cortex.documents.document import Document, Syntax
from cortex.documents.lists import scalar_text
from cortex.documents.schemas import schema
from cortex.documents.spelling import closest, did_you_mean
from cortex.documents.vocabulary import flag
from cortex.hosts.agents.host import COMMAND_KEYS, SKILL
from cortex.hosts.agents.plugins import PluginDialect
from cortex.model.atom import Atom, Form
from cortex.model.dialects import (
    ANY,
    NAMES,
    TEXT,
    TOOLS,
    FixedNameDialect,
    HeaderDialect,
    wrong_shape,
)
from cortex.model.source import Candidate, Claim, SourceFile
from cortex.model.terms import AtomType, BlocType
from cortex.powers.fields import inline_commands
from cortex.powers.power import Effect, Kind, Power
from cortex.powers.tools import tool_name
from cortex.problems import Finding, warning

_BUILT_IN_TOOLS = frozenset(
    {"Agent", "Bash", "Edit", "Glob", "Grep", "NotebookEdit", "Read", "Skill", "Task"}
    | {"TodoWrite", "WebFetch", "WebSearch", "Write"}
)
_MODEL_ALIASES = ("haiku", "sonnet", "opus", "inherit")
_TELLING_KEYS = ("tools", "disallowedTools", "allowedTools", "model", "permissionMode", "color")

_DOCUMENTATION = frozenset({"doc", "docs", "documentation", "man", "reference", "site", "website"})

MANIFEST = ".claude-plugin/plugin.json"

# Each key of `permissions`, with Cortex's name for it and its shape.
_PERMISSIONS: dict[str, tuple[str, type]] = {
    "allow": ("preapprovedTools", list),
    "ask": ("askedTools", list),
    "deny": ("disallowedTools", list),
    "additionalDirectories": ("additionalDirectories", list),
    "defaultMode": ("permissionMode", str),
    "disableBypassPermissionsMode": ("disableBypassPermissionsMode", str),
}


class ClaudeAgent(HeaderDialect):
    name = "claude-agent"
    precedence = 3
    form = Form.AGENT
    noun = "agents"
    type = AtomType.PROFILE
    uses_field = "equipeDe"
    keys = {
        "description": ("description", TEXT),
        "tools": ("tools", TOOLS),
        "disallowedTools": ("disallowedTools", TOOLS),
        "model": ("model", TEXT),
        "permissionMode": ("permissionMode", TEXT),
        "skills": ("equipeDe", NAMES),
        "mcpServers": ("mcpServers", ANY),
        "hooks": ("hooks", ANY),
    }
    other_keys = frozenset(
        {"name", "maxTurns", "memory", "background", "effort", "isolation", "color"}
        | {"initialPrompt", "omitClaudeMd", "experimental", "autoCompactWindow"}
    )
    required = ("name", "description")
    confusions = {"allowedtools": "tools", "deniedtools": "disallowedTools"}

    def claims(self, candidate: Candidate) -> Claim:
        if not candidate.is_markdown:
            return Claim.NONE
        if candidate.is_under(".claude", "agents"):
            return Claim.HOME
        tells = candidate.has(*_TELLING_KEYS)
        if {"agents", "subagents"} & set(candidate.folders):
            is_named = candidate.has("name", "description") and not candidate.is_page
            if tells or is_named or candidate.is_garbled:
                return Claim.FOLDER
        if candidate.has("name") and candidate.has("description") and tells:
            return Claim.HEADER
        is_bare = set(candidate.keys) - {"version", "skills"} == {"name", "description"}
        is_slug = re.fullmatch(r"[a-z0-9.-]+", candidate.keys.get("name", ""))
        has_limit = candidate.has("name") and candidate.has("tools") and not candidate.is_page
        return Claim.HEADER if (is_bare or has_limit) and is_slug else Claim.NONE

    def powers(self, atom: Atom) -> Iterator[Power]:
        for power in super().powers(atom):
            # An agent's lists take whole tools. `Agent(...)` alone keeps its bounds.
            name = tool_name(power.subject)
            is_bounded = power.kind is Kind.TOOL and name not in (power.subject, "Agent", "Task")
            yield replace(power, whole=name) if is_bounded else power
        if (turns := scalar_text(atom.extras.get("maxTurns"))).isdecimal():
            subject = f"the limit of {turns} turns"
            yield Power(Kind.LIMIT, subject, Effect.DENY, "maxTurns", "turns", -int(turns[:18]))
        if isolation := atom.extras.get("isolation"):
            yield Power(Kind.LIMIT, f"the isolation in a {isolation}", Effect.DENY, "isolation")
        if atom.extras.get("memory"):
            subject = "a memory, which brings Read, Write and Edit"
            yield Power(Kind.SETTING, subject, Effect.ALLOW, "memory")
        # Cursor loads these agents too, and obeys this in place of their tools.
        if flag(atom.extras.get("readonly")):
            yield Power(Kind.LIMIT, "the ban on writing", Effect.DENY, "readonly")

    def refine(self, source: SourceFile, values: dict[str, Any]) -> Iterator[Finding]:
        if "tools" in source.document.fields and source.document.fields["tools"] in (None, ""):
            values["tools"] = []
            message = '"tools" is blank, so this agent has no tool at all'
            hint = 'List its tools, write "tools: []" for none, or delete the line for all.'
            yield warning("invalid-value", message, source.path, source.line("tools"), hint)
        yield from check_permission_mode(source, values, "permissionMode")
        model = values.get("model", "inherit")
        if model not in _MODEL_ALIASES and (meant := _slip_for(model, _MODEL_ALIASES)):
            line, hint = source.line("model"), f'Did you mean "{meant}"?'
            yield warning("invalid-value", f'"{model}" is no model', source.path, line, hint)
        for key in ("tools", "disallowedTools"):
            yield from _check_tools(source, key, values.get(key, ()))
        for key in ("hooks", "mcpServers", "permissionMode"):
            if source.plugin is not None and key in values:
                message = f'a plugin\'s agents ignore "{key}"'
                hint = "Set it for the whole plugin, or move the agent to .claude/agents/."
                yield warning("ignored-key", message, source.path, source.line(key), hint)


def check_permission_mode(
    source: SourceFile, values: dict[str, Any], *path: str
) -> Iterator[Finding]:
    modes = schema("profile")["properties"]["permissionMode"]["enum"]
    if (mode := values.get("permissionMode", "default")) not in modes:
        message = f'"{mode}" is no permission mode'
        hint = did_you_mean(mode, modes, f"Use one of: {', '.join(modes)}.")
        yield warning("invalid-value", message, source.path, source.line(*path), hint)


def _check_tools(source: SourceFile, key: str, tools: list[str]) -> Iterator[Finding]:
    for tool in tools:
        name = tool.partition("(")[0]
        if tool.count("(") != tool.count(")"):
            message = f'the entry "{tool}" has a bracket without its pair'
            hint = "In a YAML list, put quotes round an entry that holds a comma."
            yield warning("invalid-value", message, source.path, source.line(key), hint)
        elif name not in _BUILT_IN_TOOLS and (meant := _slip_for(name, _BUILT_IN_TOOLS)):
            message, hint = f'"{name}" is not the name of a tool', f'Did you mean "{meant}"?'
            yield warning("invalid-value", message, source.path, source.line(key), hint)


@lru_cache(maxsize=1024)
def _slip_for(name: str, known: tuple[str, ...] | frozenset[str]) -> str | None:
    """Hosts add tools and models often, so only a near miss is taken for a mistake."""
    swapped = (k for k in sorted(known) if sorted(k.lower()) == sorted(name.lower()))
    return next(swapped, None) or closest(name, known, cutoff=0.85)


class ClaudeCommand(HeaderDialect):
    name = "claude-command"
    precedence = 3
    form = Form.COMMAND
    noun = "commands"
    bloc_type = BlocType.METHODE
    keys = COMMAND_KEYS
    other_keys = frozenset({"argument-hint", "arguments"})
    confusions = {"tools": "allowed-tools"}
    bare_keys = frozenset({"argument-hint"})

    def is_manual(self, atom: Atom) -> bool:
        return False

    def powers(self, atom: Atom) -> Iterator[Power]:
        yield from super().powers(atom)
        yield from inline_commands(atom.body)

    def claims(self, candidate: Candidate) -> Claim:
        if not candidate.is_markdown:
            return Claim.NONE
        if candidate.is_under(".claude", "commands"):
            return Claim.HOME
        tells = candidate.has("argument-hint", "allowed-tools")
        if "commands" not in candidate.folders:
            return Claim.HEADER if tells else Claim.NONE
        # A program's manual has a `commands` folder too.
        if tells or not (candidate.is_page or _DOCUMENTATION & set(candidate.folders)):
            at_top = candidate.folders[0] == "commands"
            if tells or at_top or candidate.has("description") or b"$ARGUMENTS" in candidate.data:
                return Claim.FOLDER
        return Claim.NONE


class ClaudeRule(HeaderDialect):
    name = "claude-rule"
    precedence = 3
    form = Form.RULE
    noun = "rules"
    bloc_type = BlocType.EXPERTISE
    keys = {"description": ("description", TEXT), "paths": ("globs", NAMES)}
    confusions = {"globs": "paths", "applyto": "paths"}

    def claims(self, candidate: Candidate) -> Claim:
        if not candidate.is_markdown:
            return Claim.NONE
        if candidate.is_under(".claude", "rules"):
            return Claim.HOME
        return (
            Claim.FOLDER if "rules" in candidate.folders and candidate.has("paths") else Claim.NONE
        )

    def refine(self, source: SourceFile, values: dict[str, Any]) -> Iterator[Finding]:
        if not values.get("globs"):
            values["alwaysApply"] = True
        return iter(())


AGENT, COMMAND, RULE = ClaudeAgent(), ClaudeCommand(), ClaudeRule()


class ClaudePlugin(PluginDialect):
    name = "claude-plugin"
    precedence = 2
    manifests = (MANIFEST,)
    members = {"agents": AGENT, "commands": COMMAND, "skills": SKILL}
    # Released hashes rest on these two, so they cannot grow.
    not_content = re.compile(r"\.[^/]+-plugin/|(?i:readme|changelog)[^/]*$")
    conventional = ("hooks", "scripts", "bin", "output-styles", ".mcp.json", ".lsp.json")


class McpConfig(FixedNameDialect):
    name = "mcp-config"
    is_settings = True
    fixed_path = ".mcp.json"
    syntax = Syntax.JSON
    suffixes = (".json",)
    bloc_type = BlocType.TOOL
    places = {".mcp.json": "mcp-config"}

    def claims(self, candidate: Candidate) -> Claim:
        # A plugin's own is its side file. One at the top of the workspace owns no other folder.
        is_held = bool(candidate.plugin) or (candidate.plugin == "" and not candidate.folders)
        return Claim.NAME if self.place(candidate.path) and not is_held else Claim.NONE

    def take(
        self, source: SourceFile, fields: dict[str, Any], values: dict[str, Any]
    ) -> Iterator[Finding]:
        for key in fields:
            if key != "mcpServers" and (key == "servers" or closest(key, ["mcpServers"])):
                message, hint = f'Claude Code ignores "{key}"', 'Did you mean "mcpServers"?'
                yield warning("misspelt-key", message, source.path, source.line(key), hint)
        if not isinstance(fields.get("mcpServers", {}), dict):
            yield wrong_shape(source, "a mapping from names to servers", "mcpServers")
            return
        values["mcpServers"] = fields.pop("mcpServers", {})
        for name, server in values["mcpServers"].items():
            if not isinstance(server, dict):
                yield wrong_shape(source, "a mapping", "mcpServers", name)
            elif not server.get("command") and not server.get("url"):
                message = f'the server "{name}" has neither a "command" nor a "url"'
                line = source.line("mcpServers", name)
                yield warning("missing-field", message, source.path, line, "Add one of the two.")


class ClaudeSettings(FixedNameDialect):
    name = "claude-settings"
    is_settings = True
    fixed_path = ".claude/settings.json"
    syntax = Syntax.GRANTS
    suffixes = (".json",)
    bloc_type = BlocType.SCOPE
    places = {".claude/settings.json": "claude-settings"}

    def claims(self, candidate: Candidate) -> Claim:
        return Claim.NAME if self.place(candidate.path) else Claim.NONE

    def key_for(self, field: str) -> str:
        keys = (key for key, (name, _) in _PERMISSIONS.items() if name == field)
        return next((f"permissions.{key}" for key in keys), field)

    def is_atom(self, document: Document, was_one: bool) -> bool:
        # Once emptied it stays one, so that the denials it has lost are reported.
        return was_one or bool(document.fields)

    def take(
        self, source: SourceFile, fields: dict[str, Any], values: dict[str, Any]
    ) -> Iterator[Finding]:
        sections = {key: fields.pop(key) for key in list(fields) if isinstance(fields[key], dict)}
        yield from (wrong_shape(source, "a mapping", key) for key in fields)
        if "hooks" in sections:
            values["hooks"] = sections["hooks"]
        for key, value in sections.get("permissions", {}).items():
            name, shape = _PERMISSIONS.get(key, ("", object))
            entries = value if isinstance(value, list) else [value]
            if name and isinstance(value, shape) and all(isinstance(e, str) for e in entries):
                values[name] = value
                continue
            fields[f"permissions.{key}"] = value
            if name:
                wanted = "a list of strings" if shape is list else "a string"
                yield wrong_shape(source, wanted, "permissions", key)
            elif meant := closest(key, _PERMISSIONS):
                message, line = f'Claude Code ignores "{key}"', source.line("permissions", key)
                yield warning(
                    "misspelt-key", message, source.path, line, f'Did you mean "{meant}"?'
                )
        yield from check_permission_mode(source, values, "permissions", "defaultMode")
