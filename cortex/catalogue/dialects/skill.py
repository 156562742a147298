"""Agent Skills: a folder with a `SKILL.md`."""

import re
from collections.abc import Iterator
from typing import Any

from cortex.catalogue.dialects.candidate import Candidate, Claim
from cortex.catalogue.dialects.claude_command import ClaudeCommand
from cortex.catalogue.dialects.host import NAMES, TEXT, HostDialect, over_limit
from cortex.catalogue.source import SourceFile
from cortex.catalogue.terms import BlocType
from cortex.documents.text import composed
from cortex.problems import Finding, warning

_NAME = re.compile(r"[a-z0-9]+(-[a-z0-9]+)*")


class Skill(HostDialect):
    name = "skill"
    noun = "skills"
    bloc_type = BlocType.SKILL
    keys = {
        **ClaudeCommand.keys,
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
                yield warning("unknown-key", message, source.path, source.line(key), hint)
        metadata = source.document.fields.get("metadata") or {}
        if not isinstance(metadata, dict) or any(
            isinstance(v, list | dict) for v in metadata.values()
        ):
            message = '"metadata" must map text to text'
            hint = "Write each value as one string."
            yield warning("invalid-value", message, source.path, source.line("metadata"), hint)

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
