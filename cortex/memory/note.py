"""A note: its kinds, tiers, times and place, and what its file says."""

import hashlib
import os
import posixpath
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import StrEnum
from pathlib import PureWindowsPath
from typing import Any, TypeVar

from cortex.documents.schemas import schema
from cortex.documents.spelling import did_you_mean, unaccented
from cortex.documents.text import composed
from cortex.documents.vocabulary import choose
from cortex.layout import portable
from cortex.memory.freshness import Anchors
from cortex.problems import Refusal
from cortex.secrets import find_secrets

Choice = TypeVar("Choice", bound=StrEnum)

TIME_HINT = "Write a date as in 2027-01-31, or a time as in 2027-01-31T09:00:00Z."

UNDATED = datetime.fromtimestamp(0, UTC)

NOTE_PATH = re.compile(r"projects/([^/]+)/notes/((?:[^./][^/]*/)*[^./][^/]*)\.md")
# No mission can have this name, so the two never share a folder.
EVENT_PATH = re.compile(r"projects/([^/]+)/events/_notes/(?!\.)([^/]+)\.json")

_PORTABLE = re.compile(r"(?!(?:con|prn|aux|nul|com[0-9]|lpt[0-9]|readme)$)[a-z0-9][a-z0-9_-]{0,99}")
_WORDS_IN_A_NAME = 6

_EXCERPT = 1_500


class Kind(StrEnum):
    MEMORY = "memory"
    KNOWLEDGE = "knowledge"
    DECISION = "MemoryDecision"
    ERREUR = "MemoryErreur"
    PATTERN = "MemoryPattern"
    FEEDBACK = "MemoryFeedback"
    BLOCAGE = "MemoryBlocage"
    BESOIN = "MemoryBesoin"
    PROJECT_DECISION = "MemoryProjectDecision"
    RISQUE = "MemoryProjectRisque"
    CONVENTION = "MemoryProjectConvention"
    RESERVE = "MemoryProjectReserve"
    CONTRADICTION = "MemoryContradiction"
    PRAXIS = "NotePraxis"
    CHECKPOINT = "CheckpointTrace"
    RESILIENCE = "MemoryResilienceSignal"

    @property
    def schema_name(self) -> str:
        return f"note-{self.name.lower().replace('_', '-')}"


TEAM_KINDS = frozenset(
    {
        Kind.KNOWLEDGE,
        Kind.PROJECT_DECISION,
        Kind.RISQUE,
        Kind.CONVENTION,
        Kind.RESERVE,
        Kind.CONTRADICTION,
    }
)
"""Knowledge and the project-level memories. They belong to the whole team, and do not fade."""


class Tier(StrEnum):
    IDENTITY_CORE = "IDENTITY_CORE"
    ACTIVE_CONTEXT = "ACTIVE_CONTEXT"
    LONG_TERM = "LONG_TERM"
    ARCHIVE = "ARCHIVE"


def field_choice(key: str, text: str, schema_name: str = "note") -> str:
    """The stored spelling of one of a field's values. Any other text is refused."""
    rules = schema(schema_name)["properties"][key]
    return _chosen(key, text, rules["enum"], rules.get("x-aliases"))


def enum_choice(key: str, text: str, choices: type[Choice]) -> Choice:
    return choices(_chosen(key, text, list(choices)))


def _chosen(key: str, text: str, choices: list[str], aliases: dict[str, str] | None = None) -> str:
    if found := choose(text, choices, aliases):
        return found
    # The first of a value's other words is the plain English one.
    plain = {choice: word for word, choice in reversed((aliases or {}).items())}
    choices = [plain.get(choice, choice) for choice in choices] if key == "kind" else choices
    hint = f"{did_you_mean(text, choices)} Use one of: {', '.join(choices)}.".strip()
    raise Refusal("invalid-value", 422, f'"{key}" cannot be "{text}"', hint)


def read_time(text: str) -> datetime | None:
    """An ISO date or time, UTC unless it says otherwise. None for any other text."""
    try:
        moment = datetime.fromisoformat(text)
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        return None


def write_time(moment: datetime) -> str:
    """Fractions are kept, since they order the notes of one second."""
    return moment.astimezone(UTC).isoformat().replace("+00:00", "Z")


