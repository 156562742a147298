"""The rules for Claude Code's settings, whose lists and hooks are judged entry by entry."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from cortex.catalogue.hashing import canonical_value
from cortex.catalogue.privileges import covered
from cortex.versions.reasons import Reason, Rule, quoted

FIELDS = frozenset({"askedTools", "additionalDirectories", "disableBypassPermissionsMode"})

Values = Mapping[str, Any]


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
