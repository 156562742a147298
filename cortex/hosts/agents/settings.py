"""Files that several hosts share: a collection's hooks, and workflows that start an agent."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from cortex.documents.lists import split_outside_brackets
from cortex.powers.power import Effect, Kind, Power
from cortex.powers.settings import (
    HARMLESS,
    HOOKS,
    OPENS,
    Format,
    Meaning,
    Setting,
    SettingsFile,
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


FILES = (
    _file(
        ("hooks/hooks.json", "hooks/*/hooks.json", "hooks/hooks-*.json"),
        Format.JSON,
        {"hooks": HOOKS, "disableAllHooks": OPENS, "version description name": HARMLESS},
    ),
    _file(
        (".github/workflows/*.yml", ".github/workflows/*.yaml"),
        Format.YAML,
        {"": Meaning("Wider tools, or fewer questions, in the options that start one", _workflow)},
    ),
)
