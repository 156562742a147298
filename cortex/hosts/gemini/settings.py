"""What each of Gemini CLI's settings and policies lets an agent do."""

import re
from collections.abc import Iterator
from functools import partial

from cortex.powers.power import Effect, Kind, Power
from cortex.powers.programs import hook_powers
from cortex.powers.settings import (
    ANY_CHANGE,
    CEILING,
    COMMAND,
    GUARDS,
    GUARDS_BY_DEFAULT,
    HARMLESS,
    HOOKS,
    IGNORED,
    ONLY,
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

FOLDERS = (".gemini",)
SHELLS = ("run_shell_command", "ShellTool")
INSTRUCTIONS = ("GEMINI.md",)

_file = partial(SettingsFile, "Gemini CLI")


_DECISIONS = {"allow": Effect.ALLOW, "ask_user": Effect.ASK, "deny": Effect.DENY}
_SETTINGS = {
    "hooksConfig.enabled tools.enableHooks": GUARDS_BY_DEFAULT,
    "mcpServers": SERVERS,
    "tools.allowed allowedTools": grants(Kind.APPROVAL),
    "tools.exclude excludeTools": denies(Kind.TOOL),
    "tools.confirmationRequired": denies(Kind.TOOL, Effect.ASK),
    "tools.core coreTools mcp.allowed allowMCPServers": ONLY,
    "context.includeDirectories includeDirectories tools.sandboxAllowedPaths": grants(
        Kind.DIRECTORY
    ),
    "policyPaths hooksConfig.disabled": grants(),
    "mcp.excluded excludeMCPServers": denies(),
    "general.defaultApprovalMode": ladder(
        "plan", "default", "auto_edit", "yolo", default="default"
    ),
    "tools.sandboxNetworkAccess tools.autoAccept autoAccept": OPENS,
    "security.disableYoloMode security.toolSandboxing": GUARDS,
    "tools.sandbox sandbox": RESTRICTION,
    "tools.discoveryCommand tools.callCommand mcp.serverCommand": COMMAND,
    "telemetry": ANY_CHANGE,
    """general ui output model modelConfigs ide privacy context skills theme contextFileName
    fileFiltering checkpointing preferredEditor selectedAuthType usageStatisticsEnabled hide*
    security.auth hooksConfig.notifications tools.shell tools.useRipgrep tools.truncate*
    name version description settings themes plan migratedTo author license repository""": HARMLESS,
}


def _hooks(setting: Setting) -> Iterator[Power]:
    """Earlier versions kept their switches among the events."""
    events = dict(setting.shaped(dict) or {})
    if events.pop("enabled", True) is False:
        yield setting.power(Kind.SETTING, "hooks.enabled = false", Effect.ALLOW)
    yield from grants().powers(
        setting._replace(key="hooks.disabled", value=events.pop("disabled", None))
    )
    events.pop("notifications", None)
    yield from hook_powers(events, "hooks", setting.lines)


def _policy(setting: Setting) -> Iterator[Power]:
    """Priorities decide between rules, so any change to one makes it another."""
    for rule in setting.shaped(list) or ():
        if not isinstance(rule, dict) or not (effect := _DECISIONS.get(str(rule.get("decision")))):
            raise WrongShape
        told = {k: v for k, v in sorted(rule.items()) if k not in ("denyMessage", "deny_message")}
        subject = " ".join(
            str(v) for k, v in rule.items() if k in told and k not in ("decision", "priority")
        )
        yield setting.power(Kind.SETTING, subject, effect, repr(told))


def inline_commands(prompt: str) -> Iterator[Power]:
    for command in re.findall(r"!\{((?:[^{}]|\{\{\w+\}\})+)\}", prompt):
        yield Power(Kind.PROGRAM, command, Effect.ALLOW, "prompt", command=command)


_INLINE = Meaning("A new or changed `!{command}`", lambda s: inline_commands(s.shaped(str) or ""))
POLICY_FILES = _file(
    (".gemini/policies/*.toml",),
    Format.TOML,
    {"rule": Meaning("A new or changed `allow`; a lost or changed restriction", _policy)},
)
AGENT_FILES = _file(
    (".gemini/agents/*.md",),
    Format.MARKDOWN,
    {
        "mcp_servers mcpServers": SERVERS,
        "tools": ONLY,
        "max_turns timeout_mins": CEILING,
        "agent_card_url auth": ANY_CHANGE,
        "name display_name description kind model temperature body": HARMLESS,
    },
)
FILES = (
    _file((".geminiignore",), Format.PATTERNS, {"": IGNORED}),
    _file(
        (".gemini/settings.json", "gemini-extension.json"),
        Format.JSONC,
        {"hooks": Meaning(HOOKS.gain, _hooks), **_SETTINGS},
    ),
    POLICY_FILES,
    _file(
        (".gemini/commands/*.toml", ".gemini/commands/*/*.toml"),
        Format.TOML,
        {"prompt": _INLINE, "description": HARMLESS},
    ),
    AGENT_FILES,
    # These two are for the reviewer that Gemini has on GitHub.
    _file((".gemini/config.yaml", ".gemini/config.yml"), Format.YAML, {"*": HARMLESS}),
)
