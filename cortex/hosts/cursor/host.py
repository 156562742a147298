"""Reads and writes Cursor's rules."""

from functools import partial
from typing import Any

from cortex.documents.writing import write_yaml
from cortex.hosts.agents.host import OPEN_SKILLS
from cortex.model.atom import Form
from cortex.model.conversion import (
    Reach,
    write_agent_as_rule,
    write_rule,
)
from cortex.model.dialects import FLAG, NAMES, TEXT, HeaderDialect
from cortex.model.edits import JsonEntry
from cortex.model.host import MCP_SERVER, Host, Setup, Slot
from cortex.model.source import Candidate, Claim, SourceFile
from cortex.model.terms import BlocType


class CursorRule(HeaderDialect):
    name = "cursor-rule"
    form = Form.RULE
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


def _rule_text(fields: dict[str, Any], reach: Reach, body: str) -> str:
    # Cursor takes its globs bare: quotes would become part of the pattern.
    globs = f"globs: {','.join(reach.globs)}".rstrip()
    always = f"alwaysApply: {str(reach.always).lower()}"
    return f"---\n{write_yaml(fields)}{globs}\n{always}\n---\n\n{body}\n"


_RULE, _PATH = CursorRule(), ".cursor/rules/{}.mdc"
# Cursor does not promise to start a server in the project's folder.
_SERVER = {**MCP_SERVER, "args": ["-C", "${workspaceFolder}", "mcp"]}

HOST = Host(
    "cursor",
    "Cursor",
    {
        Form.AGENT: Slot(
            _RULE, _PATH, partial(write_agent_as_rule, text=_rule_text, reach=Reach())
        ),
        Form.RULE: Slot(
            _RULE, _PATH, partial(write_rule, text=_rule_text), attaches_on_request=True
        ),
        Form.SKILL: OPEN_SKILLS,
    },
    dialects=(_RULE,),
    prefers_rules=True,
    setup=Setup(
        (JsonEntry(".cursor/mcp.json", "mcpServers", "cortex", _SERVER, has_comments=True),),
        'Open this folder in Cursor, and turn "cortex" on in its MCP settings.',
    ),
)
