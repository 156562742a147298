"""GitHub Copilot's instructions for some paths."""

from cortex.catalogue.dialects.candidate import Candidate, Claim
from cortex.catalogue.dialects.host import NAMES, TEXT, HostDialect
from cortex.catalogue.terms import BlocType


class CopilotInstructions(HostDialect):
    name = "copilot-instructions"
    noun = "instruction files"
    suffixes = (".instructions.md", ".md")
    bloc_type = BlocType.EXPERTISE
    keys = {"description": ("description", TEXT), "applyTo": ("globs", NAMES)}
    other_keys = frozenset({"excludeAgent"})
    confusions = {"globs": "applyTo", "paths": "applyTo"}

    def claims(self, candidate: Candidate) -> Claim:
        if candidate.name.lower().endswith(self.suffixes[0]):
            return Claim.NAME
        return Claim.HEADER if candidate.is_markdown and candidate.has("applyTo") else Claim.NONE
