"""Reads and writes Codex's agents, hooks and plugins."""

from cortex.documents.document import Syntax
from cortex.hosts.agents.host import AGENT_AS_BLOCK, OPEN_SKILLS, RULE_AS_BLOCK, SKILL
from cortex.hosts.agents.plugins import PluginDialect
from cortex.hosts.codex.settings import AGENT_FILES, HOOK_FILES
from cortex.model.atom import Form
from cortex.model.dialects import ANY, TEXT, HeaderDialect, ProgramsDialect, at_home
from cortex.model.host import Host
from cortex.model.source import Candidate, Claim
from cortex.model.terms import AtomType


class CodexAgent(HeaderDialect):
    name = "codex-agent"
    form = Form.AGENT
    noun = "Codex's agents"
    syntax = Syntax.TOML
    suffixes = (".toml",)
    type = AtomType.PROFILE
    settings = AGENT_FILES
    body_key = "developer_instructions"
    keys = {
        "description": ("description", TEXT),
        "model": ("model", TEXT),
        "mcp_servers": ("mcpServers", ANY),
        "hooks": ("hooks", ANY),
    }
    other_keys = frozenset({"sandbox_mode", "approval_policy", "model_provider"})

    def is_main_file(self, path: str) -> bool:
        return AGENT_FILES.claims(path)

    def claims(self, candidate: Candidate) -> Claim:
        return at_home(candidate, ".codex/agents", suffix=".toml")


class CodexHooks(ProgramsDialect):
    name = "codex-hooks"
    settings = HOOK_FILES


class CodexPlugin(PluginDialect):
    name = "codex-plugin"
    manifests = (".codex-plugin/plugin.json",)
    members = {"skills": SKILL}


HOST = Host(
    "codex",
    "Codex",
    {Form.AGENT: AGENT_AS_BLOCK, Form.RULE: RULE_AS_BLOCK, Form.SKILL: OPEN_SKILLS},
    dialects=(CodexAgent(), CodexHooks(), CodexPlugin()),
)
