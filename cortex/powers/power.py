"""A power, whether one covers another, and how two sets differ."""

import dataclasses
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from fnmatch import fnmatchcase
from typing import NamedTuple

from cortex.documents.spelling import quoted
from cortex.powers.globs import glob_covers

EVERYTHING = "*"
WHOLE_ENVIRONMENT = "every variable"
_PATH_RULE = re.compile(r"(Read|Edit|Write)\((.+)\)")


class Kind(StrEnum):
    SHELL = "shell"
    """How a tool, an approval or a rule is listed if it is for running commands."""
    TOOL = "tool"
    APPROVAL = "approval"
    """A tool that runs without asking."""
    MODE = "mode"
    DIRECTORY = "directory"
    SUBAGENT = "subagent"
    HOOK = "hook"
    GUARD = "guard"
    """A hook's ability to stop a call. The program that it runs is a power of its own."""
    SERVER = "server"
    PLUGIN = "plugin"
    """One from another repository, whose content is not seen."""
    LIMIT = "limit"
    SETTING = "setting"
    RULE = "rule"
    """One of a list in which the last match wins."""
    PROGRAM = "program"
    """A command or a script that a host runs unasked."""
    NETWORK = "network"
    ENVIRONMENT = "environment"
    PROCESS = "process"
    EVALUATE = "evaluate"
    WRITE = "write"
    CREDENTIALS = "credentials"
    UNREAD = "unread"
    """A setting that is not understood. It is kept so that a change to it is noticed."""


_APART = (Kind.UNREAD, Kind.RULE)


class Effect(StrEnum):
    ALLOW = "allow"
    ASK = "ask"
    DENY = "deny"


_FREEDOM = {Effect.DENY: 0, Effect.ASK: 1, Effect.ALLOW: 3}
# What an agent does not say it takes from settings that may be anywhere.
_INHERITED = 2
_ANYTHING = "\0"


@dataclass(frozen=True, slots=True)
class Power:
    kind: Kind
    subject: str
    """The tool, server or setting, as it was written."""
    effect: Effect
    field: str
    """Where it was stated."""
    identity: str = ""
    """What it is compared by, if not by its subject: a usual name, or a whole definition."""
    rank: int = 0
    """Of two that are otherwise alike, the higher goes further: it allows more, or denies more."""
    place: str = ""
    """What an edit leaves as it is, such as a hook's event and matcher."""
    scope: frozenset[str] = frozenset()
    """The tools that a hook is limited to. None of them means all."""
    command: str = dataclasses.field(default="", compare=False)
    """What it has a host run, as a line of shell."""
    line: int = dataclasses.field(default=0, compare=False)
    whole: str = dataclasses.field(default="", compare=False)
    """The tool that it stands for in full, where the host ignores the bounds in its subject."""

    @property
    def meaning(self) -> str:
        """The same for two powers that cover each other, however they were written."""
        about = self.kind, self.effect, self.identity or self.subject, self.rank
        place = self.place if self.kind is Kind.RULE else ""
        return " ".join(map(str, (*about, place, *sorted(self.scope))))

    @property
    def label(self) -> str:
        """A short name for it."""
        if self.kind in (Kind.HOOK, Kind.GUARD) and self.subject != self.place:
            return f"{self.place} {quoted(self.subject, 80)}"
        return self.place if self.kind is Kind.SERVER else self.subject


class Difference(NamedTuple):
    gained: tuple[Power, ...]
    """Grants that are new, and restrictions that are gone."""
    narrowed: tuple[Power, ...]
    """Grants that are gone, and restrictions that are new."""


