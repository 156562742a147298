"""What several hosts share: plugins, a collection's hooks, and the CI files that start an agent."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from cortex.hosts.agents.workflows import ACTION, PIPELINE, WORKFLOW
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

FOLDERS = (
    ".agents",
    ".cline",
    ".clinerules",
    ".kiro",
    ".roo",
    ".kilocode",
    ".continue",
    ".amazonq",
)
PROGRAMS = (".clinerules/hooks/",)
INSTRUCTIONS = ("AGENTS.md", ".clinerules")

_file = partial(SettingsFile, "an agent")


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
    _file((".github/workflows/*.yml", ".github/workflows/*.yaml"), Format.YAML, {"": WORKFLOW}),
    _file(
        (".github/actions/*/action.yml", ".github/actions/*/action.yaml"), Format.YAML, {"": ACTION}
    ),
    _file((".gitlab-ci.yml",), Format.YAML, {"": PIPELINE}),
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
