"""What has been done to notes, as records, and what those records add up to."""

import heapq
import os
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import StrEnum
from typing import Any, NamedTuple

from cortex.documents.records import FORMAT, read_record, write_record
from cortex.documents.schemas import check_schema
from cortex.memory.note import (
    EVENT_PATH,
    TIME_HINT,
    UNDATED,
    Note,
    events_folder,
    read_time,
    write_time,
)
from cortex.problems import Finding, Unreadable
from cortex.storage.plan import Write
from cortex.storage.tree import Tree

_ANY_CHECKSUM = "sha256:" + "0" * 64


class Deed(StrEnum):
    CLAIM = "claim"
    ASSOCIATE = "associate"
    RECLASSIFY = "reclassify"
    DEPRECATE = "deprecate"
    DELETE = "delete"
    RESTORE = "restore"


class AssociationType(StrEnum):
    TEMPORAL = "TEMPORAL"
    CAUSAL = "CAUSAL"
    THEMATIC = "THEMATIC"
    EMOTIONAL = "EMOTIONAL"
    PERSON = "PERSON"


@dataclass(frozen=True, slots=True)
class Event:
    project: str
    id: str
    time: datetime
    action: Deed
    note: str
    details: Mapping[str, Any]
    """The record's other keys: those of its action, and `context`."""

    @classmethod
    def new(
        cls, project: str, time: datetime, action: Deed, note: str, details: Mapping[str, Any]
    ) -> "Event":
        identifier = f"{time:%Y%m%d-%H%M%S}-{action}-{os.urandom(5).hex()}"
        return cls(project, identifier, time, action, note, details)

    @classmethod
    def from_json(cls, project: str, record: Mapping[str, Any]) -> "Event":
        """Raises Unreadable."""
        details = {"format": FORMAT, "checksum": _ANY_CHECKSUM, **record}
        for finding in check_schema("note-event", details, ""):
            raise Unreadable(finding.code, finding.message, 1, finding.hint)
        for key in ("time", "validUntil"):
            if key in details and read_time(details[key]) is None:
                raise Unreadable("invalid-value", f'"{key}" is not a time', 1, TIME_HINT)
        return cls.from_checked(project, details)

    @classmethod
    def from_checked(cls, project: str, record: Mapping[str, Any]) -> "Event":
        own = ("format", "checksum", "id", "time", "action", "note")
        details = {key: value for key, value in record.items() if key not in own}
        time = read_time(record["time"]) or UNDATED
        return cls(project, record["id"], time, Deed(record["action"]), record["note"], details)

    @property
    def path(self) -> str:
        return f"{events_folder(self.project)}/{self.id}.json"

    @property
    def notes(self) -> tuple[str, ...]:
        return (self.note, self.details["other"]) if "other" in self.details else (self.note,)

    def to_json(self) -> dict[str, Any]:
        own = {"id": self.id, "time": write_time(self.time), "action": self.action.value}
        return {**own, "note": self.note, **self.details}

    def step(self) -> Write:
        return Write(self.path, write_record(self.to_json()))


def read_event(path: str, data: bytes) -> Event:
    """Raises Unreadable."""
    place = EVENT_PATH.fullmatch(path)
    assert place is not None
    event = Event.from_json(place[1], read_record(data))
    if event.path != path:
        message = f"the record was written as {event.path}"
        raise Unreadable("record-altered", message, 1, "Move it back, or delete this copy.")
    return event


def event_paths(tree: Tree) -> list[str]:
    return list(filter(EVENT_PATH.fullmatch, tree.under("projects")))


def read_events(tree: Tree) -> tuple[list[Event], list[Finding]]:
    tree.prefetch(paths := event_paths(tree))
    events, findings = [], []
    for path in paths:
        try:
            events.append(read_event(path, tree.read(path)))
        except Unreadable as fault:
            findings.append(fault.finding(path))
    return events, findings


@dataclass(slots=True)
class Story:
    """What its events have made of one note."""

    events: list[Event] = field(default_factory=list)
    """Those that count, in order."""
    deletions: list[Event] = field(default_factory=list)
    """Those that have not been undone."""
    latest: datetime = UNDATED
    """The time of the last event that names the note."""
    claims: int = 0
    touched: datetime = UNDATED
    """When it was last claimed or reclassified."""
    reclassified: datetime = UNDATED
    changes: dict[str, Any] = field(default_factory=dict)
    """The fields that stand in place of the file's."""
    links: dict[tuple[str, AssociationType], float] = field(default_factory=dict)
    """The strength of each association, by the other note and the type."""

    def applied_to(self, note: Note) -> Note:
        return replace(note, fields={**note.fields, **self.changes}) if self.changes else note


def replay(events: Iterable[Event]) -> dict[str, Story]:
    """One project's stories, by note.

    A deletion voids what came before it, so that another note can have the id; unless it is undone.
    """
    stories: defaultdict[str, Story] = defaultdict(Story)
    ordered = sorted(events, key=lambda each: (each.time, each.id))
    for event in ordered:
        story = stories[event.note]
        story.latest = event.time
        if event.action is Deed.DELETE:
            story.deletions.append(event)
        elif event.action is Deed.RESTORE:
            del story.deletions[-1:]
    for event in ordered:
        story, details = stories[event.note], event.details
        ends = [story, stories[details["other"]]] if event.action is Deed.ASSOCIATE else [story]
        voided = any(end.deletions and _voids(end.deletions[-1], event) for end in ends)
        if voided or event.action in (Deed.DELETE, Deed.RESTORE):
            continue
        story.events.append(event)
        match event.action:
            case Deed.CLAIM:
                story.claims += 1
                story.touched = event.time
                # One that confirms a note also says what the note is about from now on.
                story.changes |= {k: details[k] for k in ("files", "writtenAbout") if k in details}
            case Deed.RECLASSIFY:
                story.changes["tier"] = details["tier"]
                story.touched = story.reclassified = event.time
            case Deed.DEPRECATE:
                story.changes |= {"deprecated": True, "validUntil": details["validUntil"]}
                for key, name in (("other", "supersededBy"), ("reason", "deprecationReason")):
                    if key in details:
                        story.changes[name] = details[key]
            case Deed.ASSOCIATE:
                kind = AssociationType(details["type"])
                story.links[details["other"], kind] = details["strength"]
                ends[1].links[event.note, kind] = details["strength"]
                ends[1].latest = max(ends[1].latest, event.time)
    return dict(stories)


def _voids(deletion: Event, event: Event) -> bool:
    return event.time <= deletion.time and event.id not in deletion.details.get("spares", ())


class Trail(NamedTuple):
    end: str
    strength: float
    via: tuple[str, ...]


def walk(
    stories: Mapping[str, Story], existing: Container[str], starts: Iterable[str], depth: int
) -> Iterator[Trail]:
    """Each note within `depth` steps once, by its strongest trail, and the strongest first."""
    given = set(starts)
    waiting: list[tuple[float, int, str, tuple[str, ...]]] = [(-1, 0, i, ()) for i in sorted(given)]
    fewest_steps: dict[str, int] = {}
    while waiting:
        negated, steps, here, via = heapq.heappop(waiting)
        # A weaker trail is still worth following if it is shorter, since it can go further.
        if steps >= fewest_steps.get(here, depth + 1):
            continue
        fewest_steps[here] = steps
        if here not in given:
            given.add(here)
            yield Trail(here, round(-negated, 4), via)
        for (other, _), strength in stories.get(here, Story()).links.items():
            if strength and steps < depth and other in existing:
                heapq.heappush(waiting, (negated * strength, steps + 1, other, (*via, here)))
