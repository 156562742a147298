"""Reads and writes `AGENTS.md` and its like, and skills."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from cortex.documents.document import Document, Syntax
from cortex.documents.marked_blocks import BEGIN, END, defused
from cortex.documents.spelling import listed
from cortex.documents.text import composed
from cortex.hosts.agents.settings import HOOK_FILES
from cortex.model.atom import Atom, Form
from cortex.model.conversion import Reach, paragraphs, write_agent_as_rule, write_rule, write_skill
from cortex.model.dialects import (
    ANY,
    FLAG,
    NAMES,
    TEXT,
    TOOLS,
    FixedNameDialect,
    HeaderDialect,
    Keys,
    ProgramsDialect,
    over_limit,
)
from cortex.model.host import Conversion, Host, Loss, Slot, Written
from cortex.model.source import Candidate, Claim, SourceFile
from cortex.model.terms import BlocType
from cortex.powers.fields import inline_commands
from cortex.powers.power import Effect, Kind, Power
from cortex.problems import Finding, remark, warning

CODEX_BYTES = 32 * 1024

_HANDLERS = re.compile(rb'(?s)"hooks"\s*:\s*\{.*"(command|bash|powershell|type)"')
_NAME = re.compile(r"[a-z0-9]+(-[a-z0-9]+)*")


COMMAND_KEYS: Keys = {
    "description": ("description", TEXT),
    "allowed-tools": ("preapprovedTools", TOOLS),
    "disallowed-tools": ("disallowedTools", TOOLS),
    "model": ("model", TEXT),
    "hooks": ("hooks", ANY),
    "disable-model-invocation": ("disableModelInvocation", FLAG),
}
"""What a skill has in common with a slash command."""


_OTHER_PLACES = {
    "AGENTS.override.md": "agents-override-md",
    "GEMINI.md": "gemini-md",
    ".cursorrules": "cursorrules",
    ".windsurfrules": "windsurfrules",
}


class AgentsMd(FixedNameDialect):
    name = "agents-md"
    precedence = 0
    form = Form.RULE
    is_always_read = True
    syntax = Syntax.INSTRUCTIONS
    bloc_type = BlocType.EXPERTISE
    places = {
        "AGENTS.md": "agents-md",
        "CLAUDE.md": "claude-md",
        ".github/copilot-instructions.md": "copilot-instructions",
        **_OTHER_PLACES,
    }
    suffixes = (".md", "rules")

    def claims(self, candidate: Candidate) -> Claim:
        place = self.place(candidate.path)
        return (
            Claim.OWN
            if place and not (candidate.is_held and place in _OTHER_PLACES)
            else Claim.NONE
        )

    def is_atom(self, document: Document, was_one: bool) -> bool:
        return bool(document.body)

    def take(
        self, source: SourceFile, fields: dict[str, Any], values: dict[str, Any]
    ) -> Iterator[Finding]:
        document = source.document
        for index, line in enumerate(document.body.split("\n")):
            if line.startswith((BEGIN, END)):
                message = "this marker of Cortex's has no partner, so it marks no block"
                hint = "Restore the other marker from git, or delete this one."
                yield warning("stray-marker", message, source.path, document.line_of(index), hint)
        size = len(document.text.encode())
        if self.place(source.path) == "AGENTS.md" and size > CODEX_BYTES:
            message = f"the text has {size:,} bytes, and Codex stops reading at 32 KiB"
            yield warning("host-limit", message, source.path, 1, "Move some of it into skills.")


class Skill(HeaderDialect):
    name = "skill"
    form = Form.SKILL
    noun = "skills"
    bloc_type = BlocType.SKILL
    keys = {
        **COMMAND_KEYS,
        "paths": ("globs", NAMES),
        "when_to_use": ("whenToUse", TEXT),
    }
    other_keys = frozenset(
        {"name", "license", "compatibility", "metadata", "argument-hint", "arguments"}
        | {"user-invocable", "effort", "context", "agent", "background", "shell"}
    )
    required = ("name", "description")
    confusions = {"tools": "allowed-tools"}

    def claims(self, candidate: Candidate) -> Claim:
        if candidate.name == "SKILL.md":
            return Claim.NAME
        is_miscased = candidate.name.lower() == "skill.md" and candidate.has("name")
        return Claim.NAME if is_miscased and not candidate.is_page else Claim.NONE

    def powers(self, atom: Atom) -> Iterator[Power]:
        yield from super().powers(atom)
        yield from inline_commands(atom.body)
        if atom.values.get("globs"):
            yield Power(Kind.LIMIT, "the limit to certain paths", Effect.DENY, "globs")
        if atom.extras.get("context") == "fork" and atom.extras.get("agent") in ("Explore", "Plan"):
            yield Power(Kind.LIMIT, "the limit to a read-only subagent", Effect.DENY, "agent")

    def folder(self, path: str) -> str | None:
        folder, _, name = path.rpartition("/")
        return folder if name.lower() == "skill.md" else None

    def refine(self, source: SourceFile, values: dict[str, Any]) -> Iterator[Finding]:
        yield from self._check_name(source)
        yield from over_limit(source, "description", 1024)
        yield from over_limit(source, "compatibility", 500)
        for key in source.document.fields:
            if key not in self.keys and key not in self.other_keys and not self.meant_key(key):
                message = f'"{key}" is not in the Agent Skills format, so an upload would fail'
                hint = "Delete it: Cortex remembers a released id." if key == "id" else ""
                hint = hint or 'Move it under "metadata".'
                yield remark("unknown-key", message, source.path, source.line(key), hint)
        metadata = source.document.fields.get("metadata") or {}
        if not isinstance(metadata, dict) or any(
            isinstance(v, list | dict) for v in metadata.values()
        ):
            message = '"metadata" must map text to text'
            hint = "Write each value as one string."
            yield remark("invalid-value", message, source.path, source.line("metadata"), hint)

    def _check_name(self, source: SourceFile) -> Iterator[Finding]:
        name, folder, line = source.text("name"), self.stem(source.path), source.line("name")
        if source.folder is not None and not source.path.endswith("SKILL.md"):
            message = 'hosts look for "SKILL.md", in exactly those letters'
            yield warning("invalid-name", message, source.path, 1, "Rename the file.")
        if name and not (_NAME.fullmatch(name) and len(name) <= 64):
            message = f'"{name}" is not a name that hosts accept for a skill'
            hint = "Use up to 64 lower-case letters, digits and single hyphens."
            yield warning("invalid-name", message, source.path, line, hint)
        elif name and source.folder and name != composed(folder):
            message = f'the skill is named "{name}", but its folder is "{folder}"'
            yield warning("invalid-name", message, source.path, line, "Give both the same name.")


class Hooks(ProgramsDialect):
    """A collection's, which are copied to a host before they run."""

    name = "hooks"
    precedence = 3
    settings = HOOK_FILES

    def is_main_file(self, path: str) -> bool:
        return super().is_main_file(path) or f"/{path}".endswith("/hooks.json")

    def claims(self, candidate: Candidate) -> Claim:
        """Other programs have a `hooks.json` too, so outside `hooks/` its content must tell."""
        is_told = HOOK_FILES.claims(candidate.path) or _HANDLERS.search(candidate.data[:20_000])
        return super().claims(candidate) if is_told else Claim.NONE


