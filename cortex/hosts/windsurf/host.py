"""Reads and writes Windsurf's rules."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from cortex.documents.writing import write_yaml
from cortex.hosts.agents.host import SKILL
from cortex.hosts.windsurf.settings import HOOK_FILES
from cortex.model.atom import Atom, Form
from cortex.model.conversion import Reach, write_agent_as_rule, write_rule, write_skill
from cortex.model.dialects import NAMES, TEXT, HeaderDialect, ProgramsDialect
from cortex.model.host import Host, Slot
from cortex.model.source import Candidate, Claim, SourceFile
from cortex.model.terms import BlocType
from cortex.problems import Finding, warning

_TRIGGERS = ("always_on", "glob", "model_decision", "manual")
_MOST_CHARACTERS = 12_000


class WindsurfRule(HeaderDialect):
    name = "windsurf-rule"
    noun = "rules"
    form = Form.RULE
    bloc_type = BlocType.EXPERTISE
    keys = {"description": ("description", TEXT), "globs": ("globs", NAMES)}
    other_keys = frozenset({"trigger"})
    confusions = {"paths": "globs", "applyto": "globs", "alwaysapply": "trigger"}
    bare_keys = frozenset({"globs"})

    def claims(self, candidate: Candidate) -> Claim:
        # In a plugin's folder it is a side file, which the plugin's hash rests on.
        is_home = candidate.is_under(".windsurf", "rules") and not candidate.plugin
        return Claim.HOME if candidate.is_markdown and is_home else Claim.NONE

    def is_manual(self, atom: Atom) -> bool:
        return atom.source.text("trigger") == "manual"

    def refine(self, source: SourceFile, values: dict[str, Any]) -> Iterator[Finding]:
        trigger = source.text("trigger")
        if trigger == "always_on":
            values["alwaysApply"] = True
        elif trigger and trigger not in _TRIGGERS:
            message, hint = f'"{trigger}" is no trigger', f"Use one of: {', '.join(_TRIGGERS)}."
            yield warning("invalid-value", message, source.path, source.line("trigger"), hint)
        if (length := len(source.document.body)) > _MOST_CHARACTERS:
            message = f"the body has {length:,} characters, and Windsurf takes {_MOST_CHARACTERS:,}"
            yield warning("host-limit", message, source.path, 1, "Move a part of it into a skill.")


class WindsurfHooks(ProgramsDialect):
    name = "windsurf-hooks"
    settings = HOOK_FILES


def _rule_text(fields: dict[str, Any], reach: Reach, body: str) -> str:
    trigger = "always_on" if reach.always else "glob" if reach.globs else "model_decision"
    globs = f"globs: {reach.joined}\n" if reach.globs else ""
    return f"---\n{write_yaml({'trigger': trigger, **fields})}{globs}---\n\n{body}\n"


_RULE, _PATH = WindsurfRule(), ".windsurf/rules/{}.md"

HOST = Host(
    "windsurf",
    "Windsurf",
    {
        Form.AGENT: Slot(
            _RULE, _PATH, partial(write_agent_as_rule, text=_rule_text, reach=Reach())
        ),
        Form.RULE: Slot(
            _RULE, _PATH, partial(write_rule, text=_rule_text), attaches_on_request=True
        ),
        Form.SKILL: Slot(SKILL, ".windsurf/skills/{}/SKILL.md", write_skill),
    },
    dialects=(_RULE, WindsurfHooks()),
    marks=(".windsurf", ".windsurfrules"),
    user_paths={".windsurf/skills/": ".codeium/windsurf/skills/"},
    manual_skills=None,
)
