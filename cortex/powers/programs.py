"""The powers of hooks and servers, whose shapes differ little from host to host."""

import json
import re
import shlex
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from cortex.documents.lists import canonical_value
from cortex.documents.spelling import fold
from cortex.powers.power import EVERYTHING, Effect, Kind, Power

Lines = Callable[..., int]
"""Gives the line of a value, from the keys and positions that lead to it."""

_BLOCKING_EVENT = re.compile(
    "pretooluse|permissionrequest|beforetool(?!selection)|before(shell|mcp)execution"
    "|before(tab)?(read|file)|pre(runcommand|writecode|readcode|mcptooluse)"
)
_COMMAND_KEYS = ("command", "bash", "exec", "powershell", "commandWindows", "linux", "osx")
_RUNNING_KEYS = (*_COMMAND_KEYS, "windows", "headersHelper", "http_headers_helper")
_URL_KEYS = ("url", "httpUrl", "serverUrl")
_COMMENTS = frozenset({"description", "comment", "_comment", "$comment", "//", "note"})
_TIMEOUTS = ("timeout", "timeoutSec")
_AMPLE_SECONDS = 5
_IDLE_IN_A_HOOK = _COMMENTS | {"name", "statusMessage", "show_output", "matcher", *_TIMEOUTS}
_IDLE_IN_A_SERVER = _COMMENTS | {
    *("type", "title", "icon", "gallery", "version", "required", "enabled", "disabled", "timeout"),
    *("startup_timeout_sec", "startup_timeout_ms", "tool_timeout_sec", "startupTimeout"),
}
_ONLY = ("tools", "includeTools", "enabled_tools")
_WITHHELD = ("excludeTools", "disabled_tools", "disabledTools")


def may_block(hooks: object) -> bool:
    """Only the hooks that run before a tool can stop it."""
    return bool(_BLOCKING_EVENT.search(fold(str(hooks))))


def hook_powers(value: Any, field: str, lines: Lines = lambda *_: 0) -> Iterator[Power]:
    """One for each handler, nested in a group or not. One that can stop a call is a guard too."""
    for event, groups in _entries(value):
        for position, group in enumerate(_listed(groups)):
            shared = dict(group) if isinstance(group, dict) else {"hooks": group}
            for number, handler in enumerate(_listed(shared.pop("hooks", [{}]))):
                own = handler if isinstance(handler, dict) else {"command": handler}
                line = lines(event, position, "hooks", number)
                yield from _hook(event, shared | own, field, line)


def _hook(event: str, hook: Mapping[str, Any], field: str, line: int) -> Iterator[Power]:
    matcher = str(hook.get("matcher") or "")
    place = f"{event} hook on {matcher}" if matcher else f"{event} hook"
    actions = [*_commands(hook), *(str(hook[key]) for key in ("url", "prompt") if hook.get(key))]
    told = _telling(hook, _IDLE_IN_A_HOOK | {"failClosed"})
    if told.get("type") == "command":
        del told["type"]
    identity = json.dumps([event, told], sort_keys=True)
    names = matcher.split("|") if re.fullmatch(r"[\w|.*-]+", matcher) else [matcher]
    scope = frozenset() if {"", "*", ".*"} & set(names) else frozenset(names)
    subject, command = "; ".join(actions) or place, _script(hook)
    yield Power(Kind.HOOK, subject, Effect.ALLOW, field, identity, 0, place, scope, command, line)
    if may_block(event):
        rank = _firmness(hook)
        yield Power(Kind.GUARD, subject, Effect.DENY, field, identity, rank, place, scope, command)


def _firmness(guard: Mapping[str, Any]) -> int:
    """One that has no time to answer lets the call through, unless it fails closed."""
    if guard.get("failClosed") is True:
        return _AMPLE_SECONDS + 1
    written = (re.match(r"-?\d{1,9}", str(guard.get(key))) for key in _TIMEOUTS)
    return min([_AMPLE_SECONDS, *(int(found[0]) for found in written if found)])


def server_powers(value: Any, field: str, lines: Lines = lambda *_: 0) -> Iterator[Power]:
    """One for each server that is switched on. Any change to how it starts makes it another."""
    for name, definition in _entries(value):
        server = definition if isinstance(definition, dict) else {"command": definition}
        if str(server.get("enabled")) == "False" or str(server.get("disabled")) == "True":
            continue
        only = next((server[key] for key in _ONLY if isinstance(server.get(key), list)), None)
        lists = {key for key in _ONLY if isinstance(server.get(key), list)}
        told = _telling(server, _IDLE_IN_A_SERVER | lists | set(_WITHHELD))
        identity = json.dumps([field, name, told], sort_keys=True)
        is_whole = only is None or EVERYTHING in only
        scope = frozenset() if is_whole else frozenset(["", *map(str, only or ())])
        commands = _commands(server)
        targets = [*commands, *(str(server[key]) for key in _URL_KEYS if server.get(key))]
        subject = f"{name}: {'; '.join(targets)}" if targets else name
        command, line = _script(server), lines(name)
        yield Power(
            Kind.SERVER, subject, Effect.ALLOW, field, identity, 0, name, scope, command, line
        )
        for tool in (tool for key in _WITHHELD for tool in _listed(server.get(key) or [])):
            yield Power(Kind.TOOL, f"{name}/{tool}", Effect.DENY, field, line=line)


def changed_keys(old: Power, new: Power) -> list[str]:
    """Where two definitions of one hook or server differ."""
    before, after = (json.loads(power.identity)[-1] for power in (old, new))
    keys = [key for key in before | after if before.get(key) != after.get(key)]
    return keys + ["tools"] * (old.scope != new.scope and new.kind is Kind.SERVER)


def _telling(definition: Mapping[str, Any], idle: frozenset[str]) -> dict[str, Any]:
    told = {k: v for k, v in definition.items() if k not in idle and v not in (None, [], {})}
    return dict(canonical_value(told))


def _script(definition: Mapping[str, Any]) -> str:
    lines = _commands(definition)
    folder = definition.get("cwd") or definition.get("working_directory")
    return "\n".join([f"cd {folder}", *lines] if folder and lines else lines)


def _commands(definition: Mapping[str, Any]) -> list[str]:
    arguments = shlex.join(map(str, _listed(definition.get("args") or [])))
    written = (definition[key] for key in _RUNNING_KEYS if definition.get(key))
    lines = [shlex.join(map(str, w)) if isinstance(w, list) else str(w) for w in written]
    if lines and arguments:
        lines[0] += f" {arguments}"
    return list(dict.fromkeys(lines))


def _entries(value: Any) -> Iterator[tuple[str, Any]]:
    """A mapping's, or those of a list of mappings. A bare name or path has no definition."""
    for entry in _listed(value):
        if isinstance(entry, dict):
            yield from (
                (str(k), v) for k, v in entry.items() if k not in _COMMENTS or _is_nested(v)
            )
        elif entry:
            yield str(entry), ""


def _is_nested(value: object) -> bool:
    return isinstance(value, dict | list)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
