"""How vivid a note is, the thresholds of each tier, and the tier that a sweep sees it in.

The counts of recalls are worth less than any answer, so a file of them that is corrupt starts again
from nothing, and one that cannot be written is left as it is.

## Salience

```text
(1 - 0.5 * 0.9^recalls * 0.5^claims) * 0.5^(idle time / (half-life * (1 + claims)))
```

A recall is an appearance in a search's results. It restarts the idle time, as a claim and a change
of tier do. In a search, recalls only break ties, or what was found once would win for ever.

The newest note that sets a threshold wins, then `cortex.yml`. A value that would close the gap
between the two thresholds pushes the other 0.1 away.
"""

import contextlib
import json
import re
import sqlite3
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from sqlite3 import Connection
from typing import NamedTuple

from cortex.documents.spelling import fold
from cortex.documents.vocabulary import choose
from cortex.layout import STATE_FOLDER
from cortex.memory.events import Story
from cortex.memory.note import Note, Tier
from cortex.problems import Refusal
from cortex.search.index import digest
from cortex.search.tables import Database
from cortex.storage import disk
from cortex.storage.cache_file import checkout_mark

_TABLE = """CREATE TABLE recalls (
    project TEXT, path TEXT, count INTEGER NOT NULL DEFAULT 0, last REAL, tier TEXT, basis TEXT,
    PRIMARY KEY (project, path)
) WITHOUT ROWID"""

_LEAST_GAP = 0.1
_FADING = (Tier.ACTIVE_CONTEXT, Tier.LONG_TERM, Tier.ARCHIVE)

_WHICH = r"(?P<which>promotion|demotion)[ _-]thresholds?"
_MARKS = r"[`'\"*“”‘’]*"
_TIER = rf"{_MARKS}(?P<tier>identity[ _-]?core|active[ _-]?context|long[ _-]?term|archive){_MARKS}"
# It is taken whole or not at all, so that "1/3" is never read as 1.
_NUMBER = (
    r"(?P<number>(?>-?(?:[0-9]+(?:[.,][0-9]+)?|\.[0-9]+)(?:e-?[0-9]{1,2})?))"
    r"(?>(?P<percent>\s?(?:%|per\s?cent))?)(?![/\w]|[.,][0-9])"
)
_VALUE = (
    r"(?:\s+(?:tier|memory|memories|notes))?\s*(?:is(?:\s+now)?|should\s+be|to|=|:)\s*"
    + _MARKS
    + _NUMBER
)
_SENTENCES = (
    re.compile(rf"{_WHICH}\s+(?:for|of|in)\s+(?:the\s+|my\s+)?{_TIER}{_VALUE}", re.IGNORECASE),
    re.compile(rf"{_TIER}\s+{_WHICH}{_VALUE}", re.IGNORECASE),
)

_HALF_LIVES = {
    Tier.ACTIVE_CONTEXT: timedelta(hours=6),
    Tier.LONG_TERM: timedelta(days=90),
    Tier.ARCHIVE: timedelta(days=30),
}
_AT_BIRTH = 0.5
# The share of the way to 1 that each one covers.
_RECALL_GAIN, _CLAIM_GAIN = 0.1, 0.5
_SAY_IN_A_SEARCH, _MOST_FAVOUR = 0.6, 1.15


class Swept(NamedTuple):
    tier: Tier
    basis: str
    """What the note was filed as at the time."""


class Recalls(NamedTuple):
    times: int = 0
    last: datetime | None = None
    sweep: Swept | None = None


