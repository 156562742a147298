"""Which notes a question is about."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import Any, TypedDict

from cortex.documents.records import canonical_json
from cortex.documents.spelling import did_you_mean, fold
from cortex.memory.kinds import TEAM_KINDS, Kind, Tier, field_choice
from cortex.memory.times import TIME_HINT, read_time
from cortex.problems import Refusal

MEMORY_KINDS = frozenset(Kind) - {Kind.KNOWLEDGE}
KNOWLEDGE_KINDS = TEAM_KINDS

_NAMES = {"agent_id": "agentId", "session_id": "sessionId", "branch": "branch"}
_CHOICES = {"category": "category", "hall_type": "hallType"}


class Filters(TypedDict, total=False):
    """A note must pass every one. None is no filter."""

    kind: str | None
    tier: str | None
    agent_id: str | None
    session_id: str | None
    branch: str | None
    category: str | None
    hall_type: str | None
    tags: Sequence[str] | None
    metadata: Mapping[str, Any] | None
    as_of: str | date | None
    include_archived: bool | None


@dataclass(frozen=True, slots=True)
class Selection:
    kinds: frozenset[Kind] = frozenset(Kind)
    tiers: frozenset[Tier] = frozenset(Tier) - {Tier.ARCHIVE}
    names: tuple[tuple[str, str], ...] = ()
    choices: tuple[tuple[str, str], ...] = ()
    tags: frozenset[str] = frozenset()
    metadata: tuple[tuple[str, bytes], ...] = ()
    as_of: datetime | None = None

    def accepts(self, fields: Mapping[str, Any]) -> bool:
        """All but `as_of`. It runs on every note after each write, so it takes plain fields."""
        if fields.get("kind", "memory") not in self.kinds:
            return False
        if fields.get("tier", "LONG_TERM") not in self.tiers:
            return False
        if self.names and any(fields.get(key) != value for key, value in self.names):
            return False
        if self.choices and any(fields.get(k, "general") != value for k, value in self.choices):
            return False
        if self.tags and not self.tags <= set(map(fold, fields.get("tags", ()))):
            return False
        return not self.metadata or all(
            canonical_json(fields.get("metadata", {}).get(key)) == value
            for key, value in self.metadata
        )


def selection(kinds: frozenset[Kind], filters: Filters) -> Selection:
    """`kinds` holds unless a filter names a kind."""
    given: dict[str, Any] = {key: value for key, value in filters.items() if value}
    for key in filters.keys() - Filters.__annotations__.keys():
        known = list(Filters.__annotations__)
        hint = did_you_mean(key, known, f"The filters are: {', '.join(known)}.")
        raise Refusal("unknown-key", 422, f'"{key}" is not a filter', hint)
    tiers = frozenset(Tier) - (set() if "include_archived" in given else {Tier.ARCHIVE})
    tags = given.get("tags", ())
    return Selection(
        kinds=frozenset({Kind(field_choice("kind", given["kind"]))}) if "kind" in given else kinds,
        tiers=frozenset({Tier(field_choice("tier", given["tier"]))}) if "tier" in given else tiers,
        names=tuple((key, given[name]) for name, key in _NAMES.items() if name in given),
        choices=tuple((k, field_choice(k, given[n])) for n, k in _CHOICES.items() if n in given),
        tags=frozenset(map(fold, [tags] if isinstance(tags, str) else tags)),
        metadata=tuple((k, canonical_json(v)) for k, v in given.get("metadata", {}).items()),
        as_of=_instant(str(given["as_of"]).strip()) if "as_of" in given else None,
    )


def moment(key: str, text: str) -> datetime:
    if found := read_time(text):
        return found
    raise Refusal("invalid-value", 422, f'"{key}" cannot be "{text}"', TIME_HINT)


def _instant(text: str) -> datetime:
    """A day stands for its last instant, so that what became true during it counts."""
    start = moment("asOf", text)
    is_day = len(text) <= len("2027-01-31") and start.time() == time.min
    return start + timedelta(days=1, microseconds=-1) if is_day else start
