"""Which notes a question, or the brief of a session, is about."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import Any, NamedTuple, TypedDict

from cortex.documents.records import canonical_json
from cortex.documents.spelling import did_you_mean, fold
from cortex.memory.note import TEAM_KINDS, TIME_HINT, Kind, Note, Tier, field_choice, read_time
from cortex.problems import Refusal

MEMORY_KINDS = frozenset(Kind) - {Kind.KNOWLEDGE}
KNOWLEDGE_KINDS = TEAM_KINDS

_NAMES = {"agent_id": "agentId", "session_id": "sessionId", "branch": "branch"}
_CHOICES = {"category": "category", "hall_type": "hallType"}

_SUMMARIES = 3
_BLOCKERS = 10
_AGREEMENTS = 10

_RISKS = (Kind.RISQUE, Kind.RESERVE, Kind.BLOCAGE)
_SEVERITIES = {"low": -1, "high": 2, "critical": 4}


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


def is_risk(fields: Mapping[str, Any]) -> bool:
    """An open risk, reserve or blocker."""
    is_one = fields.get("kind") in _RISKS or fields.get("category") == "risk"
    return is_one and fields.get("status") != "resolved"


def file_rank(note: Note, claims: int) -> tuple[int, float, str]:
    """Of the notes at one place, the greatest comes first. It is the same in every clone."""
    weight = _SEVERITIES.get(str(note.fields.get("severity")), 0) + claims + note.is_team
    return weight, note.created_at.timestamp(), note.id


class BriefNotes(NamedTuple):
    identity: list[Note]
    summaries: list[Note]
    blockers: list[Note]
    """The newest that are open."""
    open_blockers: int
    conventions: list[Note]
    decisions: list[Note]


def may_brief(fields: Mapping[str, Any]) -> bool:
    """Whether any brief could hold the note that has these fields, once its events are applied."""
    if (tier := fields.get("tier")) == Tier.ARCHIVE:
        return False
    tests = (_is_summary, _is_blocker, _is_convention, _is_decision)
    return tier == Tier.IDENTITY_CORE or any(test(fields) for test in tests)


def brief_notes(
    notes: Iterable[Note], agent_id: str | None, branch: str | None, now: datetime
) -> BriefNotes:
    """`notes` are those that `may_brief`, newest first."""
    notes = list(notes)
    current = [note for note in notes if not note.has_ended(now)]
    core = (note for note in current if note.tier is Tier.IDENTITY_CORE)
    identity = [note for note in core if agent_id is None or note.agent_id in (None, agent_id)]
    summaries = _last_summaries([n for n in notes if _is_summary(n.fields)], agent_id, branch)
    blockers = [note for note in current if _is_blocker(note.fields)]
    rest = [note for note in current if note.tier is not Tier.IDENTITY_CORE]
    conventions = [note for note in rest if _is_convention(note.fields)][:_AGREEMENTS]
    decisions = [note for note in rest if _is_decision(note.fields)][:_AGREEMENTS]
    return BriefNotes(
        identity, summaries, blockers[:_BLOCKERS], len(blockers), conventions, decisions
    )


def _is_convention(fields: Mapping[str, Any]) -> bool:
    return fields.get("kind") == Kind.CONVENTION


def _is_decision(fields: Mapping[str, Any]) -> bool:
    """One that has been taken, and stands."""
    is_typed = fields.get("kind") in (Kind.PROJECT_DECISION, Kind.DECISION)
    is_one = is_typed or fields.get("category") == "decision"
    return is_one and fields.get("status", "active") == "active"


def _is_summary(fields: Mapping[str, Any]) -> bool:
    return fields.get("sessionEnd") == "explicit"


def _is_blocker(fields: Mapping[str, Any]) -> bool:
    return fields.get("kind") == Kind.BLOCAGE and fields.get("status") != "resolved"


def _last_summaries(summaries: list[Note], agent_id: str | None, branch: str | None) -> list[Note]:
    """The branch's if it has any. The agent's own last one is there however busy the others are."""
    pool = [note for note in summaries if branch and note.branch == branch] or summaries
    own = [note for note in pool if agent_id and note.agent_id == agent_id][:1]
    last = pool[:_SUMMARIES]
    return last if not own or own[0] in last else last[:-1] + own