class Counters:
    """One project's counters, by the note's path."""

    def __init__(self, root: Path, project: str) -> None:
        self._root = root
        self._project = project

    def of(self, paths: Iterable[str]) -> dict[str, Recalls]:
        query = """SELECT path, count, last, tier, basis FROM recalls
            WHERE project = ? AND path IN (SELECT value FROM json_each(?))"""
        wanted = {_key(path): path for path in paths}

        def read(db: sqlite3.Connection) -> dict[str, Recalls]:
            rows = db.execute(query, (self._project, json.dumps(list(wanted))))
            return {wanted[key]: _recalls(*values) for key, *values in rows}

        if wanted and (file := self._file()) and file.exists():
            return Database(file, [_TABLE]).run(read)
        return {}

    def count_recall(self, paths: Iterable[str], now: datetime) -> None:
        self._write(
            """INSERT INTO recalls (project, path, count, last) VALUES (?, ?, 1, ?)
            ON CONFLICT DO UPDATE SET count = count + 1, last = excluded.last""",
            [(self._project, _key(path), now.timestamp()) for path in paths],
        )

    def keep_sweep(self, moved: Mapping[str, Swept]) -> None:
        self._write(
            """INSERT INTO recalls (project, path, tier, basis) VALUES (?, ?, ?, ?)
            ON CONFLICT DO UPDATE SET tier = excluded.tier, basis = excluded.basis""",
            [(self._project, _key(path), to.tier.value, to.basis) for path, to in moved.items()],
        )

    def forget(self, path: str) -> None:
        statement = "DELETE FROM recalls WHERE project = ? AND path = ?"
        self._write(statement, [(self._project, _key(path))])

    def _write(self, statement: str, rows: list[tuple[object, ...]]) -> None:
        def change(db: Connection) -> None:
            # A path has the first words of its note.
            db.execute("PRAGMA secure_delete = ON")
            db.executemany(statement, rows)

        if not rows:
            return
        with contextlib.suppress(OSError, Refusal):
            if not ((file := self._file()) and file.exists()):
                folder, file = disk.state_folder(self._root), self._file()
                for other in set(folder.glob("recalls-*.db")) - {file}:
                    other.unlink()
            Database(file, [_TABLE]).run(change)

    def _file(self) -> Path | None:
        """Counters that arrive with a clone would rank its notes, so the name is unforeseeable."""
        with contextlib.suppress(Refusal):
            if mark := checkout_mark(self._root):
                return disk.inside(self._root, f"{STATE_FOLDER}/recalls-{digest(mark.encode())}.db")
        return None


def _recalls(count: int, last: float | None, tier: str | None, basis: str) -> Recalls:
    try:
        when = None if last is None else datetime.fromtimestamp(last, UTC)
        return Recalls(max(0, int(count)), when, Swept(Tier(tier), basis) if tier else None)
    except (TypeError, ValueError, OverflowError, OSError):
        raise sqlite3.DatabaseError("a counter is damaged") from None


def _key(path: str) -> str:
    """A form that SQLite takes, whatever bytes the name has."""
    return ascii(path)


@dataclass(frozen=True, slots=True)
class Gap:
    """A tier's two thresholds. Between them, a sweep leaves a note where it is."""

    promotion: float = 0.6
    demotion: float = 0.2


@dataclass(frozen=True, slots=True)
class Setting:
    tier: Tier
    threshold: str
    """`promotion` or `demotion`."""
    value: float

    @property
    def fault(self) -> str | None:
        if self.tier not in _FADING:
            return f"{self.tier} never fades, so it has no {self.threshold} threshold"
        return None if 0 <= self.value <= 1 else f"{self}, which is not between 0 and 1"

    def __str__(self) -> str:
        return f"the {self.threshold} threshold for {self.tier} is {self.value:g}"


def settings_in(note: Note) -> list[Setting]:
    """What a note sets if it is in IDENTITY_CORE: by its sentences, then by its fields."""
    sentences = (found for sentence in _SENTENCES for found in sentence.finditer(note.content))
    settings = [
        Setting(
            Tier(choose(found["tier"], list(Tier)) or ""),
            found["which"].lower(),
            _number(found),
        )
        for found in sorted(sentences, key=lambda found: found.start())
    ]
    # Some clients can send no field but `metadata`.
    metadata = note.fields.get("metadata", {})
    flat = {str(metadata.get("tier")): metadata}
    given = (flat, metadata.get("thresholds"), note.fields.get("thresholds"))
    return settings + [setting for each in given for setting in settings_of(each)]


