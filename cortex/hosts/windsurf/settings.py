"""What Windsurf's hooks and servers let an agent do."""

from functools import partial

from cortex.powers.settings import HARMLESS, HOOKS, IGNORED, SERVERS, Format, SettingsFile

FOLDERS = (".windsurf", ".devin")
INSTRUCTIONS = (".windsurfrules",)

_file = partial(SettingsFile, "Windsurf")


HOOK_FILES = _file((".windsurf/hooks.json",), Format.JSON, {"hooks": HOOKS, "version": HARMLESS})
FILES = (
    _file((".codeiumignore",), Format.PATTERNS, {"": IGNORED}),
    HOOK_FILES,
    _file(
        (".windsurf/mcp_config.json", ".devin/mcp_config.json"),
        Format.JSON,
        {"mcpServers": SERVERS},
    ),
)
