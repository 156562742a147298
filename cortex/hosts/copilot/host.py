"""Reads and writes Copilot's agents, instructions, prompts, hooks, servers and plugins."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any

from cortex.documents.lists import comma_list
from cortex.documents.vocabulary import flag
from cortex.hosts.agents.host import OPEN_SKILLS, SKILL
from cortex.hosts.agents.plugins import PluginDialect
from cortex.hosts.claude.dialects import COMMAND
from cortex.hosts.copilot.settings import HOOK_FILES, SERVER_FILES, SHELLS
from cortex.hosts.copilot.tool_names import copilot_name, to_claude, to_copilot
from cortex.model.atom import Atom, Form, Translation
from cortex.model.conversion import (
    Reach,
    dropped_from_profile,
    lost_denials,
    one_line,
    summary,
    tools_dialect,
    with_optional_header,
    write_agent,
    write_command,
    write_rule,
)
from cortex.model.dialects import ANY, NAMES, TEXT, TOOLS, HeaderDialect, ProgramsDialect
from cortex.model.host import (
    Confirmed,
    Conversion,
    Host,
    Loss,
    Setup,
    Slot,
    Written,
    own_hooks,
    own_server,
)
from cortex.model.limits import Limits, widened
from cortex.model.programs import HookFile, Server, ServerFile, flat
from cortex.model.source import Candidate, Claim, SourceFile
from cortex.model.terms import AtomType, BlocType
from cortex.powers.power import EVERYTHING, Effect, Kind, Power
from cortex.powers.tools import Access, ToolLists
from cortex.problems import Finding, warning
from cortex.storage.tree import Tree

_MAX_BODY = 30_000
_SHELLS = frozenset(map(str.lower, SHELLS))
_EVERY_FILE = ("**", "**/*")
_PLUGIN_PART = re.compile(
    r"agents/[^/]+\.md|skills/[^/]+/SKILL\.md|(hooks/)?hooks\.json|\.?mcp\.json"
)
_GROUPS = frozenset({"agent", "edit", "execute", "read", "search", "vscode", "web"})


class _CopilotDialect(HeaderDialect):
    def usual_tool_name(self, tool: str) -> str:
        """Copilot moved its tools into groups: `fetch` became `web/fetch`."""
        if tool.lower() in _SHELLS:
            return "shell"
        group, _, name = tool.partition("/")
        return name if group in _GROUPS and name and name not in _GROUPS | {"*"} else tool


class CopilotAgent(_CopilotDialect):
    name = "copilot-agent"
    form = Form.AGENT
    noun = "agents"
    suffixes = (".agent.md", ".chatmode.md", ".md")
    type = AtomType.PROFILE
    keys = {
        "description": ("description", TEXT),
        "tools": ("tools", TOOLS),
        "model": ("model", ANY),
        "mcp-servers": ("mcpServers", ANY),
        "hooks": ("hooks", ANY),
    }
    other_keys = frozenset(
        {"name", "target", "argument-hint", "handoffs", "agents", "agent", "infer", "skills"}
        | {"user-invocable", "disable-model-invocation", "model-policy", "reasoning-effort"}
        | {"github", "advancedOptions", "deferred-tool-loading", "strict-tools-list"}
        | {"include-custom-instructions"}
    )
    required = ("description",)
    confusions = {"allowedtools": "tools"}

    def claims(self, candidate: Candidate) -> Claim:
        if candidate.name.lower().endswith(self.suffixes[:2]):
            return Claim.NAME
        is_home = candidate.is_markdown and candidate.folders[-2:] == (".github", "agents")
        return Claim.HOME if is_home else Claim.NONE

    def common_tools(self, tools: Iterable[str]) -> Translation:
        return to_claude(tools)

    def powers(self, atom: Atom) -> Iterator[Power]:
        yield from super().powers(atom)
        allowed = comma_list(atom.extras["agents"]) if "agents" in atom.extras else None
        for name in [EVERYTHING] if allowed is None else allowed:
            yield Power(Kind.SUBAGENT, name, Effect.ALLOW, "agents")
        if flag(atom.extras.get(key := "disable-model-invocation")):
            yield Power(Kind.LIMIT, "the ban on being started by the model", Effect.DENY, key)
        handoffs = atom.extras.get("handoffs")
        for handoff in handoffs if isinstance(handoffs, list) else ():
            if isinstance(handoff, dict) and flag(handoff.get("send")):
                subject = f"a handoff to {handoff.get('agent')} that sends itself"
                yield Power(Kind.SETTING, subject, Effect.ALLOW, "handoffs")

    def refine(self, source: SourceFile, values: dict[str, Any]) -> Iterator[Finding]:
        if (length := len(source.document.body)) > _MAX_BODY:
            message = f"the body has {length:,} characters, and Copilot takes {_MAX_BODY:,} at most"
            hint = "Move a part of it into a skill."
            yield warning("host-limit", message, source.path, source.document.body_line, hint)


class CopilotInstructions(HeaderDialect):
    name = "copilot-instructions"
    form = Form.RULE
    noun = "instruction files"
    suffixes = (".instructions.md", ".md")
    bloc_type = BlocType.EXPERTISE
    keys = {"description": ("description", TEXT), "applyTo": ("globs", NAMES)}
    other_keys = frozenset({"excludeAgent"})
    confusions = {"globs": "applyTo", "paths": "applyTo"}

    def applies_everywhere(self, globs: Sequence[str]) -> bool:
        return any(glob in _EVERY_FILE for glob in globs)

    def claims(self, candidate: Candidate) -> Claim:
        if candidate.name.lower().endswith(self.suffixes[0]):
            return Claim.NAME
        return Claim.HEADER if candidate.is_markdown and candidate.has("applyTo") else Claim.NONE


class CopilotPrompt(_CopilotDialect):
    name = "copilot-prompt"
    form = Form.COMMAND
    noun = "prompts"
    suffixes = (".prompt.md", ".md")
    bloc_type = BlocType.METHODE
    keys = {
        "description": ("description", TEXT),
        "tools": ("tools", TOOLS),
        "model": ("model", ANY),
    }
    other_keys = frozenset({"name", "agent", "mode", "argument-hint"})
    confusions = {"allowedtools": "tools"}

    def claims(self, candidate: Candidate) -> Claim:
        return Claim.NAME if candidate.name.lower().endswith(self.suffixes[0]) else Claim.NONE

    def powers(self, atom: Atom) -> Iterator[Power]:
        yield from super().powers(atom)
        for key in ("agent", "mode"):
            if (agent := str(atom.extras.get(key) or "ask")).lower() not in ("ask", "plan"):
                yield Power(Kind.SETTING, f"agent: {agent}", Effect.ALLOW, key)


class CopilotHooks(ProgramsDialect):
    name = "copilot-hooks"
    settings = HOOK_FILES


class CopilotServers(ProgramsDialect):
    name = "copilot-servers"
    settings = SERVER_FILES
    fields = {"servers": "mcpServers", "mcpServers": "mcpServers"}


def _write_agent(conversion: Conversion) -> Written:
    profile, host = conversion.atom, conversion.host
    fields: dict[str, Any] = {"name": one_line(profile.label), "description": summary(profile)}
    losses = dropped_from_profile(conversion, ())
    tools, denied, _, unmatched = Limits.of(profile, host)
    if is_ours := tools is not None and tools_dialect(profile) is _AGENT:
        tools, unmatched = sorted(profile.tool_lists.tools or ()), []
    if tools is not None:
        translation = to_copilot(tools)
        if is_ours:
            translation.tools += translation.unmatched
            translation.unmatched = []
        fields["tools"] = translation.tools
        losses += [*unmatched, *widened(profile, host, tools, translation)]
        # A denial costs nothing where the allowlist keeps the tool out anyway.
        allowed = ToolLists(frozenset(translation.tools))
        denied = [t for t in denied if allowed.access(copilot_name(t) or t) is not Access.NO]
    written = write_agent(conversion, fields, [*losses, *lost_denials(profile, host, denied)])
    if (length := len(written.text.partition("\n---\n")[2].strip())) > _MAX_BODY:
        message = f"its text has {length:,} characters, and Copilot takes {_MAX_BODY:,}"
        written.losses.append(Loss(profile.id, "body", message))
    return written


def _rule_text(fields: dict[str, Any], reach: Reach, body: str) -> str:
    if not reach.on_request:
        fields["applyTo"] = reach.joined or _EVERY_FILE[0]
    return with_optional_header(fields, body)


_AGENT, _INSTRUCTIONS, _PROMPT = CopilotAgent(), CopilotInstructions(), CopilotPrompt()


class CopilotPlugin(PluginDialect):
    name = "copilot-plugin"
    precedence = 4
    manifests = (".github/plugin/plugin.json", ".plugin/plugin.json", "plugin.json")
    members = {"agents": _AGENT, "commands": COMMAND, "skills": SKILL}

    def stands_alone(self, path: str, tree: Tree) -> bool:
        """Many programs have a bare `plugin.json`."""
        start = len(path) - len("plugin.json")
        if (folder := self.folder(path) or "") != path[:start].rstrip("/"):
            return True
        return any(_PLUGIN_PART.fullmatch(each, start) for each in tree.under(folder))


def _cli_server(server: Server) -> dict[str, Any]:
    return server.usual() | {"tools": ["*"]}


# Under Claude Code's names the events reach both the CLI and VS Code.
_EVENTS = """SessionStart SessionEnd UserPromptSubmit PreToolUse PostToolUse SubagentStop PreCompact
Stop"""
_HOOKS = HookFile(
    ".github/hooks/cortex.json",
    {name: name for name in _EVENTS.split()},
    "$(git rev-parse --show-toplevel)",
    flat,
    ("timeoutSec", 1),
    {"version": 1},
    other_events={
        **{name[0].lower() + name[1:]: name for name in _EVENTS.split()},
        "userPromptSubmitted": "UserPromptSubmit",
        "agentStop": "Stop",
    },
)
_CLI_SERVERS = ServerFile(".github/mcp.json", "mcpServers", _cli_server, ("tools", ""))
_EDITOR_SERVERS = ServerFile(
    ".vscode/mcp.json",
    "servers",
    lambda server: server.spelt("${env:%s}").usual(),
    root="${workspaceFolder}",
    has_comments=True,
    dialect=CopilotServers.name,
)

HOST = Host(
    "copilot",
    "Copilot",
    {
        Form.AGENT: Slot(_AGENT, ".github/agents/{}.agent.md", _write_agent),
        Form.COMMAND: Slot(
            _PROMPT,
            ".github/prompts/{}.prompt.md",
            partial(write_command, arguments="${input:arguments}"),
        ),
        Form.RULE: Slot(
            _INSTRUCTIONS,
            ".github/instructions/{}.instructions.md",
            partial(write_rule, text=_rule_text),
            nests=True,
            attaches_on_request=True,
        ),
        Form.SKILL: OPEN_SKILLS,
    },
    dialects=(_AGENT, _INSTRUCTIONS, _PROMPT, CopilotHooks(), CopilotServers(), CopilotPlugin()),
    aliases=("github-copilot",),
    instruction_files=("copilot-instructions.md",),
    setup=Setup(
        (own_server(_EDITOR_SERVERS), own_server(_CLI_SERVERS), *own_hooks(_HOOKS, "copilot")),
        'Start Copilot CLI here and trust the folder. In VS Code, see "MCP: List Servers".',
    ),
    confirmed=Confirmed("@github/copilot@1.0.102"),
    hooks=_HOOKS,
    servers=(_CLI_SERVERS, _EDITOR_SERVERS),
    scripts=".github/hooks/",
    hook_switches=(_HOOKS.path, *(f".github/copilot/settings{s}.json" for s in ("", ".local"))),
    marks=[
        f".github/{name}"
        for name in (
            "copilot-instructions.md",
            "agents",
            "instructions",
            "prompts",
            "skills",
            "hooks",
        )
    ],
    user_paths={
        ".agents/": ".agents/",
        ".github/mcp.json": ".copilot/mcp-config.json",
        **{f".github/{name}/": f".copilot/{name}/" for name in ("agents", "instructions", "hooks")},
    },
)
