"""Reads and writes Cursor's rules, agents, commands, hooks, servers and plugins."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from cortex.documents.vocabulary import flag
from cortex.documents.writing import write_yaml
from cortex.hosts.agents.host import OPEN_SKILLS, SKILL
from cortex.hosts.agents.plugins import PluginDialect
from cortex.hosts.cursor.settings import HOOK_FILES, SERVER_FILES
from cortex.model.atom import Atom, Form
from cortex.model.conversion import (
    Reach,
    host_name,
    lost_lists,
    summary,
    write_agent,
    write_command,
    write_rule,
)
from cortex.model.dialects import FLAG, NAMES, TEXT, HeaderDialect, ProgramsDialect, at_home
from cortex.model.host import (
    MCP_SERVER,
    Conversion,
    Host,
    Setup,
    Slot,
    Written,
    hook_entry,
    own_hooks,
    own_server,
)
from cortex.model.limits import Limits
from cortex.model.programs import HookFile, ServerFile, flat
from cortex.model.source import Candidate, Claim, SourceFile
from cortex.model.terms import AtomType, BlocType
from cortex.powers.power import Effect, Kind, Power
from cortex.problems import Finding, warning


class CursorRule(HeaderDialect):
    name = "cursor-rule"
    form = Form.RULE
    noun = "rules"
    suffixes = (".mdc", ".md")
    bloc_type = BlocType.EXPERTISE
    keys = {
        "description": ("description", TEXT),
        "globs": ("globs", NAMES),
        "alwaysApply": ("alwaysApply", FLAG),
    }
    confusions = {"paths": "globs", "applyto": "globs"}
    bare_keys = frozenset({"globs"})

    def claims(self, candidate: Candidate) -> Claim:
        if candidate.name.lower().endswith(".mdc"):
            return Claim.NAME
        if candidate.is_markdown and candidate.is_under(".cursor", "rules"):
            return Claim.HOME
        return (
            Claim.HEADER if candidate.is_markdown and candidate.has("alwaysApply") else Claim.NONE
        )

    def is_manual(self, atom: Atom) -> bool:
        return Reach.of(atom).on_request and not atom.description

    def stem(self, path: str) -> str:
        *folders, name = path.split("/")
        return folders[-1] if folders and name in ("RULE.md", "RULE.mdc") else super().stem(path)

    def shown_fields(self, source: SourceFile) -> dict[str, Any]:
        fields = super().shown_fields(source)
        if isinstance(fields.get("globs"), str):
            fields["globs"] = NAMES.read(fields["globs"])
        return fields


class CursorAgent(HeaderDialect):
    name = "cursor-agent"
    form = Form.AGENT
    noun = "Cursor's agents"
    type = AtomType.PROFILE
    keys = {"description": ("description", TEXT), "model": ("model", TEXT)}
    other_keys = frozenset({"readonly", "is_background", "tools"})

    def claims(self, candidate: Candidate) -> Claim:
        return at_home(candidate, ".cursor/agents")

    def powers(self, atom: Atom) -> Iterator[Power]:
        yield from super().powers(atom)
        if flag(atom.extras.get("readonly")):
            yield Power(Kind.LIMIT, "the ban on writing", Effect.DENY, "readonly")

    def refine(self, source: SourceFile, values: dict[str, Any]) -> Iterator[Finding]:
        for key in source.document.fields.keys() & {"tools", "disallowedTools"}:
            message = f'Cursor ignores "{key}", so this agent may use every tool'
            hint = 'Its one limit is "readonly: true".'
            yield warning("ignored-key", message, source.path, source.line(key), hint)


class CursorCommand(HeaderDialect):
    name = "cursor-command"
    form = Form.COMMAND
    noun = "commands"
    bloc_type = BlocType.METHODE
    keys = {"description": ("description", TEXT)}

    def claims(self, candidate: Candidate) -> Claim:
        return at_home(candidate, ".cursor/commands")


class CursorHooks(ProgramsDialect):
    name = "cursor-hooks"
    settings = HOOK_FILES


class CursorServers(ProgramsDialect):
    name = "cursor-servers"
    settings = SERVER_FILES
    fields = {"mcpServers": "mcpServers"}


def _rule_text(fields: dict[str, Any], reach: Reach, body: str) -> str:
    # Cursor takes its globs bare: quotes would become part of the pattern.
    globs = f"globs: {reach.joined}".rstrip()
    always = f"alwaysApply: {str(reach.always).lower()}"
    return f"---\n{write_yaml(fields)}{globs}\n{always}\n---\n\n{body}\n"


_RULE, _PATH = CursorRule(), ".cursor/rules/{}.mdc"
_AGENT, _COMMAND = CursorAgent(), CursorCommand()


class CursorPlugin(PluginDialect):
    name = "cursor-plugin"
    manifests = (".cursor-plugin/plugin.json",)
    members = {"agents": _AGENT, "commands": _COMMAND, "rules": _RULE, "skills": SKILL}


def _write_agent(conversion: Conversion) -> Written:
    profile = conversion.atom
    fields: dict[str, Any] = {"name": host_name(profile), "description": summary(profile)}
    if Limits.of(profile, conversion.host).only_reads or flag(profile.extras.get("readonly")):
        fields["readonly"] = True
    return write_agent(conversion, fields, lost_lists(conversion), ("readonly",))


_EVENTS = (
    "SessionStart SessionEnd PreToolUse PostToolUse SubagentStart SubagentStop PreCompact Stop"
)
_HOOKS = HookFile(
    ".cursor/hooks.json",
    {name: name[0].lower() + name[1:] for name in _EVENTS.split()}
    | {"UserPromptSubmit": "beforeSubmitPrompt"},
    "${CURSOR_PROJECT_DIR}",
    flat,
    preamble={"version": 1},
    has_comments=True,
)
_SERVERS = ServerFile(
    ".cursor/mcp.json",
    "mcpServers",
    lambda server: server.spelt("${env:%s}").usual(),
    root="${workspaceFolder}",
    has_comments=True,
    dialect=CursorServers.name,
)
# Cursor does not promise to start a server in the project's folder.
_SERVER = {**MCP_SERVER.usual(), "args": ["-C", _SERVERS.root, "mcp"]}

HOST = Host(
    "cursor",
    "Cursor",
    {
        Form.AGENT: Slot(_AGENT, ".cursor/agents/{}.md", _write_agent, is_named_by_header=True),
        Form.COMMAND: Slot(
            _COMMAND,
            ".cursor/commands/{}.md",
            partial(write_command, arguments="the words after the command", keys=()),
        ),
        Form.RULE: Slot(
            _RULE, _PATH, partial(write_rule, text=_rule_text), attaches_on_request=True
        ),
        Form.SKILL: OPEN_SKILLS,
    },
    dialects=(_RULE, _AGENT, _COMMAND, CursorHooks(), CursorServers(), CursorPlugin()),
    prefers_rules=True,
    setup=Setup(
        (
            own_server(_SERVERS)._replace(value=_SERVER),
            *own_hooks(_HOOKS, "cursor"),
            # Only this event names the server that a tool belongs to.
            hook_entry(_HOOKS, "beforeMCPExecution", "", _HOOKS.command("cortex hook cursor")),
        ),
        'Open this folder in Cursor, and turn "cortex" on in its MCP settings.',
    ),
    hooks=_HOOKS,
    servers=(_SERVERS,),
    scripts=".cursor/hooks/",
    marks=(".cursor", ".cursorrules"),
    # A person's own rules are kept in the app, and in no file.
    user_paths={
        start: start
        for start in (
            ".agents/",
            ".cursor/agents/",
            ".cursor/commands/",
            _HOOKS.path,
            _SERVERS.path,
        )
    },
)
