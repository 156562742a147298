"""What a CI job lets the agent that it starts do."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from cortex.documents.lists import split_outside_brackets
from cortex.powers.power import Effect, Kind, Power
from cortex.powers.settings import Meaning, Setting

_ACTIONS = re.compile(r"(?i)claude-code(-base)?-action|codex-action|run-gemini-cli|opencode")
_AGENT = re.compile(
    r"(?:(?<![\w.-])|@(?:anthropic-ai|openai|google|github)/)"
    r"(claude|codex|gemini|copilot|cursor-agent|opencode)(?:-code|-cli|-ai)?(?:@\S+)? +[-a-z\"']"
)
_SHORT = {
    "gemini": {"-y": "--yolo"},
    "codex": {"-s": "--sandbox", "-a": "--ask-for-approval"},
    "cursor-agent": {"-f": "--force"},
}
# Anyone can cause these, and the job still gets the repository's secrets.
_OPEN_EVENTS = re.compile(
    r"pull_request_(target|review\w*)|issues|issue_comment|discussion\w*|workflow_run"
)
_LISTS = {"allowedtools": Effect.ALLOW, "allowtool": Effect.ALLOW} | dict.fromkeys(
    ("disallowedtools", "denytool"), Effect.DENY
)
_SWITCHES = re.compile(r"dangerously\w+|yolo|fullauto|allowall\w*|force")
_CHOICES = {
    *("permissionmode", "approvalmode", "sandbox", "askforapproval", "safetystrategy", "adddir"),
    *("mcpconfig", "settings", "allowednonwriteusers", "allowedbots", "allowusers", "plugins"),
    "additionalpermissions",
}
_STRICT = {"plan", "default", "dontAsk", "read-only", "untrusted", "drop-sudo"}
_WORD = re.compile(r"""\$\{\{.*?\}\}|"[^"]*"|'[^']*'|[^\s=\\]+""")


def _workflow(file: Setting) -> Iterator[Power]:
    for name, job in _mapping(file.value.get("jobs")).items():
        options = [each for step in _steps(job) for each in _options(step)]
        yield from _placed(file, options, "jobs", name)
        if options:
            yield from _exposure(file, name, job)


def _exposure(file: Setting, name: str, job: Mapping[str, Any]) -> Iterator[Power]:
    """Who can start the agent, and what its token may write."""
    events = file.value.get("on") or ()
    for event in map(str, [events] if isinstance(events, str) else events):
        if _OPEN_EVENTS.fullmatch(event):
            yield file.power(Kind.SETTING, f"on: {event}", Effect.ALLOW, "", "on", event)
    above = ("jobs", name) if "permissions" in job else ()
    scopes = (job if above else file.value).get("permissions")
    written = [f"{scope}: write" for scope, level in _mapping(scopes).items() if level == "write"]
    for scope in ["write-all"] if scopes == "write-all" else written:
        place = (*above, "permissions")
        yield file.power(Kind.SETTING, f"permissions: {scope}", Effect.ALLOW, "", *place)


def _action(file: Setting) -> Iterator[Power]:
    options = [each for step in _steps(file.value.get("runs")) for each in _options(step)]
    return _placed(file, options, "runs")


def _pipeline(file: Setting) -> Iterator[Power]:
    for name, job in file.value.items():
        scripts = [_mapping(job).get(key) for key in ("before_script", "script", "after_script")]
        lines = (
            n for each in [*scripts, job] for n in (each if isinstance(each, list) else [each])
        )
        steps = ({"run": line} for line in lines if isinstance(line, str))
        yield from _placed(file, [each for step in steps for each in _options(step)], name)


def _mapping(value: object) -> Mapping[str, Any]:
    return value if isinstance(value, dict) else {}


def _steps(job: object) -> Iterator[Mapping[str, Any]]:
    steps = _mapping(job).get("steps")
    return map(_mapping, steps if isinstance(steps, list) else ())


def _placed(file: Setting, options: list[tuple[str, str]], *above: str) -> Iterator[Power]:
    for option, value in options:
        line = file.lines(*above, option)
        yield from (replace(power, line=line) for power in _option_powers(option, value))


def _options(step: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """At least one, if the step starts an agent."""
    if _ACTIONS.search(uses := str(step.get("uses"))):
        for key, value in {"": "", **_mapping(step.get("with"))}.items():
            yield key, str(value)
            if key.endswith("args"):
                yield from _parsed(str(value), "codex" if "codex" in uses else "")
    for line in str(step.get("run", "")).replace("\\\n", " ").split("\n"):
        if (found := _AGENT.search(line)) and not line.lstrip().startswith("#"):
            yield from _parsed(line[found.start() :], found[1])


def _parsed(line: str, agent: str) -> Iterator[tuple[str, str]]:
    options: list[list[str]] = [[""]]
    for word in _WORD.findall(re.sub(r"(?m)^\s*#.*", "", line)):
        if word == "--force" and agent != "cursor-agent":
            options.append([""])  # It is some later command's.
        elif word.startswith("-"):
            options.append([_SHORT.get(agent, {}).get(word, word)])
        else:
            options[-1].append(word.strip("\"'"))
    return ((option, ",".join(values)) for option, *values in options)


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


_WIDER = "Wider tools, or fewer questions, in the options that start one"
WORKFLOW = Meaning(f"{_WIDER}; an event that anyone can cause; a token that writes", _workflow)
ACTION = Meaning(_WIDER, _action)
PIPELINE = Meaning(_WIDER, _pipeline)
