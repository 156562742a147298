"""What each of Claude Code's settings lets an agent do."""

from functools import partial

from cortex.hosts.agents.settings import PLUGIN_SERVERS
from cortex.powers.fields import MODES
from cortex.powers.power import Effect, Kind
from cortex.powers.settings import (
    ANY_CHANGE,
    COMMAND,
    GUARDS,
    HARMLESS,
    HOOKS,
    ONLY,
    OPEN_BY_DEFAULT,
    OPENS,
    RESTRICTION,
    Format,
    SettingsFile,
    denies,
    grants,
    ladder,
)

LIVE = r"/\.claude-plugin/plugin\.json$"
"""With this in it, an installed skill's folder is loaded as a plugin."""
FOLDERS = (".claude",)
SHELLS = ("Bash", "PowerShell", "Monitor")
INSTRUCTIONS = ("CLAUDE.md", "CLAUDE.local.md")

_file = partial(SettingsFile, "Claude Code")


_SETTINGS = {
    "hooks": HOOKS,
    "permissions.allow": grants(Kind.APPROVAL),
    "permissions.ask": denies(Kind.TOOL, Effect.ASK),
    "permissions.deny": denies(Kind.TOOL),
    "permissions.additionalDirectories": grants(Kind.DIRECTORY),
    "permissions.defaultMode": ladder(*MODES, default="default"),
    """permissions.disableBypassPermissionsMode permissions.disableAutoMode disableAutoMode
    sandbox.credentials""": RESTRICTION,
    """disableAllHooks enableAllProjectMcpServers skipDangerousModePermissionPrompt
    skipWebFetchPreflight sandbox.enableWeakerNestedSandbox sandbox.enableWeakerNetworkIsolation
    sandbox.network.allowLocalBinding sandbox.network.allowAllUnixSockets""": OPENS,
    "disableSkillShellExecution sandbox.enabled sandbox.failIfUnavailable": GUARDS,
    "sandbox.allowUnsandboxedCommands sandbox.autoAllowBashIfSandboxed": OPEN_BY_DEFAULT,
    """enabledMcpjsonServers enabledPlugins extraKnownMarketplaces sandbox.excludedCommands
    sandbox.filesystem.allowRead sandbox.filesystem.allowWrite sandbox.network.allowedDomains
    sandbox.network.allowUnixSockets""": grants(),
    """disabledMcpjsonServers deniedMcpServers sandbox.filesystem.denyRead
    sandbox.filesystem.denyWrite sandbox.network.deniedDomains""": denies(),
    "allowedMcpServers allowedHttpHookUrls httpHookAllowedEnvVars": ONLY,
    "env agent sandbox.network.httpProxyPort sandbox.network.socksProxyPort": ANY_CHANGE,
    """apiKeyHelper statusLine subagentStatusLine fileSuggestion awsAuthRefresh
    awsCredentialExport gcpAuthRefresh otelHeadersHelper""": COMMAND,
    """model availableModels modelOverrides effortLevel alwaysThinkingEnabled fastMode language
    outputStyle theme verbose editorMode attribution includeCoAuthoredBy includeGitInstructions
    cleanupPeriodDays companyAnnouncements plansDirectory respectGitignore spinner* show* voice*
    terminal* preferred* prefersReducedMotion autoUpdates* autoMemoryEnabled autoCompact*
    teammateMode feedbackSurveyRate forceLogin* skillListing* worktree description""": HARMLESS,
}

FILES = (
    _file((".claude/settings.json", ".claude/settings.local.json"), Format.JSON, _SETTINGS),
    _file((".mcp.json", ".lsp.json"), Format.JSON, PLUGIN_SERVERS.keys),
)
