"""Notes as an answer gives them: the file, with all that is computed about it."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any, Generic, TypeVar

from cortex.jsonable import camel_case
from cortex.memory.events import AssociationType
from cortex.memory.freshness import Freshness, LinkedFile
from cortex.memory.note import Note, Tier
from cortex.problems import Finding


@dataclass(frozen=True, slots=True)
class Association:
    id: str
    """The note at the other end."""
    type: AssociationType
    strength: float
    title: str | None
    content: str
    tier: Tier
    warning: str | None
    freshness: Freshness | None


@dataclass(frozen=True)
class NoteView:
    note: Note
    """With its reclassification and its deprecation applied."""
    salience: float
    claims: int
    recalls: int
    last_referenced_at: datetime | None
    swept_tier: Tier
    """Where this clone's last sweep put it. It hides nothing."""
    deprecated: bool
    warning: str | None
    associations: tuple[Association, ...]
    freshness: Freshness | None
    """None for a note that is about no file."""
    linked_files: tuple[LinkedFile, ...]
    conflicts: tuple[str, ...]
    """The notes that it may contradict. A plain list does not look for them."""

    @property
    def id(self) -> str:
        return self.note.id

    @property
    def content(self) -> str:
        return self.note.content

    def to_json(self) -> dict[str, Any]:
        computed = {camel_case(each.name): getattr(self, each.name) for each in fields(self)[1:]}
        return self.note.to_json() | computed


@dataclass(frozen=True)
class NoteHit(NoteView):
    score: float
    """From 0 to 1."""


@dataclass(frozen=True)
class FileNote(NoteView):
    not_shown: int
    """How many more notes the path has than were given."""


@dataclass(frozen=True)
class Reached(NoteView):
    """A note that a walk along associations came to."""

    score: float
    """The product of the strengths on the way."""
    via: tuple[str, ...]
    """The notes on the way, from the start. A direct association has only that one."""


View = TypeVar("View", bound=NoteView)


class Results(list[View], Generic[View]):
    """A list of notes that also says how it was arrived at."""

    def __init__(
        self,
        views: Iterable[View],
        problems: tuple[Finding, ...] = (),
        *,
        mode: str | None = None,
        notice: str | None = None,
        fell_back: bool = False,
    ) -> None:
        super().__init__(views)
        self.problems = problems
        """The files that could not be read, and so were left out."""
        self.mode = mode
        """For a search: `hybrid`, or `keywords` with a `notice` that says why."""
        self.notice = notice
        self.fell_back = fell_back
        """A branch was asked for, and none of these is from it."""

    def to_json(self) -> dict[str, Any]:
        search = {"mode": self.mode, "notice": self.notice, "fellBack": self.fell_back}
        return {"results": list(self), **(search if self.mode else {}), "problems": self.problems}
