"""Levels of change, the arithmetic of versions, and the named rules that a change can cite."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from semver import Version


FIRST_VERSION = "1.0.0"


class Level(StrEnum):
    PATCH = "patch"
    MINOR = "minor"
    MAJOR = "major"

    @property
    def rank(self) -> int:
        return _RANKS[self]


_RANKS = {level: rank for rank, level in enumerate(Level)}


def highest(levels: Iterable[Level]) -> Level:
    return max(levels, key=_RANKS.__getitem__, default=Level.PATCH)


@lru_cache(maxsize=4096)
def parse_version(text: str) -> str | None:
    """A version as people write it (`1.2`, `v2`, `1.02.0`) in its full form, or None."""
    parts = re.fullmatch(r"[vV]?([0-9]{1,15}(?:\.[0-9]{1,15}){0,2})([-+].{1,60})?", text.strip())
    if parts is None or (parts[2] and "." not in parts[1]):
        return None
    numbers = [*map(int, parts[1].split(".")), 0, 0][:3]
    full = ".".join(map(str, numbers)) + (parts[2] or "")
    try:
        return full if not parts[2] else str(order(full).replace(build=None))
    except ValueError:
        return None


def spelt_like(written: str, version: str) -> str:
    """A version with the `v` that the one it replaces had."""
    return ("v" if written[0] == "v" and version[0] != "v" else "") + version


@lru_cache(maxsize=4096)
def order(version: str) -> "Version":
    """The key that sorts versions."""
    from semver import Version

    return Version.parse(version)


def next_version(version: str, level: Level) -> str:
    """A pre-release is followed by another. Only its author declares the stable version."""
    last = order(version)
    stable = last.next_version(level)
    if not last.prerelease:
        return str(stable)
    label, count = re.findall(r"^(.*?)(?:(?:^|\.)([0-9]+))?$", last.prerelease)[0]
    number = int(count or 0) + 1 if stable == last.finalize_version() else 1
    return f"{stable}-{label}{'.' * bool(label)}{number}"


def distance(old: str, new: str) -> Level:
    first, second = order(old), order(new)
    if first.major != second.major:
        return Level.MAJOR
    return Level.MINOR if first.minor != second.minor else Level.PATCH


class Rule(StrEnum):
    PRIVILEGE_GAINED = "privilege-gained"
    CAPABILITY_REMOVED = "capability-removed"
    OBLIGATION_CHANGED = "obligation-changed"
    RULE_CHANGED = "rule-changed"
    NAME_CHANGED = "name-changed"
    TYPE_CHANGED = "type-changed"
    ATOM_REMOVED = "atom-removed"
    ATOM_ADDED = "atom-added"
    CONTENT_ADDED = "content-added"
    CONTENT_CHANGED = "content-changed"
    ROUTING_CHANGED = "routing-changed"
    MODEL_CHANGED = "model-changed"
    DEPRECATED = "deprecated"
    FIELD_CHANGED = "field-changed"
    WORDING_FIXED = "wording-fixed"
    METADATA_CHANGED = "metadata-changed"
    SOURCE_REPAIRED = "source-repaired"
    FORK_HEALED = "fork-healed"
    DEPENDENCY_CHANGED = "dependency-changed"
    LEVEL_RAISED = "level-raised"
    AUTHOR_NOTE = "author-note"
    APPROVED = "approved"

    def because(self, field: str | None, message: str, level: Level | None = None) -> "Reason":
        """`level` is for the rules that take theirs from their cause."""
        return Reason(self.value, level or LEVELS[self], field, message)


FROM_THE_AUTHOR = frozenset({Rule.LEVEL_RAISED, Rule.AUTHOR_NOTE})

LEVELS = {
    Rule.PRIVILEGE_GAINED: Level.MAJOR,
    Rule.CAPABILITY_REMOVED: Level.MAJOR,
    Rule.OBLIGATION_CHANGED: Level.MAJOR,
    Rule.RULE_CHANGED: Level.MAJOR,
    Rule.NAME_CHANGED: Level.MAJOR,
    Rule.TYPE_CHANGED: Level.MAJOR,
    Rule.ATOM_REMOVED: Level.MAJOR,
    Rule.ATOM_ADDED: Level.MINOR,
    Rule.CONTENT_ADDED: Level.MINOR,
    Rule.CONTENT_CHANGED: Level.MINOR,
    Rule.ROUTING_CHANGED: Level.MINOR,
    Rule.MODEL_CHANGED: Level.MINOR,
    Rule.DEPRECATED: Level.MINOR,
    Rule.FIELD_CHANGED: Level.MINOR,
    Rule.WORDING_FIXED: Level.PATCH,
    Rule.METADATA_CHANGED: Level.PATCH,
    Rule.SOURCE_REPAIRED: Level.PATCH,
    Rule.FORK_HEALED: Level.PATCH,
}


@dataclass(frozen=True, slots=True)
class Reason:
    rule: str
    level: Level
    field: str | None
    """A header field, `body`, or a side file's path."""
    message: str


def reason_from_json(data: Mapping[str, Any]) -> Reason:
    return Reason(data["rule"], Level(data["level"]), data["field"], data["message"])
