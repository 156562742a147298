"""GitHub Copilot's prompt files."""

from cortex.catalogue.dialects.candidate import Candidate, Claim
from cortex.catalogue.dialects.host import ANY, TEXT, TOOLS, HostDialect
from cortex.catalogue.terms import BlocType


class CopilotPrompt(HostDialect):
    name = "copilot-prompt"
    noun = "prompts"
    suffixes = (".prompt.md", ".md")
    bloc_type = BlocType.METHODE
    keys = {
        "description": ("description", TEXT),
        "tools": ("tools", TOOLS),
        "model": ("model", ANY),
    }
    other_keys = frozenset({"name", "agent", "mode", "argument-hint"})
    confusions = {"allowedtools": "tools"}

    def claims(self, candidate: Candidate) -> Claim:
        return Claim.NAME if candidate.name.lower().endswith(self.suffixes[0]) else Claim.NONE
