"""The permissions and hooks of Claude Code's shared settings."""

from collections.abc import Iterator
from typing import Any

from cortex.catalogue.dialects.candidate import Candidate, Claim
from cortex.catalogue.dialects.claude_agent import check_permission_mode
from cortex.catalogue.dialects.fixed_name import FixedNameDialect, wrong_shape
from cortex.catalogue.source import SourceFile
from cortex.catalogue.terms import BlocType
from cortex.documents.document import Document, Syntax
from cortex.documents.spelling import closest
from cortex.problems import Finding, warning

# Each key of `permissions`, with Cortex's name for it and its shape.
_PERMISSIONS: dict[str, tuple[str, type]] = {
    "allow": ("preapprovedTools", list),
    "ask": ("askedTools", list),
    "deny": ("disallowedTools", list),
    "additionalDirectories": ("additionalDirectories", list),
    "defaultMode": ("permissionMode", str),
    "disableBypassPermissionsMode": ("disableBypassPermissionsMode", str),
}


class ClaudeSettings(FixedNameDialect):
    name = "claude-settings"
    syntax = Syntax.GRANTS
    suffixes = (".json",)
    bloc_type = BlocType.SCOPE
    places = {".claude/settings.json": "claude-settings"}

    def claims(self, candidate: Candidate) -> Claim:
        return Claim.NAME if self.place(candidate.path) else Claim.NONE

    def is_atom(self, document: Document, was_one: bool) -> bool:
        # Once emptied it stays one, so that the denials it has lost are reported.
        return was_one or bool(document.fields)

    def take(
        self, source: SourceFile, fields: dict[str, Any], values: dict[str, Any]
    ) -> Iterator[Finding]:
        sections = {key: fields.pop(key) for key in list(fields) if isinstance(fields[key], dict)}
        yield from (wrong_shape(source, "a mapping", key) for key in fields)
        if "hooks" in sections:
            values["hooks"] = sections["hooks"]
        for key, value in sections.get("permissions", {}).items():
            name, shape = _PERMISSIONS.get(key, ("", object))
            entries = value if isinstance(value, list) else [value]
            if name and isinstance(value, shape) and all(isinstance(e, str) for e in entries):
                values[name] = value
                continue
            fields[f"permissions.{key}"] = value
            if name:
                wanted = "a list of strings" if shape is list else "a string"
                yield wrong_shape(source, wanted, "permissions", key)
            elif meant := closest(key, _PERMISSIONS):
                message, line = f'Claude Code ignores "{key}"', source.line("permissions", key)
                yield warning(
                    "misspelt-key", message, source.path, line, f'Did you mean "{meant}"?'
                )
        yield from check_permission_mode(source, values, "permissions", "defaultMode")
