"""The rules for what an agent may do. Each words one part of the difference between two sets."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from cortex.documents.lists import tool_list
from cortex.documents.spelling import fold
from cortex.model.atom import Atom
from cortex.powers.power import EVERYTHING, Difference, Effect, Kind, Power, diff, edits, unread
from cortex.powers.tools import Access
from cortex.releases.levels import Reason, Rule

_REMOVED, _CHANGED = Rule.CAPABILITY_REMOVED, Rule.FIELD_CHANGED
# The words for a gain, the words for a narrowing, and the rule that a narrowing cites.
_WORDING = {
    (Kind.TOOL, Effect.ALLOW): ("added {}", "removed {}", _REMOVED),
    (Kind.TOOL, Effect.DENY): ("no longer denies {}", "now denies {}", _REMOVED),
    (Kind.TOOL, Effect.ASK): ("no longer asks before {}", "now asks before {}", _CHANGED),
    (Kind.APPROVAL, Effect.ALLOW): ("pre-approves {}", "no longer pre-approves {}", _CHANGED),
    (Kind.DIRECTORY, Effect.ALLOW): ("added {}", "removed {}", _REMOVED),
    (Kind.SUBAGENT, Effect.ALLOW): ("may now start {}", "may no longer start {}", _CHANGED),
    (Kind.HOOK, Effect.ALLOW): ("added the {}", "removed the {}", _REMOVED),
    (Kind.GUARD, Effect.DENY): ("is no longer guarded by the {}", "", _CHANGED),
    (Kind.SERVER, Effect.ALLOW): ("added the server {}", "removed the server {}", _REMOVED),
    (Kind.PROGRAM, Effect.ALLOW): ("runs {} when it is loaded", "no longer runs {}", _CHANGED),
    (Kind.LIMIT, Effect.DENY): ("lifted {}", "set {}", _CHANGED),
}
_OTHERWISE = {
    Effect.ALLOW: ("allows {}", "no longer allows {}", _CHANGED),
    Effect.ASK: _WORDING[Kind.TOOL, Effect.ASK],
    Effect.DENY: _WORDING[Kind.TOOL, Effect.DENY],
}
_ONE_BY_ONE = (Kind.HOOK, Kind.GUARD, Kind.SERVER, Kind.PROGRAM)


def power_reasons(old: Atom, new: Atom) -> Iterator[Reason]:
    gained, narrowed = diff(old.powers, new.powers)
    reasons = [*_gains(gained, narrowed, old, new), *_narrowings(narrowed, gained, old, new)]
    reasons += [_CHANGED.because(p.field, p.subject) for p in unread(old.powers, new.powers)]
    yield from reasons
    if not reasons:
        for field in sorted({power.field for power in set(old.powers) ^ set(new.powers)}):
            now = _names(_stated(new, field)) or "nothing"
            yield _CHANGED.because(new.dialect.key_for(field), f"allows the same, and lists {now}")
    yield from ignored_list_reasons(old, new)


def _gains(
    gained: tuple[Power, ...], narrowed: tuple[Power, ...], old: Atom, new: Atom
) -> Iterator[Reason]:
    edited = edits(Difference(gained, narrowed))
    for first, *rest in _grouped(gained):
        if first.kind is Kind.MODE:
            message = _mode_change(first.field, old, new)
        elif (first.field, first.subject) == ("tools", EVERYTHING):
            message = "deleted the allowlist: every tool is allowed"
        elif first in edited:
            noun, before = "server " * (first.kind is Kind.SERVER), edited[first].label
            message = f"changed the {noun}{before}"
            if first.label != before:
                message += f" to{first.label.removeprefix(first.place)}"
        elif first.kind is Kind.GUARD and first.identity in {p.identity for p in edited.values()}:
            continue  # A guard that is edited runs another program, which is a gain already.
        elif first.kind is Kind.LIMIT and (looser := _stated(new, first.field)):
            message = f"loosened {first.subject} to {_names(looser)}"
        else:
            message = _wording(first)[0].format(_names([first, *rest]))
        yield Rule.PRIVILEGE_GAINED.because(new.dialect.key_for(first.field), message)


def _narrowings(
    narrowed: tuple[Power, ...], gained: tuple[Power, ...], old: Atom, new: Atom
) -> Iterator[Reason]:
    edited = set(edits(Difference(gained, narrowed)).values())
    # Denying a tool that was never allowed takes nothing away.
    felt = (
        power
        for power in narrowed
        if power not in edited and power.kind is not Kind.GUARD
        if power.field != "disallowedTools" or old.tool_lists.access(power.subject) is not Access.NO
    )
    for first, *rest in _grouped(felt):
        key = new.dialect.key_for(first.field)
        if first.kind is Kind.MODE:
            if not any(power.field == first.field for power in gained):
                yield _CHANGED.because(key, _mode_change(first.field, old, new))
        elif (first.field, first.subject) == ("tools", EVERYTHING):
            yield _REMOVED.because(key, f"limited to {_names(_stated(new, 'tools')) or 'no tool'}")
        elif (first.kind, first.subject) == (Kind.SUBAGENT, EVERYTHING):
            names = _names(_stated(new, first.field))
            yield _CHANGED.because(key, f"limited to {names or 'no subagent'}")
        else:
            _, words, rule = _wording(first)
            yield rule.because(key, words.format(_names([first, *rest])))


def ignored_list_reasons(old: Atom, new: Atom) -> Iterator[Reason]:
    """A list under the wrong key shows its author's intent, and another host may obey it."""
    for key in new.extras:
        if (
            key in old.extras
            and fold(key) in ("tools", "allowedtools")
            and not new.dialect.settings
        ):
            before, after = (
                [Power(Kind.TOOL, tool, Effect.ALLOW, key) for tool in tool_list(value) or ()]
                for value in (old.extras[key], new.extras[key])
            )
            if gained := diff(before, after).gained:
                message = f"added {_names(gained)}, under a key that its host may ignore"
                yield Rule.PRIVILEGE_GAINED.because(key, message)


def _grouped(powers: Iterable[Power]) -> Iterable[list[Power]]:
    """Those that one sentence can list."""
    groups = defaultdict(list)
    for power in powers:
        alone = power.label if power.kind in _ONE_BY_ONE else ""
        groups[power.field, power.kind, power.effect, alone].append(power)
    return groups.values()


def _wording(power: Power) -> tuple[str, str, Rule]:
    return _WORDING.get((power.kind, power.effect), _OTHERWISE[power.effect])


def _mode_change(field: str, old: Atom, new: Atom) -> str:
    return " → ".join(_names(_stated(atom, field)) for atom in (old, new))


def _stated(atom: Atom, field: str) -> list[Power]:
    return [power for power in atom.powers if power.field == field]


def _names(powers: Iterable[Power]) -> str:
    return ", ".join(sorted({power.label for power in powers}))
