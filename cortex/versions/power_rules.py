"""The rules for what an agent may do: tools, denials, permissions, hooks and servers."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from cortex.catalogue.atom import Atom
from cortex.catalogue.hashing import canonical_value
from cortex.catalogue.privileges import covered, current_name
from cortex.catalogue.terms import AtomType
from cortex.documents.lists import tool_list
from cortex.documents.spelling import fold
from cortex.documents.vocabulary import flag
from cortex.releases.levels import Reason, Rule, quoted

_SETTINGS_FIELDS = frozenset(
    {"askedTools", "additionalDirectories", "disableBypassPermissionsMode"}
)

Values = Mapping[str, Any]

FIELDS = frozenset(
    {"tools", "disallowedTools", "preapprovedTools", "permissionMode"}
    | {"hooks", "mcpServers", "lspServers"}
    | _SETTINGS_FIELDS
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
_COPILOT_GROUPS = frozenset({"agent", "edit", "execute", "read", "search", "vscode", "web"})


def permission_reasons(old: Values, new: Values) -> Iterator[Reason]:
    def fresh(name: str, side: Values, other: Values, *stricter: str) -> list[str]:
        """The entries of one side's list that the other side's lists do not take in."""
        held = [entry for key in (name, *stricter) for entry in other.get(key, ())]
        return [entry for entry in side.get(name, ()) if not covered(entry, held)]

    allow, ask, deny = "preapprovedTools", "askedTools", "disallowedTools"
    folders = "additionalDirectories"
    allowed, now_allowed = (set(values.get(allow, ())) for values in (old, new))
    # Trading an entry for a narrower form of it is no gain.
    approved = [e for e in now_allowed - allowed if not covered(e, allowed - now_allowed)]
    reach, new_reach = (set(values.get(folders, ())) for values in (old, new))
    gained, removed, changed = Rule.PRIVILEGE_GAINED, Rule.CAPABILITY_REMOVED, Rule.FIELD_CHANGED
    for rule, key, verb, entries in (
        (gained, "allow", "pre-approves", approved),
        (changed, "allow", "no longer pre-approves", fresh(allow, old, new)),
        (gained, "ask", "no longer asks before", fresh(ask, old, new, deny)),
        (changed, "ask", "now asks before", fresh(ask, new, old)),
        (gained, "deny", "no longer denies", fresh(deny, old, new)),
        (removed, "deny", "now denies", fresh(deny, new, old)),
        (gained, folders, "added", new_reach - reach),
        (removed, folders, "removed", reach - new_reach),
    ):
        if entries:
            names = ", ".join(sorted(set(entries)))
            yield rule.because(f"permissions.{key}", f"{verb} {names}")

    lock = "disableBypassPermissionsMode"
    if old.get(lock) != new.get(lock):
        rule, state = (gained, "lifted") if old.get(lock) == "disable" else (changed, "set")
        yield rule.because(f"permissions.{lock}", f"the ban on bypassPermissions is {state}")

    before, after = (dict(_hooks(values.get("hooks", {}))) for values in (old, new))
    yield from (gained.because("hooks", f"added {after[k]}") for k in after if k not in before)
    yield from (removed.because("hooks", f"removed {before[k]}") for k in before if k not in after)


def _hooks(events: Values) -> Iterator[tuple[str, str]]:
    """Each handler, as all that defines it and as a reviewer would name it."""
    for event, groups in canonical_value(events).items():
        for group in _listed(groups):
            scope = dict(group) if isinstance(group, dict) else {"hooks": group}
            for handler in _listed(scope.pop("hooks", [])) or [{}]:
                about = handler if isinstance(handler, dict) else {"command": handler}
                action = about.get("command") or about.get("url") or about.get("prompt") or ""
                matcher = f" on {scope['matcher']}" if scope.get("matcher") else ""
                yield (
                    json.dumps([event, scope, handler], sort_keys=True),
                    f"the {event} hook{matcher} {quoted(str(action), 80)}",
                )


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def grant_reasons(old: Atom, new: Atom) -> Iterator[Reason]:
    if old.dialect == new.dialect == "claude-settings":
        yield from permission_reasons(old.values, new.values)
        yield from _permission_mode(old, new, "permissions.defaultMode")
        return
    yield from _allowlist(old, new)
    yield from _denials(old, new)
    yield from _preapprovals(old, new)
    yield from _permission_mode(old, new, "permissionMode")
    yield from _ignored_lists(old, new)
    # Cursor's subagents have this in place of a list of tools.
    if flag(old.extras.get("readonly")) and not flag(new.extras.get("readonly")):
        yield Rule.PRIVILEGE_GAINED.because("readonly", "it may now write")
    for field, noun in (("hooks", "hook"), ("mcpServers", "MCP server"), ("lspServers", "server")):
        yield from _programs(field, noun, old.values.get(field), new.values.get(field))


def _allowlist(old: Atom, new: Atom) -> Iterator[Reason]:
    before, after = old.privileges.tools, new.privileges.tools
    if before == after:
        return
    # A bloc of Cortex's grants what it lists. Anywhere else, having no list means every tool.
    if new.dialect == "cortex" and new.type is not AtomType.PROFILE:
        before, after = before or frozenset(), after or frozenset()
    if after is None:
        yield Rule.PRIVILEGE_GAINED.because("tools", "deleted the allowlist: every tool is allowed")
        return
    if before is None:
        yield Rule.CAPABILITY_REMOVED.because("tools", f"limited to {_names(after) or 'no tool'}")
        return
    same = _copilot_name if new.dialect.startswith("copilot") else current_name
    gone = _others(before, after, same)
    # Trading a tool for a narrower form of it is a loss, and no gain.
    gained = [tool for tool in _others(after, before, same) if not covered(tool, gone)]
    lost = [tool for tool in gone if not covered(tool, after)]
    if gained:
        yield Rule.PRIVILEGE_GAINED.because("tools", f"added {_names(gained)}")
    if lost:
        yield Rule.CAPABILITY_REMOVED.because("tools", f"removed {_names(lost)}")
    if not gained and not lost and before != after:
        yield Rule.FIELD_CHANGED.because("tools", "names the same tools in another way")


def _denials(old: Atom, new: Atom) -> Iterator[Reason]:
    before, after = old.privileges.denied, new.privileges.denied
    if lifted := [tool for tool in before if not covered(tool, after)]:
        yield Rule.PRIVILEGE_GAINED.because("disallowedTools", f"no longer denies {_names(lifted)}")
    imposed = [tool for tool in after if not covered(tool, before)]
    allowed = old.privileges.tools
    usable = [
        t
        for t in imposed
        if allowed is None or covered(t, allowed) or any(covered(a, [t]) for a in allowed)
    ]
    if usable:
        yield Rule.CAPABILITY_REMOVED.because("disallowedTools", f"now denies {_names(usable)}")
    elif before != after and not lifted:
        yield Rule.FIELD_CHANGED.because("disallowedTools", f"now lists {_names(after)}")


def _preapprovals(old: Atom, new: Atom) -> Iterator[Reason]:
    before, after = old.privileges.preapproved, new.privileges.preapproved
    gone = before - after
    if gained := [tool for tool in after - before if not covered(tool, gone)]:
        yield Rule.PRIVILEGE_GAINED.because("allowed-tools", f"pre-approves {_names(gained)}")
    if lost := [tool for tool in gone if not covered(tool, after - before)]:
        yield Rule.FIELD_CHANGED.because("allowed-tools", f"no longer pre-approves {_names(lost)}")


def _permission_mode(old: Atom, new: Atom, field: str) -> Iterator[Reason]:
    before, after = (atom.values.get("permissionMode", "default") for atom in (old, new))
    if before != after:
        # A mode that is not in the table may be a host's newest, and the loosest of all.
        loosens = _MODES.get(after, len(_MODES)) > _MODES.get(before, _MODES["default"])
        rule = Rule.PRIVILEGE_GAINED if loosens else Rule.FIELD_CHANGED
        yield rule.because(field, f"{before} → {after}")


def _ignored_lists(old: Atom, new: Atom) -> Iterator[Reason]:
    """A list under the wrong key shows its author's intent, and another host may obey it."""
    for key in new.extras:
        if key in old.extras and fold(key) in ("tools", "allowedtools"):
            before, after = (set(tool_list(atom.extras[key]) or ()) for atom in (old, new))
            if after - before:
                message = f"added {_names(after - before)}, under a key that its host may ignore"
                yield Rule.PRIVILEGE_GAINED.because(key, message)


