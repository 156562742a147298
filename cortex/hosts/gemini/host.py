"""Reads and writes Gemini CLI's agents, commands and extensions."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from cortex.documents.document import Syntax
from cortex.documents.toml_text import write_toml
from cortex.hosts.agents.host import OPEN_SKILLS, RULE_AS_BLOCK, SKILL
from cortex.hosts.agents.plugins import PluginDialect
from cortex.hosts.gemini.hook import TOOLS as COMMON_NAMES
from cortex.hosts.gemini.settings import AGENT_FILES, POLICY_FILES, inline_commands
from cortex.model.atom import Atom, Form, Translation
from cortex.model.conversion import (
    dropped_from_profile,
    host_name,
    summary,
    write_agent,
    write_command,
)
from cortex.model.dialects import ANY, TEXT, TOOLS, HeaderDialect, at_home
from cortex.model.host import (
    Confirmed,
    Conversion,
    Host,
    Setup,
    Slot,
    Written,
    own_hooks,
    own_server,
)
from cortex.model.limits import TURN_KEYS, Limits, translate, widened
from cortex.model.programs import HookFile, Server, ServerFile
from cortex.model.source import Candidate, Claim
from cortex.model.terms import AtomType, BlocType
from cortex.powers.power import Power
from cortex.powers.settings import SettingsFile


class GeminiAgent(HeaderDialect):
    name = "gemini-agent"
    form = Form.AGENT
    noun = "Gemini's agents"
    type = AtomType.PROFILE
    settings = AGENT_FILES
    keys = {
        "description": ("description", TEXT),
        "tools": ("tools", TOOLS),
        "model": ("model", TEXT),
        "mcp_servers": ("mcpServers", ANY),
    }
    other_keys = frozenset(
        {"kind", "display_name", "temperature", "max_turns", "timeout_mins", "mcpServers"}
        | {"agent_card_url", "auth"}
    )
    required = ("name", "description")
    confusions = {"allowedtools": "tools"}

    def claims(self, candidate: Candidate) -> Claim:
        return at_home(candidate, ".gemini/agents")

    def common_tools(self, tools: Iterable[str]) -> Translation:
        """A tool counts only if it can do all that the common one can."""
        result = Translation()
        for tool in sorted(tools):
            if tool in COMMON_NAMES and tool != "list_directory":
                result.tools.append(COMMON_NAMES[tool])
            elif tool.startswith("mcp_") and tool.count("_") > 1:
                _, server, name = tool.split("_", 2)
                result.tools.append(f"mcp__{server}__{name}".removesuffix("__*"))
            else:
                result.unmatched.append(tool)
        return replace(result, tools=list(dict.fromkeys(result.tools)))


class GeminiCommand(HeaderDialect):
    name = "gemini-command"
    form = Form.COMMAND
    noun = "commands"
    syntax = Syntax.TOML
    suffixes = (".toml",)
    bloc_type = BlocType.METHODE
    body_key = "prompt"
    keys = {"description": ("description", TEXT)}
    required = ("prompt",)

    def is_main_file(self, path: str) -> bool:
        return path.endswith(".toml") and "/commands/" in f"/{path}"

    def claims(self, candidate: Candidate) -> Claim:
        return at_home(candidate, ".gemini/commands", suffix=".toml")

    def powers(self, atom: Atom) -> Iterator[Power]:
        yield from super().powers(atom)
        yield from inline_commands(atom.body)


_AGENT, _COMMAND = GeminiAgent(), GeminiCommand()


class GeminiExtension(PluginDialect):
    name = "gemini-extension"
    noun = "extensions"
    precedence = 5
    manifests = ("gemini-extension.json",)
    members = {"agents": _AGENT, "commands": _COMMAND, "skills": SKILL}
    keys = {**PluginDialect.keys, "excludeTools": ("disallowedTools", TOOLS)}
    other_keys = frozenset({"contextFileName", "settings", "themes", "plan"})

    def side_settings(self, path: str, fields: Mapping[str, Any]) -> SettingsFile | None:
        is_a_policy = POLICY_FILES.is_at(f".gemini/{path}")
        return POLICY_FILES if is_a_policy else super().side_settings(path, fields)


_OWN_NAMES = {
    tool: [name for name, each in COMMON_NAMES.items() if each == tool]
    for tool in COMMON_NAMES.values()
    # One of its agents cannot start another.
    if tool != "Agent"
}


def _write_agent(conversion: Conversion) -> Written:
    """Gemini rejects a key that it does not know, and has no list of denials."""
    profile, host = conversion.atom, conversion.host
    fields: dict[str, Any] = {"name": host_name(profile), "description": summary(profile)}
    limits = Limits.of(profile, host)
    losses = [*limits.losses, *dropped_from_profile(conversion, ())]
    if limits.tools is not None or limits.denied:
        offered = _OWN_NAMES if limits.tools is None else limits.tools
        tools = [tool for tool in offered if not limits.is_denied(tool)]
        translation = translate(tools, _OWN_NAMES, "mcp_{}_{}")
        has_servers = limits.tools is None and not limits.is_denied("mcp__*")
        fields["tools"] = translation.tools + ["mcp_*"] * has_servers
        losses += widened(profile, host, tools, translation)
    if limits.turns:
        fields["max_turns"] = limits.turns
    return write_agent(conversion, fields, losses, TURN_KEYS)


def _server(server: Server) -> dict[str, Any]:
    definition = server.usual()
    if definition.pop("type") == "http":
        definition["httpUrl"] = definition.pop("url", "")
    return definition


_write_command = partial(
    write_command,
    arguments="{{args}}",
    keys=(),
    inline=r"[!@](?=\{)",
    document=lambda fields, body: write_toml({**fields, "prompt": body}),
)
_SETTINGS = ".gemini/settings.json"
_HOOKS = HookFile(
    _SETTINGS,
    {
        **{name: name for name in ("SessionStart", "SessionEnd", "Notification")},
        "PreToolUse": "BeforeTool",
        "PostToolUse": "AfterTool",
        "UserPromptSubmit": "BeforeAgent",
        "Stop": "AfterAgent",
        "PreCompact": "PreCompress",
    },
    "${GEMINI_PROJECT_DIR}",
    timeout=("timeout", 1000),
    has_comments=True,
)
_SERVERS = ServerFile(
    _SETTINGS,
    "mcpServers",
    _server,
    ("includeTools", "excludeTools"),
    has_comments=True,
    dialect=GeminiExtension.name,
)

HOST = Host(
    "gemini",
    "Gemini CLI",
    {
        Form.AGENT: Slot(_AGENT, ".gemini/agents/{}.md", _write_agent, is_named_by_header=True),
        Form.COMMAND: Slot(_COMMAND, ".gemini/commands/{}.toml", _write_command, nests=True),
        Form.RULE: replace(RULE_AS_BLOCK, pattern="GEMINI.md"),
        Form.SKILL: OPEN_SKILLS,
    },
    dialects=(_AGENT, _COMMAND, GeminiExtension()),
    aliases=("gemini-cli",),
    instruction_files=("GEMINI.md",),
    setup=Setup(
        (own_server(_SERVERS), *own_hooks(_HOOKS, "gemini")),
        "Start Gemini CLI in this folder, and trust the folder.",
    ),
    confirmed=Confirmed("@google/gemini-cli@0.72.0", has_commands=True),
    hooks=_HOOKS,
    servers=(_SERVERS,),
    scripts=".gemini/hooks/",
    marks=(".gemini", "GEMINI.md"),
    user_paths={".agents/": ".agents/", ".gemini/": ".gemini/", "GEMINI.md": ".gemini/GEMINI.md"},
    manual_skills=None,
)
