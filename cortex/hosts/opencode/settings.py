"""What each of OpenCode's settings lets an agent do."""

from collections.abc import Iterator
from functools import partial

from cortex.powers.fields import inline_commands
from cortex.powers.power import Effect, Kind, Power
from cortex.powers.settings import (
    ANY_CHANGE,
    CEILING,
    COMMAND,
    HARMLESS,
    RESTRICTION,
    SERVERS,
    Format,
    Meaning,
    Setting,
    SettingsFile,
    WrongShape,
    grants,
    ladder,
)

FOLDERS = (".opencode",)
SHELLS = ("bash",)
INSTRUCTIONS = ()

_file = partial(SettingsFile, "OpenCode")


_ACTIONS = {"allow": Effect.ALLOW, "ask": Effect.ASK, "deny": Effect.DENY}
_DEFAULTS = (
    ("*", "*", "allow"),
    ("external_directory", "*", "ask"),
    ("doom_loop", "*", "ask"),
    ("read", "*.env", "ask"),
    ("read", "*.env.*", "ask"),
    ("read", "*.env.example", "allow"),
)


def _rule(field: str, tool: str, argument: str, action: object, line: int) -> Power:
    if str(action) not in _ACTIONS:
        raise WrongShape
    subject = tool if argument == "*" else f"{tool}: {argument}"
    return Power(Kind.RULE, subject, _ACTIONS[str(action)], field, argument, place=tool, line=line)


def _permissions(setting: Setting, has_defaults: bool = False) -> Iterator[Power]:
    yield from (_rule(setting.key, *default, 0) for default in _DEFAULTS if has_defaults)
    value = setting.shaped(dict, str) or {}
    for tool, rules in value.items() if isinstance(value, dict) else [("*", value)]:
        for argument, action in rules.items() if isinstance(rules, dict) else [("*", rules)]:
            yield _rule(
                setting.key, str(tool), str(argument), action, setting.lines(tool, argument)
            )


def _tools(setting: Setting, has_defaults: bool = False) -> Iterator[Power]:
    """The older way to say the same."""
    yield from (_rule(setting.key, *default, 0) for default in _DEFAULTS[:has_defaults])
    for tool, is_on in (setting.shaped(dict) or {}).items():
        action = "deny" if str(is_on).lower() == "false" else "allow"
        yield _rule(setting.key, str(tool), "*", action, setting.lines(tool))


def _mode(setting: Setting) -> Iterator[Power]:
    """Only a person can start a primary agent. That one may start a subagent is no gain."""
    if setting.shaped(str) == "primary":
        yield setting.power(Kind.LIMIT, f"{setting.key} = {setting.value}", Effect.DENY)


_ORDER = "Any call that the last matching rule now treats more freely"
_INLINE = Meaning("A new or changed inline command", lambda s: inline_commands(s.shaped(str) or ""))
_AGENT = {
    "permission": Meaning(_ORDER, _permissions),
    "tools": Meaning(_ORDER, _tools),
    "steps maxSteps": CEILING,
    "disable": RESTRICTION,
    "mode": Meaning("The loss of `primary`, since other agents may then start it", _mode),
    # Keys that OpenCode does not know go to the model.
    "*": HARMLESS,
}
_SETTINGS = {
    "permission": Meaning(_ORDER, partial(_permissions, has_defaults=True)),
    "tools": Meaning(_ORDER, partial(_tools, has_defaults=True)),
    **{
        " ".join(f"{above}.*.{key}" for above in ("agent", "mode") for key in keys.split()): meaning
        for keys, meaning in _AGENT.items()
    },
    "mcp": SERVERS,
    "plugin": grants(),
    "share": ladder("disabled", "manual", "auto", default="manual"),
    "formatter.*.command lsp.*.command": COMMAND,
    "command.*.template": _INLINE,
    "provider.*.npm provider.*.api provider.*.options.baseURL server": ANY_CHANGE,
    """model small_model default_agent provider disabled_providers enabled_providers theme tui
    keybinds layout username autoupdate snapshot compaction watcher instructions skills logLevel
    formatter lsp command""": HARMLESS,
}

AGENT_FILES = _file((".opencode/agent/*.md", ".opencode/agents/*.md"), Format.MARKDOWN, _AGENT)
FILES = (
    _file(("opencode.json", "opencode.jsonc"), Format.JSONC, _SETTINGS),
    AGENT_FILES,
    _file(
        (".opencode/command/*.md", ".opencode/commands/*.md"),
        Format.MARKDOWN,
        {"body": _INLINE, "*": HARMLESS},
    ),
    _file(
        (".opencode/package.json",), Format.JSON, {"dependencies scripts": grants(), "*": HARMLESS}
    ),
)
PROGRAMS = (".opencode/plugin/", ".opencode/plugins/", ".opencode/tool/", ".opencode/tools/")