@dataclass(frozen=True, slots=True)
class Note:
    project: str
    path: str
    fields: Mapping[str, Any]
    """Every field in its schema's spelling, the user's own included. `id` and `content` are set."""
    undated: datetime = field(default=UNDATED, repr=False)
    """Stands in for `createdAt` in a hand-written file that has none."""

    @property
    def id(self) -> str:
        return str(self.fields["id"])

    @property
    def content(self) -> str:
        return str(self.fields["content"])

    @property
    def kind(self) -> Kind:
        return Kind(self.fields.get("kind", Kind.MEMORY))

    @property
    def tier(self) -> Tier:
        return Tier(self.fields.get("tier", Tier.LONG_TERM))

    @property
    def title(self) -> str | None:
        return self.fields.get("title")

    @property
    def agent_id(self) -> str | None:
        return self.fields.get("agentId")

    @property
    def session_id(self) -> str | None:
        return self.fields.get("sessionId")

    @property
    def branch(self) -> str | None:
        return self.fields.get("branch")

    @property
    def tags(self) -> tuple[str, ...]:
        return tuple(self.fields.get("tags", ()))

    @property
    def files(self) -> tuple[str, ...]:
        return tuple(self.fields.get("files", ()))

    @property
    def anchors(self) -> Anchors:
        recorded = {each["path"]: each["hash"] for each in self.fields.get("writtenAbout", ())}
        paths = filter(None, map(linked_path, self.files))
        return Anchors(self.path, {path: recorded.get(path) for path in paths})

    @property
    def created_at(self) -> datetime:
        return self._time("createdAt") or self.undated

    @property
    def valid_from(self) -> datetime:
        return self._time("validFrom") or self.created_at

    @property
    def valid_until(self) -> datetime | None:
        return self._time("validUntil")

    @property
    def is_team(self) -> bool:
        return self.kind in TEAM_KINDS

    @property
    def headline(self) -> str:
        """The title, or else the first line."""
        return self.title or self.content.strip().partition("\n")[0]

    @property
    def passage(self) -> str:
        """The title and the content, unless the one only repeats the other."""
        is_titled = self.title and self.title != self.content
        return f"{self.title}: {self.content}" if is_titled else self.content

    def holds(self, now: datetime) -> bool:
        return self.tier is not Tier.ARCHIVE and not self.has_ended(now)

    def is_valid_at(self, moment: datetime) -> bool:
        until = self.valid_until
        return self.valid_from <= moment and (until is None or moment < until)

    def is_deprecated(self, now: datetime) -> bool:
        if until := self.valid_until:
            return until <= now or bool(self.fields.get("deprecated"))
        return bool(self.fields.get("deprecated") or self.fields.get("supersededBy"))

    def has_ended(self, now: datetime) -> bool:
        """A note that is superseded from next month is deprecated, but still holds today."""
        until = self.valid_until
        return until <= now if until else self.is_deprecated(now)

    def warning(self, now: datetime) -> str | None:
        """What a reader must be told about a deprecated note."""
        if not self.is_deprecated(now):
            return None
        until, successor = self.valid_until, self.fields.get("supersededBy")
        sentences = (
            "This note is deprecated.",
            f"Its validity ends on {until.date()}." if until else None,
            successor and f"It is superseded by {successor}.",
            self.fields.get("deprecationReason"),
        )
        return " ".join(filter(None, sentences))

    def to_json(self) -> dict[str, Any]:
        """Every common key is there, so that a rule can read one without testing for it."""
        absent = dict.fromkeys(("title", "createdAt", "agentId", "sessionId", "branch"))
        common = {"id": self.id, "kind": self.kind, "content": self.content, **absent}
        common |= {"tier": self.tier, "tags": [], "files": [], "metadata": {}}
        return {**common, **self.fields, "project": self.project, "path": self.path}

    def _time(self, key: str) -> datetime | None:
        return read_time(self.fields[key]) if key in self.fields else None


def notes_folder(project: str) -> str:
    return f"projects/{project}/notes"


def events_folder(project: str) -> str:
    return f"projects/{project}/events/_notes"


def note_path(project: str, identifier: str) -> str:
    """Named after the id. Where some system could not hold that name, a digest keeps it apart."""
    name = identifier
    if not _PORTABLE.fullmatch(name):
        digest = hashlib.sha256(name.encode("utf-8", "surrogatepass")).hexdigest()[:12]
        name = portable(f"{_stem(name)}.{digest}")
    return f"{notes_folder(project)}/{name}.md"


def new_id(text: str) -> str:
    """Readable in a pull request, and unique without a look at any other note or branch."""
    unique = os.urandom(5).hex()
    readable = f"{_stem(text)}-{unique}"
    # Joined by hyphens, "glpat tokens expire soon" has the shape of a credential.
    return f"note-{unique}" if find_secrets(readable) else readable


def linked_path(text: str) -> str | None:
    """One form for a file or a folder, however it is typed. None if it leaves the workspace."""
    path = posixpath.normpath(composed(text).replace("\\", "/"))
    if PureWindowsPath(path).anchor or path == ".." or path.startswith("../"):
        return None
    return path


def with_folders(path: str) -> list[str]:
    """A linked path, and every folder above it."""
    parts = path.split("/")
    return [*("/".join(parts[:n]) for n in range(len(parts), 0, -1)), "."]


def _stem(text: str) -> str:
    words = re.findall(r"[a-z0-9]+", unaccented(text[:200]).lower().replace("'", ""))
    return "-".join(words[:_WORDS_IN_A_NAME])[:48].rstrip("-") or "note"


def note_text(note: Note, most: int = _EXCERPT) -> str:
    words = " ".join(note.passage.split())
    excerpt = words if len(words) <= most else f"{words[:most]}…"
    # Only notes that still hold are shown, so this is of one that is soon to be superseded.
    warning = note.warning(UNDATED) if note.valid_until else None
    return f"- {excerpt} ({note.created_at.date()}, {note.path}){f' {warning}' if warning else ''}"