def covers(wide: Power, narrow: Power) -> bool:
    """Whether `narrow` says nothing that `wide` does not. A denial covers a question."""
    effects = (wide.effect, narrow.effect)
    is_as_strong = wide.effect is narrow.effect or effects == (Effect.DENY, Effect.ASK)
    if wide.kind is not narrow.kind or not is_as_strong or wide.rank < narrow.rank:
        return False
    if wide.scope and not (narrow.scope and narrow.scope <= wide.scope):
        return False
    names = wide.identity or wide.subject, narrow.identity or narrow.subject
    if wide.kind in (Kind.TOOL, Kind.APPROVAL, Kind.SUBAGENT):
        return _takes_in(*names) or _takes_in(wide.subject, narrow.subject)
    return names[0] == names[1]


def diff(old: Iterable[Power], new: Iterable[Power]) -> Difference:
    """What is not understood is in neither list: see `unread`."""
    sides = list(old), list(new)
    before, after = ({p: None for p in side if p.kind not in _APART} for side in sides)
    added, removed = _uncovered(after, before), _uncovered(before, after)
    gained = [*_granting(added, True), *_granting(removed, False)]
    narrowed = [*_granting(removed, True), *_granting(added, False)]
    if any(rules := [[p for p in side if p.kind is Kind.RULE] for side in sides]):
        ordered = _ordered_diff(*rules)
        gained += ordered.gained
        narrowed += ordered.narrowed
    return Difference(tuple(gained), tuple(narrowed))


def unread(old: Iterable[Power], new: Iterable[Power]) -> list[Power]:
    """The settings that are not understood, and that have come, gone or changed."""
    before, after = ([p for p in side if p.kind is Kind.UNREAD] for side in (old, new))
    gone = {p.field: replace(p, line=1) for p in before if p not in after}
    return [*(gone | {p.field: p for p in after if p not in before}).values()]


def edits(difference: Difference) -> dict[Power, Power]:
    """Each new grant, with the one whose place it takes if that is beyond doubt."""
    places: dict[tuple[str, str], tuple[list[Power], list[Power]]] = defaultdict(lambda: ([], []))
    for side, powers in enumerate(difference):
        for power in powers:
            if power.place and power.effect is Effect.ALLOW:
                places[power.field, power.place][side].append(power)
    return {now[0]: before[0] for now, before in places.values() if len(now) == len(before) == 1}


def _granting(powers: list[Power], is_grant: bool) -> list[Power]:
    return [power for power in powers if (power.effect is Effect.ALLOW) == is_grant]


def _uncovered(powers: dict[Power, None], others: dict[Power, None]) -> list[Power]:
    by_kind = defaultdict(list)
    for other in others:
        by_kind[other.kind].append(other)
    unmatched = (power for power in powers if power not in others)
    return [p for p in unmatched if not any(covers(other, p) for other in by_kind[p.kind])]


def _takes_in(entry: str, tool: str) -> bool:
    """As `Bash` does `Bash(git add:*)`, and a server does its tools."""
    if entry == tool:
        return True
    wide, narrow = _PATH_RULE.fullmatch(entry), _PATH_RULE.fullmatch(tool)
    if wide and narrow and wide[2] != EVERYTHING:
        leaves_project = narrow[2].startswith(("//", "~", "..")) and wide[2][0] != narrow[2][0]
        leaves_project |= narrow[2].count("../") > wide[2].count("../")
        return wide[1] == narrow[1] and not leaves_project and glob_covers(wide[2], narrow[2])
    # The last form is a wildcard at the end, which `Bash(git:*)` and `Bash(git *)` both have.
    if wildcard := re.fullmatch(r"(.*?)([: ]?)\*\)?", entry):
        prefix, gap = wildcard.groups()
        return tool.startswith(prefix) and (not gap or tool[len(prefix) :][:1] in " :)")
    return tool.startswith((f"{entry}(", f"{entry}/")) or (
        entry.startswith("mcp__") and tool.startswith(f"{entry}__")
    )


def _ordered_diff(old: Sequence[Power], new: Sequence[Power]) -> Difference:
    """Compares lists of rules in which the last match wins, so that order is part of the meaning.

    A rule's `place` is the tool's pattern, its `identity` the argument's, and its `rank` its
    position. Calls that each rule matches, and that two of them match, are tried on both lists.
    """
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
