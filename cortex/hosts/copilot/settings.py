"""What each of Copilot's settings lets an agent do, in its CLI and in VS Code."""

from functools import partial

from cortex.powers.fields import MODES
from cortex.powers.settings import (
    ANY_CHANGE,
    COMMAND,
    GUARDS_BY_DEFAULT,
    HARMLESS,
    HOOKS,
    OPEN_BY_DEFAULT,
    OPENS,
    RESTRICTION,
    SERVERS,
    Format,
    Meaning,
    SettingsFile,
    denies,
    grants,
    ladder,
)

LIVE = r"^\.github/hooks/.*\.json$"
"""Any of these may be loaded as hooks, however deep it lies."""
FOLDERS = tuple(
    f".github/{name}" for name in ("hooks", "copilot", "agents", "instructions", "prompts")
)
SHELLS = (
    *("execute", "execute/*", "shell", "bash", "powershell", "runCommands", "runTasks"),
    *(f"{group}runInTerminal" for group in ("", "execute/", "runCommands/")),
    *(f"{group}createAndRunTask" for group in ("", "execute/", "runTasks/")),
)
INSTRUCTIONS = ("copilot-instructions.md",)

_file = partial(SettingsFile, "Copilot")


_VS_CODE = {
    """chat.tools.autoApprove chat.tools.global.autoApprove chat.useClaudeHooks
    chat.tools.terminal.ignoreDefaultAutoApproveRules""": OPENS,
    """chat.tools.terminal.autoApprove chat.tools.edits.autoApprove chat.tools.urls.autoApprove
    chat.agent.allowedNetworkDomains chat.hookFilesLocations
    chat.mcp.discovery.enabled""": grants(),
    "chat.tools.terminal.enableAutoApprove": OPEN_BY_DEFAULT,
    "chat.permissions.default": ladder("default", "autoApprove", "autopilot", default="default"),
    "chat.agent.deniedNetworkDomains": denies(),
    "chat.agent.sandbox.enabled chat.agent.networkFilter": RESTRICTION,
    "chat.useHooks": GUARDS_BY_DEFAULT,
    "mcp.servers": SERVERS,
    "chat.agent.enabled chat.agent.maxRequests chat.agent.thinking* chat.tools.todos": HARMLESS,
    "chat.tools.* chat.agent.* chat.permissions.* chat.plugins.*": ANY_CHANGE,
    "claudeCode.allowDangerouslySkipPermissions": OPENS,
    "claudeCode.initialPermissionMode": ladder(*MODES, default="default"),
    "claudeCode.claudeProcessWrapper": COMMAND,
    "claudeCode.environmentVariables": ANY_CHANGE,
    # The rest are the editor's.
    "chat.* mcp.* claudeCode.* *": HARMLESS,
}
_EDITOR = _file((".vscode/settings.json",), Format.JSONC, _VS_CODE)
_EMBEDDED = Meaning(
    "As in `.vscode/settings.json`",
    lambda setting: _EDITOR.powers(setting.shaped(dict) or {}, setting.lines),
)

HOOK_FILES = _file(
    (".github/hooks/*.json",),
    Format.JSON,
    {"hooks": HOOKS, "disableAllHooks": OPENS, "version description name": HARMLESS},
)
SERVER_FILES = _file(
    (".vscode/mcp.json", ".github/mcp.json", ".copilot/mcp-config.json"),
    Format.JSONC,
    {"servers mcpServers": SERVERS, "sandbox": ANY_CHANGE, "inputs": HARMLESS},
)
FILES = (
    HOOK_FILES,
    SERVER_FILES,
    _file(
        (".github/copilot/settings.json", ".github/copilot/settings.local.json"),
        Format.JSONC,
        {
            "hooks": HOOKS,
            "disableAllHooks": OPENS,
            "enabledPlugins extraKnownMarketplaces": grants(),
            "model effortLevel theme companyAnnouncements includeCoAuthoredBy": HARMLESS,
        },
    ),
    _EDITOR,
    _file(("*.code-workspace",), Format.JSONC, {"settings": _EMBEDDED, "*": HARMLESS}),
    _file(
        ("devcontainer.json", ".devcontainer.json"),
        Format.JSONC,
        {
            "customizations.vscode.settings": _EMBEDDED,
            "customizations.vscode.mcp.servers": SERVERS,
            "customizations.vscode.mcp.* customizations.vscode.* customizations.* *": HARMLESS,
        },
    ),
    # An agentic workflow.
    _file(
        (".github/workflows/*.md", ".github/workflows/shared/*.md"),
        Format.MARKDOWN,
        {"permissions tools safe-outputs network mcp-servers imports": grants(), "*": HARMLESS},
    ),
)
