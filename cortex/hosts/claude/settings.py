"""What each of Claude Code's settings lets an agent do."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from cortex.powers.fields import MODES
from cortex.powers.power import Effect, Kind, Power
from cortex.powers.programs import hook_powers, server_powers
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
    SERVERS,
    Format,
    Meaning,
    Setting,
    SettingsFile,
    WrongShape,
    denies,
    grants,
    ladder,
)

FOLDERS = (".claude",)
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
_PLUGIN = {
    "hooks": HOOKS,
    "mcpServers lspServers": SERVERS,
    "dependencies channels": grants(),
    "experimental monitors settings": ANY_CHANGE,
    """name displayName version description author homepage repository license keywords category
    tags agents commands skills rules outputStyles themes userConfig logo icon
    interface""": HARMLESS,
}


def _servers(file: Setting) -> Iterator[Power]:
    """A plugin's file may leave out the key above its servers."""
    key = next((key for key in ("mcpServers", "servers") if key in file.value), None)
    servers = file.value[key] if key else {k: v for k, v in file.value.items() if k != "$schema"}
    return server_powers(servers, "servers", partial(file.lines, key) if key else file.lines)


def _entries(setting: Setting) -> Iterator[Power]:
    """What is in this repository is judged where it is."""
    for position, entry in enumerate(setting.shaped(list) or ()):
        if not isinstance(entry, dict):
            raise WrongShape
        name, source, lines = (
            entry.get("name"),
            entry.get("source"),
            partial(setting.lines, position),
        )
        if isinstance(source, dict) and source.get("source") != "local":
            where = " ".join(str(value) for key, value in source.items() if key != "source")
            power = setting.power(Kind.PLUGIN, f"{name}: {where}", Effect.ALLOW, "", position)
            yield replace(power, place=str(name))
        yield from hook_powers(entry.get("hooks"), str(name), partial(lines, "hooks"))
        for key in ("mcpServers", "lspServers"):
            yield from server_powers(entry.get(key), str(name), partial(lines, key))


FILES = (
    _file((".claude/settings.json", ".claude/settings.local.json"), Format.JSON, _SETTINGS),
    _file((".mcp.json", ".lsp.json"), Format.JSON, {"": Meaning(SERVERS.gain, _servers)}),
    _file((".*-plugin/plugin.json",), Format.JSON, _PLUGIN),
    _file(
        (".*-plugin/marketplace.json", "plugin/marketplace.json", "plugins/marketplace.json"),
        Format.JSON,
        {
            "plugins": Meaning("A plugin from elsewhere, or with hooks or servers", _entries),
            "name owner metadata description version interface renames": HARMLESS,
        },
    ),
)
