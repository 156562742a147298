"""GitHub Copilot's custom agents."""

from collections.abc import Iterator
from typing import Any

from cortex.catalogue.dialects.candidate import Candidate, Claim
from cortex.catalogue.dialects.host import ANY, TEXT, TOOLS, HostDialect
from cortex.catalogue.source import SourceFile
from cortex.catalogue.terms import AtomType
from cortex.problems import Finding, warning

_MAX_BODY = 30_000


class CopilotAgent(HostDialect):
    name = "copilot-agent"
    noun = "agents"
    suffixes = (".agent.md", ".chatmode.md", ".md")
    type = AtomType.PROFILE
    keys = {
        "description": ("description", TEXT),
        "tools": ("tools", TOOLS),
        "model": ("model", ANY),
        "mcp-servers": ("mcpServers", ANY),
        "hooks": ("hooks", ANY),
    }
    other_keys = frozenset({"name", "target", "argument-hint", "handoffs", "agents", "agent"})
    required = ("description",)
    confusions = {"allowedtools": "tools"}

    def claims(self, candidate: Candidate) -> Claim:
        if candidate.name.lower().endswith(self.suffixes[:2]):
            return Claim.NAME
        is_home = candidate.is_markdown and candidate.folders[-2:] == (".github", "agents")
        return Claim.HOME if is_home else Claim.NONE

    def refine(self, source: SourceFile, values: dict[str, Any]) -> Iterator[Finding]:
        if (length := len(source.document.body)) > _MAX_BODY:
            message = f"the body has {length:,} characters, and Copilot takes {_MAX_BODY:,} at most"
            hint = "Move a part of it into a skill."
            yield warning("host-limit", message, source.path, source.document.body_line, hint)
