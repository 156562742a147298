"""What several hosts share: plugins, a collection's hooks, and workflows that start an agent."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from cortex.documents.lists import split_outside_brackets
from cortex.powers.power import Effect, Kind, Power
from cortex.powers.programs import hook_powers, server_powers
from cortex.powers.settings import (
    ANY_CHANGE,
    COMMAND,
    HARMLESS,
    HOOKS,
    OPENS,
    SERVERS,
    Format,
    Meaning,
    Setting,
    SettingsFile,
    WrongShape,
    grants,
)

FOLDERS = (".agents", ".cline", ".clinerules", ".kiro")
INSTRUCTIONS = ("AGENTS.md", ".clinerules")

_file = partial(SettingsFile, "an agent")


_ACTIONS = re.compile(r"(?i)claude-code(-base)?-action|codex-action|run-gemini-cli|opencode")
_AGENT = re.compile(r"(?<![\w./-])(claude|codex|gemini|copilot|cursor-agent|opencode) +[-a-z\"]")
_LISTS = {"allowedtools": Effect.ALLOW, "allowtool": Effect.ALLOW} | dict.fromkeys(
    ("disallowedtools", "denytool"), Effect.DENY
)
_SWITCHES = re.compile(r"dangerously\w+|yolo|fullauto|allowall\w*")
_CHOICES = {
    *("permissionmode", "approvalmode", "sandbox", "askforapproval", "safetystrategy", "adddir"),
    *("mcpconfig", "settings", "allowednonwriteusers", "allowedbots", "allowusers", "plugins"),
    "additionalpermissions",
}
_STRICT = {"plan", "default", "dontAsk", "read-only", "untrusted", "drop-sudo"}
_WORD = re.compile(r"""\$\{\{.*?\}\}|"[^"]*"|'[^']*'|[^\s=\\]+""")


def _workflow(file: Setting) -> Iterator[Power]:
    jobs = file.value.get("jobs")
    for name, job in jobs.items() if isinstance(jobs, dict) else ():
        steps = job.get("steps") if isinstance(job, dict) else None
        for step in steps if isinstance(steps, list) else ():
            for option, value in _options(step) if isinstance(step, dict) else ():
                line = file.lines("jobs", name, option)
                yield from (replace(p, line=line) for p in _option_powers(option, value))


def _options(step: dict[str, Any]) -> Iterator[tuple[str, str]]:
    inputs, lines = step.get("with"), []
    if _ACTIONS.search(str(step.get("uses"))) and isinstance(inputs, dict):
        yield from ((str(key), str(value)) for key, value in inputs.items())
        lines = [str(value) for key, value in inputs.items() if str(key).endswith("args")]
    commands = str(step.get("run", "")).replace("\\\n", " ").split("\n")
    for line in (*lines, *filter(_AGENT.search, commands)):
        options: list[list[str]] = [[""]]
        for word in _WORD.findall(re.sub(r"(?m)^\s*#.*", "", line)):
            if word.startswith("-"):
                options.append([word])
            else:
                options[-1].append(word.strip("\"'"))
        yield from ((option, ",".join(values)) for option, *values in options)


def _option_powers(option: str, value: str) -> Iterator[Power]:
    name = re.sub(r"[-_]", "", option).lower()
    if effect := _LISTS.get(name):
        kind = Kind.APPROVAL if effect is Effect.ALLOW else Kind.TOOL
        tools = split_outside_brackets(value, ", \n")
        yield from (Power(kind, tool, effect, "options") for tool in tools)
    elif _SWITCHES.fullmatch(name):
        yield Power(Kind.SETTING, option, Effect.ALLOW, "options")
    elif name in _CHOICES and value:
        effect = Effect.DENY if value in _STRICT else Effect.ALLOW
        yield Power(Kind.SETTING, f"{option} {value}", effect, "options")


_PLUGIN = {
    "hooks": HOOKS,
    "mcpServers lspServers": SERVERS,
    "dependencies channels": grants(),
    "experimental monitors settings apps": ANY_CHANGE,
    """name displayName version description author homepage repository license keywords category
    tags agents commands skills rules outputStyles themes userConfig logo icon
    interface""": HARMLESS,
}


def _servers(file: Setting) -> Iterator[Power]:
    """A plugin's file may leave out the key above its servers."""
    key = next((key for key in ("mcpServers", "servers") if key in file.value), None)
    servers = file.value[key] if key else {k: v for k, v in file.value.items() if k != "$schema"}
    return server_powers(servers, "mcpServers", partial(file.lines, key) if key else file.lines)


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


_HOOKS = {"hooks": HOOKS, "disableAllHooks": OPENS, "version description name": HARMLESS}

HOOK_FILES = _file(
    ("hooks/hooks.json", "hooks/*/hooks.json", "hooks/hooks-*.json", "hooks/*-hooks.json"),
    Format.JSON,
    _HOOKS,
)
FILES = (
    HOOK_FILES,
    _file((".*-plugin/plugin.json", ".github/plugin/plugin.json"), Format.JSON, _PLUGIN),
    _file(
        (".*-plugin/marketplace.json", "plugin/marketplace.json", "plugins/marketplace.json"),
        Format.JSON,
        {
            "plugins": Meaning("A plugin from elsewhere, or with hooks or servers", _entries),
            "name owner metadata description version interface renames": HARMLESS,
        },
    ),
    _file(
        (".github/workflows/*.yml", ".github/workflows/*.yaml"),
        Format.YAML,
        {"": Meaning("Wider tools, or fewer questions, in the options that start one", _workflow)},
    ),
)

PLUGIN_HOOKS = _file(("hooks.json", "hooks/hooks.json"), Format.JSON, _HOOKS)
PLUGIN_SERVERS = _file(
    (".mcp.json", "mcp.json", ".lsp.json", "lsp.json", ".github/lsp.json"),
    Format.JSON,
    {"": Meaning(SERVERS.gain, _servers)},
)
PLUGIN_FILES = (
    PLUGIN_HOOKS,
    PLUGIN_SERVERS,
    _file(("plugin.json", ".plugin/plugin.json"), Format.JSON, _PLUGIN),
    _file(
        ("settings.json", ".app.json", "monitors/monitors.json"),
        Format.JSON,
        {"subagentStatusLine": COMMAND, "*": ANY_CHANGE},
    ),
)
"""Other programs have files of these names too, so they count only at the top of a plugin."""
