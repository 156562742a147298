"""Reads and writes OpenCode's agents and commands."""

from collections.abc import Iterator

from cortex.hosts.agents.host import AGENT_AS_BLOCK, OPEN_SKILLS, RULE_AS_BLOCK
from cortex.hosts.opencode.settings import AGENT_FILES
from cortex.model.atom import Atom, Form
from cortex.model.dialects import TEXT, HeaderDialect, at_home
from cortex.model.host import Host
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


HOST = Host(
    "opencode",
    "OpenCode",
    {Form.AGENT: AGENT_AS_BLOCK, Form.RULE: RULE_AS_BLOCK, Form.SKILL: OPEN_SKILLS},
    dialects=(OpenCodeAgent(), OpenCodeCommand()),
)
