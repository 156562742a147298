"""Claude Code's rules."""

from collections.abc import Iterator
from typing import Any

from cortex.catalogue.dialects.candidate import Candidate, Claim
from cortex.catalogue.dialects.host import NAMES, TEXT, HostDialect
from cortex.catalogue.source import SourceFile
from cortex.catalogue.terms import BlocType
from cortex.problems import Finding


class ClaudeRule(HostDialect):
    name = "claude-rule"
    noun = "rules"
    bloc_type = BlocType.EXPERTISE
    keys = {"description": ("description", TEXT), "paths": ("globs", NAMES)}
    confusions = {"globs": "paths", "applyto": "paths"}

    def claims(self, candidate: Candidate) -> Claim:
        if not candidate.is_markdown:
            return Claim.NONE
        if candidate.is_under(".claude", "rules"):
            return Claim.HOME
        return (
            Claim.FOLDER if "rules" in candidate.folders and candidate.has("paths") else Claim.NONE
        )

    def refine(self, source: SourceFile, values: dict[str, Any]) -> Iterator[Finding]:
        if not values.get("globs"):
            values["alwaysApply"] = True
        return iter(())
