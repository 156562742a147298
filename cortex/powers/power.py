"""A power, whether one covers another, and how two sets differ."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

EVERYTHING = "*"


class Kind(StrEnum):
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
    LIMIT = "limit"


class Effect(StrEnum):
    ALLOW = "allow"
    ASK = "ask"
    DENY = "deny"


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
    names = wide.identity or wide.subject, narrow.identity or narrow.subject
    if wide.kind in (Kind.TOOL, Kind.APPROVAL, Kind.SUBAGENT):
        return _takes_in(*names) or _takes_in(wide.subject, narrow.subject)
    return names[0] == names[1]


def diff(old: Iterable[Power], new: Iterable[Power]) -> Difference:
    before, after = dict.fromkeys(old), dict.fromkeys(new)
    added, removed = _uncovered(after, before), _uncovered(before, after)
    return Difference(
        gained=(*_granting(added, True), *_granting(removed, False)),
        narrowed=(*_granting(removed, True), *_granting(added, False)),
    )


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
    # The last form is a wildcard at the end, which `Bash(git:*)` and `Bash(git *)` both have.
    if wildcard := re.fullmatch(r"(.*?)([: ]?)\*\)?", entry):
        prefix, gap = wildcard.groups()
        return tool.startswith(prefix) and (not gap or tool[len(prefix) :][:1] in " :)")
    return tool.startswith((f"{entry}(", f"{entry}/")) or (
        entry.startswith("mcp__") and tool.startswith(f"{entry}__")
    )
