"""The instructions that a host loads into every conversation: `AGENTS.md` and its like."""

from collections.abc import Iterator
from typing import Any

from cortex.catalogue.dialects.candidate import Candidate, Claim
from cortex.catalogue.dialects.fixed_name import FixedNameDialect
from cortex.catalogue.source import SourceFile
from cortex.catalogue.terms import BlocType
from cortex.documents.document import Document, Syntax
from cortex.documents.marked_blocks import BEGIN, END
from cortex.problems import Finding, warning

_CODEX_BYTES = 32 * 1024


class AgentsMd(FixedNameDialect):
    name = "agents-md"
    syntax = Syntax.INSTRUCTIONS
    bloc_type = BlocType.EXPERTISE
    places = {
        "AGENTS.md": "agents-md",
        "CLAUDE.md": "claude-md",
        ".github/copilot-instructions.md": "copilot-instructions",
    }

    def claims(self, candidate: Candidate) -> Claim:
        return Claim.OWN if self.place(candidate.path) else Claim.NONE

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
        if self.place(source.path) == "AGENTS.md" and size > _CODEX_BYTES:
            message = f"the text has {size:,} bytes, and Codex stops reading at 32 KiB"
            yield warning("host-limit", message, source.path, 1, "Move some of it into skills.")