def _block(_: dict[str, Any], reach: Reach, body: str) -> str:
    scope = ", ".join(f"`{glob}`" for glob in reach.globs)
    return defused(paragraphs((scope and f"For files that match {scope}:", body))) + "\n"


def _write_rule(conversion: Conversion) -> Written:
    written = write_rule(conversion, _block)
    if globs := Reach.of(conversion.atom).globs:
        message = f"an always-on file is read for every file, not only for {listed(globs)}"
        written.losses.append(Loss(conversion.atom.id, "globs", message))
    return written


SKILL = Skill()
OPEN_SKILLS = Slot(SKILL, ".agents/skills/{}/SKILL.md", write_skill)
_write_agent = partial(write_agent_as_rule, text=_block, reach=Reach(always=True))
RULE_AS_BLOCK = Slot(None, "AGENTS.md", _write_rule)

HOST = Host(
    "agents",
    "AGENTS.md",
    {
        Form.AGENT: Slot(None, "AGENTS.md", _write_agent),
        Form.RULE: RULE_AS_BLOCK,
        Form.SKILL: OPEN_SKILLS,
    },
    dialects=(AgentsMd(), SKILL, Hooks()),
    aliases=("agents.md",),
    instruction_files=("AGENTS.md", "AGENTS.override.md"),
    marks=("AGENTS.md", ".agents"),
    user_paths={".agents/": ".agents/"},
    manual_skills=None,
    shares_governance=True,
    most_instruction_bytes=CODEX_BYTES,
)