def _programs(field: str, noun: str, old: Any, new: Any) -> Iterator[Reason]:
    before, after = _by_name(old), _by_name(new)
    for name, definition in after.items():
        if before.get(name) != definition:
            verb = "changed" if name in before else "added"
            yield Rule.PRIVILEGE_GAINED.because(field, f"{verb} the {noun} {name}")
    for name in (name for name in before if name not in after):
        yield Rule.CAPABILITY_REMOVED.because(field, f"removed the {noun} {name}")


def _by_name(value: Any) -> dict[str, Any]:
    named: dict[str, Any] = {}
    for entry in value if isinstance(value, list) else [value]:
        entry = canonical_value(entry)
        if isinstance(entry, dict):
            for name, definition in entry.items():
                named.setdefault(name, []).append(definition)
        elif entry:
            named[str(entry)] = True
    return named


def _others(
    tools: frozenset[str], besides: frozenset[str], name: Callable[[str], str]
) -> list[str]:
    known = set(map(name, besides))
    return [tool for tool in tools if name(tool) not in known]


def _copilot_name(tool: str) -> str:
    """Copilot moved its tools into groups: `fetch` became `web/fetch`."""
    group, _, name = tool.partition("/")
    is_builtin = group in _COPILOT_GROUPS and name and name not in _COPILOT_GROUPS | {"*"}
    return name if is_builtin else tool


def _names(tools: Iterable[str]) -> str:
    return ", ".join(sorted(tools))