def settings_of(thresholds: object) -> list[Setting]:
    """From `{TIER: {demotion: 0.3}}`. Anything of another shape sets nothing."""
    by_tier = thresholds.items() if isinstance(thresholds, Mapping) else ()
    return [
        Setting(Tier(tier), name, value)
        for typed, gap in by_tier
        if (tier := choose(typed, list(Tier))) and isinstance(gap, Mapping)
        for key, typed_value in gap.items()
        if (name := fold(key).removesuffix("threshold")) in ("promotion", "demotion")
        if (value := _given(typed_value)) is not None
    ]


def _given(value: object) -> float | None:
    """On a command line, every value is text."""
    found = re.fullmatch(_NUMBER, str(value).strip(), re.IGNORECASE)
    return _number(found) if found else None


def _number(found: re.Match[str]) -> float:
    return float(found["number"].replace(",", ".")) / (100 if found["percent"] else 1)


def thresholds_after(settings: Iterable[Setting]) -> dict[Tier, Gap]:
    """The last setting wins. One that would close the gap pushes the other threshold along."""
    gaps = dict.fromkeys(_FADING, Gap())
    for setting in (each for each in settings if not each.fault):
        gap, value = gaps[setting.tier], setting.value
        if setting.threshold == "demotion":
            pushed = min(1, round(value + _LEAST_GAP, 6))
            gaps[setting.tier] = Gap(gap.promotion if value < gap.promotion else pushed, value)
        else:
            pushed = max(0, round(value - _LEAST_GAP, 6))
            gaps[setting.tier] = Gap(value, gap.demotion if value > gap.demotion else pushed)
    return gaps


def fades(note: Note) -> bool:
    return note.tier is not Tier.IDENTITY_CORE and not note.is_team


def salience(note: Note, story: Story, recalls: Recalls, now: datetime) -> float:
    if note.tier is Tier.IDENTITY_CORE:
        return 1.0
    lacking = (1 - _RECALL_GAIN) ** recalls.times * (1 - _CLAIM_GAIN) ** story.claims
    strength = 1 - (1 - _AT_BIRTH) * lacking
    if fades(note):
        idle = now - max(note.created_at, story.touched, recalls.last or story.touched)
        promoted = swept_tier(note, story, recalls) is Tier.LONG_TERM
        half_life = _HALF_LIVES[Tier.LONG_TERM if promoted else note.tier]
        strength *= 0.5 ** (max(idle / half_life, 0) / (1 + story.claims))
    return round(strength, 4)


def search_weight(note: Note, story: Story, now: datetime) -> float:
    """What a search multiplies the score by: 1 for a new note.

    Recalls are left out. They are a search's own doing, so what it found once would win for ever.
    """
    return min(
        _MOST_FAVOUR, 1 + _SAY_IN_A_SEARCH * (salience(note, story, Recalls(), now) - _AT_BIRTH)
    )


def swept_tier(note: Note, story: Story, recalls: Recalls) -> Tier:
    """Where the last sweep put the note. Reclassifying it since then overrules that."""
    if fades(note) and recalls.sweep and recalls.sweep.basis == sweep_basis(note, story):
        return recalls.sweep.tier
    return note.tier


def sweep_basis(note: Note, story: Story) -> str:
    return f"{note.tier} {story.reclassified.isoformat()}"


def tier_after_sweep(note: Note, before: Tier, vividness: float, gaps: Mapping[Tier, Gap]) -> Tier:
    if not fades(note):
        return note.tier
    # A note that was promoted lives by its new tier's thresholds. One that was demoted has to
    # climb its own tier's gap, so that no choice of thresholds can make it go to and fro.
    gap = gaps[note.tier]
    if vividness >= gap.promotion:
        return Tier.LONG_TERM
    floor = gaps[before].demotion if before is Tier.LONG_TERM else gap.demotion
    return Tier.ARCHIVE if vividness < floor else before
