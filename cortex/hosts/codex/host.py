"""Reads and writes Codex's agents, hooks and plugins."""

from typing import Any

from cortex.documents.document import Syntax
from cortex.documents.toml_text import write_toml
from cortex.hosts.agents.host import CODEX_BYTES, OPEN_SKILLS, RULE_AS_BLOCK, SKILL
from cortex.hosts.agents.plugins import PluginDialect
from cortex.hosts.codex.settings import AGENT_FILES, HOOK_FILES
from cortex.model.atom import Form
from cortex.model.conversion import host_name, lost_lists, summary, write_agent
from cortex.model.dialects import ANY, TEXT, HeaderDialect, ProgramsDialect, at_home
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
from cortex.model.limits import Limits
from cortex.model.programs import VARIABLE, HookFile, Server, ServerFile, stated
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


def _write_agent(conversion: Conversion) -> Written:
    profile = conversion.atom
    fields = {"name": host_name(profile), "description": summary(profile)}
    if Limits.of(profile, conversion.host).only_reads:
        fields["sandbox_mode"] = "read-only"
    return write_agent(conversion, fields, lost_lists(conversion), document=_agent_text)


def _agent_text(fields: dict[str, Any], body: str) -> str:
    return write_toml({**fields, CodexAgent.body_key: body or fields["description"]})


def _server(server: Server) -> dict[str, Any] | None:
    """Codex expands no variable. It can only be told which ones to pass on."""
    fixed = server.spelt("${%s}")
    passed = [name for name, value in server.env.items() if value == f"${{{name}}}"]
    env = {name: value for name, value in fixed.env.items() if name not in passed}
    headers, named, token = dict(fixed.headers), {}, ""
    for name, value in server.headers.items():
        if found := VARIABLE.fullmatch(value):
            named[name] = found[1]
        elif name.lower() == "authorization" and (
            found := VARIABLE.fullmatch(value, len("Bearer "))
        ):
            token = found[1]
        if found:
            del headers[name]
    texts = fixed._replace(env=env, headers=headers).texts
    if server.is_sse or any(map(VARIABLE.search, texts)):
        return None
    if fixed.command:
        return stated(
            command=fixed.command, args=fixed.args, cwd=fixed.cwd, env_vars=passed, env=env
        )
    return stated(
        url=fixed.url, bearer_token_env_var=token, http_headers=headers, env_http_headers=named
    )


_AGENT = CodexAgent()
_EVENTS = """SessionStart SessionEnd UserPromptSubmit PreToolUse PermissionRequest PostToolUse
SubagentStart SubagentStop PreCompact Stop"""
_HOOKS = HookFile(
    ".codex/hooks.json",
    {name: name for name in _EVENTS.split()},
    "$(git rev-parse --show-toplevel)",
)
_SERVERS = ServerFile(
    ".codex/config.toml", "mcp_servers", _server, ("enabled_tools", "disabled_tools")
)

HOST = Host(
    "codex",
    "Codex",
    {
        Form.AGENT: Slot(_AGENT, ".codex/agents/{}.toml", _write_agent, is_named_by_header=True),
        Form.RULE: RULE_AS_BLOCK,
        Form.SKILL: OPEN_SKILLS,
    },
    dialects=(_AGENT, CodexHooks(), CodexPlugin()),
    setup=Setup(
        (own_server(_SERVERS), *own_hooks(_HOOKS, "codex")),
        "Start Codex in this folder and trust it. Then trust the hooks with /hooks, or none runs.",
    ),
    confirmed=Confirmed("@openai/codex@0.177.3"),
    hooks=_HOOKS,
    servers=(_SERVERS,),
    scripts=".codex/hooks/",
    marks=(".codex",),
    user_paths={".agents/": ".agents/", ".codex/": ".codex/", "AGENTS.md": ".codex/AGENTS.md"},
    manual_skills={"agents/openai.yaml": "policy:\n  allow_implicit_invocation: false\n"},
    shares_governance=True,
    most_instruction_bytes=CODEX_BYTES,
)
