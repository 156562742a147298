"""Reads and writes Gemini CLI's agents, commands and extensions."""

from collections.abc import Iterator, Mapping
from typing import Any

from cortex.documents.document import Syntax
from cortex.hosts.agents.host import AGENT_AS_BLOCK, OPEN_SKILLS, RULE_AS_BLOCK, SKILL
from cortex.hosts.agents.plugins import PluginDialect
from cortex.hosts.gemini.settings import AGENT_FILES, POLICY_FILES, inline_commands
from cortex.model.atom import Atom, Form
from cortex.model.dialects import ANY, TEXT, TOOLS, HeaderDialect, at_home
from cortex.model.host import Host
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


HOST = Host(
    "gemini",
    "Gemini CLI",
    {Form.AGENT: AGENT_AS_BLOCK, Form.RULE: RULE_AS_BLOCK, Form.SKILL: OPEN_SKILLS},
    dialects=(_AGENT, _COMMAND, GeminiExtension()),
    aliases=("gemini-cli",),
)
