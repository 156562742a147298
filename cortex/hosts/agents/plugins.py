"""What the hosts' plugins share: a manifest, which stands for everything in its folder."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, ClassVar

from cortex.documents.document import Syntax
from cortex.hosts.agents.settings import PLUGIN_FILES, PLUGIN_HOOKS, PLUGIN_SERVERS
from cortex.model.atom import Listed
from cortex.model.dialects import ANY, TEXT, HeaderDialect
from cortex.model.source import Candidate, Claim, SourceFile
from cortex.model.terms import AtomType
from cortex.powers.settings import SettingsFile

_LISTED = {"hooks": PLUGIN_HOOKS, "mcpServers": PLUGIN_SERVERS, "lspServers": PLUGIN_SERVERS}
_ROOT = re.compile(r"\$\{\w*(PLUGIN_ROOT|extensionPath)\}")


class PluginDialect(HeaderDialect):
    noun = "plugins"
    precedence = 3
    syntax = Syntax.JSON
    suffixes = (".json",)
    id_prefix = "plugin."
    type = AtomType.ATOM
    uses_field = "composes"
    keys = {
        "description": ("description", TEXT),
        "hooks": ("hooks", ANY),
        "mcpServers": ("mcpServers", ANY),
        "lspServers": ("lspServers", ANY),
    }
    other_keys = frozenset({"homepage", "repository", "license", "agents", "commands", "skills"})
    required = ("name",)
    manifests: ClassVar[tuple[str, ...]]
    """Where one is in the plugin's folder, longest first."""
    # Manifests repeat the version, so they cannot count towards the hash. No host loads the rest.
    not_content: ClassVar[re.Pattern[str]] = re.compile(
        r"\.[^/]+-plugin/|\.(github/|agents/)?plugins?/|(plugin|gemini-extension)\.json$"
        r"|(?i:readme|changelog)[^/]*$"
    )
    conventional: ClassVar[tuple[str, ...]] = (
        *("hooks", "scripts", "bin", "policies", "hooks.json"),
        *(".mcp.json", "mcp.json", ".lsp.json", "lsp.json", ".app.json"),
    )

    def claims(self, candidate: Candidate) -> Claim:
        is_ours = candidate.plugin is not None and self.folder(candidate.path) == candidate.plugin
        return Claim.NAME if is_ours else Claim.NONE

    def folder(self, path: str) -> str | None:
        if not path.endswith(self.manifests):
            return None
        ends = (end for end in self.manifests if path == end or path.endswith(f"/{end}"))
        return next((path.removesuffix(end).rstrip("/") for end in ends), None)

    def is_main_file(self, path: str) -> bool:
        return self.folder(path) is not None

    def listed(self, source: SourceFile) -> Iterator[Listed]:
        for key in (*self.members, "hooks", "mcpServers"):
            for position, path in listed_paths(source.document.fields.get(key), source.folder):
                yield Listed(key, path, source.line(key, position))

    def holds(self, path: str, folder: str, listed: Iterable[Listed]) -> bool:
        """At the top of a workspace it owns only what a host loads, not the whole repository."""
        if self.not_content.match(path):
            return False
        named = (each.path for each in listed if each.key not in self.members)
        return bool(folder) or path.partition("/")[0] in self.conventional or path in named

    def side_settings(self, path: str, fields: Mapping[str, Any]) -> SettingsFile | None:
        for key, file in _LISTED.items():
            if any(path == each for _, each in listed_paths(fields.get(key), "")):
                return file
        return next((file for file in PLUGIN_FILES if file.is_at(path)), None)


def listed_paths(value: object, folder: str | None) -> Iterator[tuple[int, str]]:
    """The paths in the value of a manifest's key, each with its position."""
    for position, entry in enumerate(value if isinstance(value, list) else [value]):
        if isinstance(entry, str) and entry.strip():
            relative = _ROOT.sub(".", entry).replace("\\", "/")
            path = posixpath.normpath(posixpath.join(folder or "", relative))
            yield position, "" if path == "." else path
