"""What each of Cursor's settings lets an agent do."""

from functools import partial

from cortex.powers.power import Kind
from cortex.powers.settings import (
    COMMAND,
    HARMLESS,
    HOOKS,
    IGNORED,
    RESTRICTION,
    SERVERS,
    Format,
    SettingsFile,
    denies,
    grants,
    ladder,
)

FOLDERS = (".cursor",)
SHELLS = ("Shell",)
INSTRUCTIONS = (".cursorrules",)

_file = partial(SettingsFile, "Cursor")


_SANDBOXES = ("workspace_readonly", "workspace_readwrite", "insecure_none")

HOOK_FILES = _file(
    (".cursor/hooks.json",), Format.JSONC, {"hooks": HOOKS, "version description": HARMLESS}
)
SERVER_FILES = _file((".cursor/mcp.json",), Format.JSONC, {"mcpServers": SERVERS})
FILES = (
    _file((".cursorignore",), Format.PATTERNS, {"": IGNORED}),
    HOOK_FILES,
    SERVER_FILES,
    _file(
        (".cursor/cli.json", ".cursor/cli-config.json"),
        Format.JSONC,
        {
            "permissions.allow": grants(Kind.APPROVAL),
            "permissions.deny": denies(Kind.TOOL),
            "version editor model display attribution hasChangedDefaultModel": HARMLESS,
        },
    ),
    _file(
        (".cursor/permissions.json",),
        Format.JSONC,
        {
            "terminalAllowlist mcpAllowlist autoRun.allow_instructions": grants(),
            "autoRun.block_instructions": denies(),
        },
    ),
    _file(
        (".cursor/sandbox.json",),
        Format.JSONC,
        {
            "type": ladder(*_SANDBOXES, default="workspace_readwrite"),
            "additional*Paths networkPolicy.allow": grants(),
            "networkPolicy.default": ladder("deny", "allow", default="deny"),
            "networkPolicy.deny": denies(),
            "readBoundary disableTmpWrite": RESTRICTION,
            "enableSharedBuildCache": HARMLESS,
        },
    ),
    _file(
        (".cursor/worktrees.json", ".cursor/environment.json"),
        Format.JSONC,
        {"setup-worktree* install start terminals": COMMAND, "name snapshot ports": HARMLESS},
    ),
)
