"""A project's MCP servers: `.mcp.json`."""

from collections.abc import Iterator
from typing import Any

from cortex.catalogue.dialects.candidate import Candidate, Claim
from cortex.catalogue.dialects.fixed_name import FixedNameDialect, wrong_shape
from cortex.catalogue.source import SourceFile
from cortex.catalogue.terms import BlocType
from cortex.documents.document import Syntax
from cortex.documents.spelling import closest
from cortex.problems import Finding, warning


class McpConfig(FixedNameDialect):
    name = "mcp-config"
    syntax = Syntax.JSON
    suffixes = (".json",)
    bloc_type = BlocType.TOOL
    places = {".mcp.json": "mcp-config"}

    def claims(self, candidate: Candidate) -> Claim:
        # A plugin's own is its side file. One at the top of the workspace owns no other folder.
        is_held = bool(candidate.plugin) or (candidate.plugin == "" and not candidate.folders)
        return Claim.NAME if self.place(candidate.path) and not is_held else Claim.NONE

    def take(
        self, source: SourceFile, fields: dict[str, Any], values: dict[str, Any]
    ) -> Iterator[Finding]:
        for key in fields:
            if key != "mcpServers" and (key == "servers" or closest(key, ["mcpServers"])):
                message, hint = f'Claude Code ignores "{key}"', 'Did you mean "mcpServers"?'
                yield warning("misspelt-key", message, source.path, source.line(key), hint)
        if not isinstance(fields.get("mcpServers", {}), dict):
            yield wrong_shape(source, "a mapping from names to servers", "mcpServers")
            return
        values["mcpServers"] = fields.pop("mcpServers", {})
        for name, server in values["mcpServers"].items():
            if not isinstance(server, dict):
                yield wrong_shape(source, "a mapping", "mcpServers", name)
            elif not server.get("command") and not server.get("url"):
                message = f'the server "{name}" has neither a "command" nor a "url"'
                line = source.line("mcpServers", name)
                yield warning("missing-field", message, source.path, line, "Add one of the two.")
