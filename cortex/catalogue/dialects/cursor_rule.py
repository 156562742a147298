"""Cursor's rules."""

from typing import Any

from cortex.catalogue.dialects.candidate import Candidate, Claim
from cortex.catalogue.dialects.host import FLAG, NAMES, TEXT, HostDialect
from cortex.catalogue.source import SourceFile
from cortex.catalogue.terms import BlocType


class CursorRule(HostDialect):
    name = "cursor-rule"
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

    def stem(self, path: str) -> str:
        *folders, name = path.split("/")
        return folders[-1] if folders and name in ("RULE.md", "RULE.mdc") else super().stem(path)

    def shown_fields(self, source: SourceFile) -> dict[str, Any]:
        fields = super().shown_fields(source)
        if isinstance(fields.get("globs"), str):
            fields["globs"] = NAMES.read(fields["globs"])
        return fields
