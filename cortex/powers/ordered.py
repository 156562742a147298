"""Compares lists of rules in which the last match wins, where the order is part of the meaning.

Such a rule has the kind `RULE`. Its `place` is the tool's pattern, its `identity` the argument's,
and its `rank` its position.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

from cortex.powers.power import Difference, Effect, Power

_FREEDOM = {Effect.DENY: 0, Effect.ASK: 1, Effect.ALLOW: 3}
# What an agent does not say it takes from settings that may be anywhere.
_INHERITED = 2
_ANYTHING = "\0"


def ordered_diff(old: Sequence[Power], new: Sequence[Power]) -> Difference:
    """Tries calls that each rule matches, and calls that two of them match, on both lists."""
    gained: dict[Power, None] = {}
    narrowed: dict[Power, None] = {}
    for field in dict.fromkeys(power.field for power in (*old, *new)):
        before, after = ([p for p in side if p.field == field] for side in (old, new))
        for call in _calls([*before, *after]) if before != after else ():
            was, now = _deciding(before, *call), _deciding(after, *call)
            freedoms = [_FREEDOM[rule.effect] if rule else _INHERITED for rule in (was, now)]
            if freedoms[1] > freedoms[0]:
                gained[_blamed(now, was)] = None
                if was and was.line and now in before:
                    gained[replace(was, place="")] = None  # It is overridden by a change of order.
            elif freedoms[1] < freedoms[0]:
                narrowed[_blamed(was, now)] = None
    return Difference(tuple(gained), tuple(narrowed))


def _blamed(looser: Power | None, stricter: Power | None) -> Power:
    """The looser rule, if it is a grant that someone wrote. Otherwise the one that held it back."""
    is_grant = looser and looser.line and looser.effect is Effect.ALLOW
    rule = looser if is_grant else stricter or looser
    assert rule is not None
    return replace(rule, place="")


def _calls(rules: Sequence[Power]) -> Iterator[tuple[str, str]]:
    for tool in _samples(rule.place for rule in rules):
        patterns = (rule.identity for rule in rules if _matches(tool, rule.place))
        yield from ((tool, argument) for argument in _samples(patterns))


def _samples(patterns: Iterable[str]) -> list[str]:
    patterns = sorted({*patterns, "*"})
    # Two patterns that both end in their only wildcard overlap only if one holds the other.
    inner = [pattern for pattern in patterns if "*" in pattern[:-1]]
    mixed = (a.replace("*", b, 1) for x in inner for y in patterns for a, b in ((x, y), (y, x)))
    return list(dict.fromkeys(re.sub(r"\*+", _ANYTHING, text) for text in (*patterns, *mixed)))


def _deciding(rules: Sequence[Power], tool: str, argument: str) -> Power | None:
    matching = (r for r in reversed(rules) if _matches(tool, r.place))
    return next((rule for rule in matching if _matches(argument, rule.identity)), None)


def _matches(text: str, pattern: str) -> bool:
    """`git *` matches a bare `git` too."""
    return fnmatchcase(text, pattern.replace("[", "[[]")) or f"{text} *" == pattern
