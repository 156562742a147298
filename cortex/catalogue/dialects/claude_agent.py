"""Claude Code's subagents."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from cortex.catalogue.dialects.candidate import Candidate, Claim
from cortex.catalogue.dialects.host import ANY, NAMES, TEXT, TOOLS, HostDialect
from cortex.catalogue.source import SourceFile
from cortex.catalogue.terms import AtomType
from cortex.documents.schemas import schema
from cortex.documents.spelling import closest, did_you_mean
from cortex.problems import Finding, warning

_BUILT_IN_TOOLS = frozenset(
    {"Agent", "Bash", "Edit", "Glob", "Grep", "NotebookEdit", "Read", "Skill", "Task"}
    | {"TodoWrite", "WebFetch", "WebSearch", "Write"}
)
_MODEL_ALIASES = ("haiku", "sonnet", "opus", "inherit")
_TELLING_KEYS = ("tools", "disallowedTools", "allowedTools", "model", "permissionMode", "color")


class ClaudeAgent(HostDialect):
    name = "claude-agent"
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
        {
            "name",
            "maxTurns",
            "memory",
            "background",
            "effort",
            "isolation",
            "color",
            "initialPrompt",
        }
    )
    required = ("name", "description")
    confusions = {"allowedtools": "tools", "deniedtools": "disallowedTools"}

    def claims(self, candidate: Candidate) -> Claim:
        if not candidate.is_markdown:
            return Claim.NONE
        if candidate.is_under(".claude", "agents") or candidate.is_in_plugin("agents"):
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

    def refine(self, source: SourceFile, values: dict[str, Any]) -> Iterator[Finding]:
        if "tools" in source.document.fields and source.document.fields["tools"] in (None, ""):
            message = '"tools" is empty, so this agent may use every tool'
            hint = 'List its tools, or write "tools: []" for none.'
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
