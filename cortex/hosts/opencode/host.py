"""Reads and writes OpenCode's agents and commands."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from cortex.hosts.agents.host import OPEN_SKILLS, RULE_AS_BLOCK
from cortex.hosts.opencode.settings import AGENT_FILES
from cortex.model.atom import Atom, Form
from cortex.model.conversion import (
    INLINE,
    dropped_from_profile,
    summary,
    write_agent,
    write_command,
)
from cortex.model.dialects import TEXT, HeaderDialect, at_home
from cortex.model.edits import WholeFile
from cortex.model.host import Confirmed, Conversion, Host, Setup, Slot, Written, own_server
from cortex.model.limits import TURN_KEYS, Limits, is_bounded, translate, widened
from cortex.model.programs import HookFile, Server, ServerFile, stated
from cortex.model.source import Candidate, Claim
from cortex.model.terms import AtomType, BlocType
from cortex.powers.fields import inline_commands
from cortex.powers.power import Power


class OpenCodeAgent(HeaderDialect):
    name = "opencode-agent"
    form = Form.AGENT
    noun = "OpenCode's agents"
    type = AtomType.PROFILE
    settings = AGENT_FILES
    keys = {"description": ("description", TEXT), "model": ("model", TEXT)}
    other_keys = frozenset(
        {"mode", "prompt", "permission", "tools", "temperature", "top_p", "steps", "maxSteps"}
        | {"disable", "hidden", "color"}
    )
    confusions = {"allowedtools": "permission", "disallowedtools": "permission"}

    def claims(self, candidate: Candidate) -> Claim:
        return at_home(candidate, ".opencode/agent", ".opencode/agents")


class OpenCodeCommand(HeaderDialect):
    name = "opencode-command"
    form = Form.COMMAND
    noun = "commands"
    bloc_type = BlocType.METHODE
    keys = {"description": ("description", TEXT), "model": ("model", TEXT)}
    other_keys = frozenset({"agent", "subtask"})

    def claims(self, candidate: Candidate) -> Claim:
        return at_home(candidate, ".opencode/command", ".opencode/commands")

    def powers(self, atom: Atom) -> Iterator[Power]:
        yield from super().powers(atom)
        yield from inline_commands(atom.body)


_PERMISSIONS = {
    **{tool: (tool.lower(),) for tool in ("Bash", "Read", "Grep", "WebFetch", "WebSearch")},
    **dict.fromkeys(("Edit", "MultiEdit", "Write"), ("edit",)),
    "Glob": ("glob", "list"),
    "Agent": ("task",),
    "Skill": ("skill",),
    "TodoWrite": ("todowrite",),
}
# To list a tool does not approve its use, so whatever is not here is asked about.
_UNASKED: dict[str, Any] = {
    "read": {"*": "allow", "*.env": "ask", "*.env.*": "ask"},
    **dict.fromkeys(("grep", "glob", "list", "task", "skill", "todowrite"), "allow"),
}


def _write_agent(conversion: Conversion) -> Written:
    """The last rule that matches wins, so the denials come last."""
    profile, host = conversion.atom, conversion.host
    limits = Limits.of(profile, host)
    losses = [*limits.losses, *dropped_from_profile(conversion, ())]
    rules: dict[str, Any] = {}
    if (tools := limits.tools) is not None:
        bounded = [tool for tool in tools if tool.startswith("Bash(") and is_bounded(tool, tools)]
        translation = translate([t for t in tools if t not in bounded], _PERMISSIONS, "{}_{}")
        rules = {"*": "deny", **{name: _UNASKED.get(name, "ask") for name in translation.tools}}
        if bounded:
            rules["bash"] = {re.sub(r":\*$", " *", tool[5:-1]): "ask" for tool in bounded}
        losses += widened(profile, host, tools, translation)
    for name in translate(limits.denied, _PERMISSIONS, "{}_{}").tools:
        rules.pop(name, None)
        rules[name] = "deny"
    fields = {"description": summary(profile), "mode": "subagent"}
    return write_agent(
        conversion, fields | stated(steps=limits.turns, permission=rules), losses, TURN_KEYS
    )


def _server(server: Server) -> dict[str, Any]:
    own = server.spelt("{env:%s}")
    if own.command:
        return stated(
            type="local", command=[own.command, *own.args], cwd=own.cwd, environment=own.env
        )
    return stated(type="remote", url=own.url, headers=own.headers)


def _plugin(commands: Mapping[str, Sequence[str]]) -> str:
    text = Path(__file__).with_name("plugin.js").read_text(encoding="utf-8")
    return text.replace("COMMANDS = {}", f"COMMANDS = {json.dumps(commands, indent=2)}", 1)


_AGENT, _COMMAND = OpenCodeAgent(), OpenCodeCommand()
_EVENTS = {name: name for name in ("SessionStart", "PreToolUse", "PostToolUse")}
_HOOKS = HookFile(".opencode/plugins/{}.js", _EVENTS, ".", script=_plugin)
_SERVERS = ServerFile("opencode.json", "mcp", _server, has_comments=True)
_OWN_PLUGIN = _plugin(dict.fromkeys(_EVENTS, ("cortex hook opencode",)))
_HOME = ".config/opencode/"

HOST = Host(
    "opencode",
    "OpenCode",
    {
        Form.AGENT: Slot(_AGENT, ".opencode/agents/{}.md", _write_agent, names_agent=True),
        Form.COMMAND: Slot(
            _COMMAND,
            ".opencode/commands/{}.md",
            partial(write_command, arguments="$ARGUMENTS", keys=(), inline=f"{INLINE}|!(?=`)"),
            nests=True,
        ),
        Form.RULE: RULE_AS_BLOCK,
        Form.SKILL: OPEN_SKILLS,
    },
    dialects=(_AGENT, _COMMAND),
    setup=Setup(
        (own_server(_SERVERS), WholeFile(_HOOKS.path.format("cortex"), _OWN_PLUGIN)),
        "Start OpenCode in this folder.",
    ),
    confirmed=Confirmed("opencode-ai@1.19.5", has_commands=True),
    hooks=_HOOKS,
    servers=(_SERVERS,),
    marks=(".opencode", "opencode.json", "opencode.jsonc"),
    user_paths={
        ".agents/": ".agents/",
        ".opencode/": _HOME,
        **{name: _HOME + name for name in ("AGENTS.md", "opencode.json")},
    },
    manual_skills=None,
)
