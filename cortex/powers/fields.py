"""The powers that an atom's fields state. A dialect has given them Cortex's names by now."""

import json
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from cortex.documents.lists import canonical_value
from cortex.documents.spelling import fold, quoted
from cortex.powers.power import EVERYTHING, Effect, Kind, Power
from cortex.powers.tools import ToolLists, current_name

PROGRAM_FIELDS = ("hooks", "mcpServers", "lspServers")
FIELDS = frozenset(
    {"tools", "disallowedTools", "preapprovedTools", "askedTools", "permissionMode"}
    | {"additionalDirectories", "disableBypassPermissionsMode", *PROGRAM_FIELDS}
)

# From the strictest. `dontAsk` refuses whatever is not approved already.
_MODES = {
    "plan": 0,
    "dontAsk": 1,
    "default": 2,
    "manual": 2,
    "acceptEdits": 3,
    "auto": 4,
    "bypassPermissions": 5,
}
_BLOCKING_EVENTS = ("pretooluse", "permissionrequest")


def stated_powers(
    values: Mapping[str, Any], lists: ToolLists, usual_name: Callable[[str], str] = current_name
) -> Iterator[Power]:
    """With what holds where a field is absent. `lists` may take in those of the atom's blocs."""
    for field, kind, effect, tools in (
        ("tools", Kind.TOOL, Effect.ALLOW, [EVERYTHING] if lists.tools is None else lists.tools),
        ("disallowedTools", Kind.TOOL, Effect.DENY, lists.denied),
        ("askedTools", Kind.TOOL, Effect.ASK, values.get("askedTools", ())),
        ("preapprovedTools", Kind.APPROVAL, Effect.ALLOW, lists.preapproved),
    ):
        yield from (Power(kind, tool, effect, field, usual_name(tool)) for tool in sorted(tools))
    for folder in values.get("additionalDirectories", ()):
        yield Power(Kind.DIRECTORY, folder, Effect.ALLOW, "additionalDirectories")
    mode = values.get("permissionMode", "default")
    # A mode that is not in the table may be a host's newest, so it is compared with no other.
    ladder = "known" if mode in _MODES else f"unknown {mode}"
    yield Power(Kind.MODE, mode, Effect.ALLOW, "permissionMode", ladder, _MODES.get(mode, 0))
    if values.get(lock := "disableBypassPermissionsMode") == "disable":
        yield Power(Kind.LIMIT, "the ban on bypassPermissions", Effect.DENY, lock)
    yield from _hooks(values.get("hooks"))
    for field in ("mcpServers", "lspServers"):
        for name, definition in _entries(values.get(field)):
            identity = json.dumps([field, name, definition], sort_keys=True)
            yield Power(Kind.SERVER, name, Effect.ALLOW, field, identity, place=name)


def may_block(hooks: object) -> bool:
    """Only the hooks that run before a tool can stop it."""
    return any(event in fold(str(hooks)) for event in _BLOCKING_EVENTS)


def _hooks(value: Any) -> Iterator[Power]:
    """One power for each handler, named as a reviewer would name it."""
    for event, groups in _entries(value):
        for group in _listed(groups):
            scope = dict(group) if isinstance(group, dict) else {"hooks": group}
            for handler in _listed(scope.pop("hooks")) if "hooks" in scope else [scope]:
                about = handler if isinstance(handler, dict) else {"command": handler}
                action = next(filter(None, map(about.get, ("command", "url", "prompt"))), "")
                matcher = f" on {scope['matcher']}" if scope.get("matcher") else ""
                place = f"{event} hook{matcher}"
                subject = f"{place} {quoted(str(action), 80)}" if action else place
                identity = json.dumps([event, scope, handler], sort_keys=True)
                yield Power(Kind.HOOK, subject, Effect.ALLOW, "hooks", identity, place=place)
                if may_block(event):
                    yield Power(Kind.GUARD, subject, Effect.DENY, "hooks", identity, place=place)


def _entries(value: Any) -> Iterator[tuple[str, Any]]:
    """A mapping's, or those of a list of mappings. A bare name or path has no definition."""
    for entry in _listed(canonical_value(value)):
        yield from entry.items() if isinstance(entry, dict) else [(str(entry), "")] * bool(entry)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
