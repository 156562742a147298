"""One project's notes and events as they are now, read through the indexes that follow them."""

import contextlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import UTC, datetime
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple

from cortex.context.context import Context
from cortex.context.projects import project_to_read
from cortex.context.search import folder_index
from cortex.documents.records import canonical_json, digest
from cortex.documents.spelling import did_you_mean
from cortex.learning.lessons import LESSON, feedback_id, lesson_item
from cortex.learning.records import records_folder
from cortex.memory import files
from cortex.memory.events import Event, Story, replay
from cortex.memory.files import FAULT_KEY, duplicate_id
from cortex.memory.freshness import MOST_COMPARED, Checkout, LinkedFile, freshness_of
from cortex.memory.note import (
    UNDATED,
    Note,
    Tier,
    events_folder,
    linked_path,
    note_path,
    notes_folder,
)
from cortex.memory.salience import (
    Counters,
    Gap,
    Recalls,
    salience,
    settings_in,
    settings_of,
    swept_tier,
    thresholds_after,
)
from cortex.memory.selection import Selection
from cortex.memory.views import Association, NoteView
from cortex.problems import Finding, Refusal, refusal_for
from cortex.search.embedder import Embedder
from cortex.search.index import FolderIndex, Read
from cortex.search.item import Item
from cortex.search.snapshot import Snapshot, Subset
from cortex.search.tables import Entry
from cortex.storage import disk

if TYPE_CHECKING:
    from cortex.context.search import SearchMethod

_NO_STORY = Story()


class NoteStore:
    """Lives for one operation. What loops over every note is kept with the snapshot instead."""

    def __init__(self, context: Context, project: str | None) -> None:
        self.context = context
        self.project = project_to_read(context, project)
        self.now = context.clock()
        self.counters = Counters(context.root, self.project)
        self.checkout = Checkout(context.root)

    @cached_property
    def snapshot(self) -> Snapshot:
        return self._index.current()

    @cached_property
    def events(self) -> Sequence[Event]:
        if (log := self._log) is None:
            return ()
        records = (entry.item.payload for entry in log.entries.values() if entry.item.id)
        return log.derived(Event, lambda: [Event.from_checked(self.project, r) for r in records])

    @cached_property
    def stories(self) -> Mapping[str, Story]:
        return self._log.derived(Story, lambda: replay(self.events)) if self._log else {}

    @cached_property
    def names(self) -> Mapping[str, str]:
        """Each note's file, by id. Of two files with one id, the first is the note."""
        return self._files.names

    @property
    def problems(self) -> tuple[Finding, ...]:
        folder, listed = notes_folder(self.project), self._files
        twins = (
            duplicate_id(id, f"{folder}/{name}", f"{folder}/{listed.names[id]}")
            for name, id in sorted(listed.shadowed)
        )
        return (*_problems(self.snapshot), *twins, *(_problems(self._log) if self._log else ()))

    def story(self, identifier: str) -> Story:
        return self.stories.get(identifier, _NO_STORY)

    def written(self, name: str, item: Item) -> Note:
        """A note as its file has it."""
        path, undated = f"{notes_folder(self.project)}/{name}", UNDATED
        if item.time is None:
            with contextlib.suppress(OSError):
                undated = datetime.fromtimestamp((self.context.root / path).stat().st_mtime, UTC)
        return Note(self.project, path, item.payload, undated)

    def note(self, name: str, item: Item) -> Note:
        return self.story(item.id).applied_to(self.written(name, item))

    def get(self, identifier: str) -> Note:
        if (name := self.names.get(identifier)) is None:
            if identifier.startswith(LESSON) and self._lessons:
                for each in (e for e in self._lessons.items.items() if e[1].id == identifier):
                    return self._lesson(*each)
            # A file that cannot be read has no id, but as a rule it is named after one.
            named = (
                note_path(self.project, identifier),
                f"{notes_folder(self.project)}/{identifier}.md",
            )
            for finding in (each for each in _problems(self.snapshot) if each.path in named):
                raise refusal_for(finding)
            message = f'the project "{self.project}" has no note "{identifier}"'
            hint = did_you_mean(identifier, self.names, 'See "cortex memory list".')
            raise Refusal("unknown-note", 404, message, hint)
        return self.note(name, self._files.items[identifier])

    def subset(self, selection: Selection) -> Subset:
        stories, as_of, listed = self.stories, selection.as_of, self._files

        def keep(item: Item) -> bool:
            if listed.items.get(item.id) is not item:
                return False
            story = stories.get(item.id)
            if not selection.accepts(item.payload | story.changes if story else item.payload):
                return False
            return as_of is None or self.get(item.id).is_valid_at(as_of)

        return self.snapshot.subset((selection, self._revision, listed.shadowed), keep)

    def select(self, selection: Selection) -> list[Note]:
        """Newest first."""
        return newest_first(self.note(*each) for each in self.subset(selection).items.items())

    def about(self, places: Collection[str]) -> list[Note]:
        """The notes that may name one of these paths.

        As a rule no other is loaded, which suits a process that asks one thing and ends.
        """
        found = self._index.with_keys(map(files.file_key, places)).items()
        notes = [self.note(*each) for each in found]
        for identifier in self._relinked(places) - {note.id for note in notes}:
            notes += [self.get(identifier)] if identifier in self.names else []
        return notes

    def on_the_files_of(self, note: Note) -> list[Note]:
        """The newest notes that hold, and name one of its files by any name that it has had."""
        if not (own := note.anchors.hashes):
            return []
        places = {name for path in own for name in self.checkout.names(path)}
        by_key = self.snapshot.derived("by key", lambda: _newest_by_key(self._files.items))
        ids = {each for place in places for each in by_key.get(files.file_key(place), ())}
        notes = map(self.get, ids | (self._relinked(places) & self.names.keys()))
        return newest_first(n for n in notes if n.holds(self.now))[:MOST_COMPARED]

    def find_lessons(
        self, query: str, embedder: Embedder | None, selection: Selection, limit: int
    ) -> list[tuple[Note, float]]:
        """The learning loop's, with their scores. One that was learnt again is there once."""
        if (snapshot := self._lessons) is None:
            return []

        def newest() -> dict[str, tuple[str, Item]]:
            by_age = sorted(snapshot.items.items(), key=lambda each: each[1].time or 0)
            return {item.text: (name, item) for name, item in by_age}

        last = snapshot.derived("newest", newest)

        def keep(item: Item) -> bool:
            note, as_of = self._lesson(*last[item.text]), selection.as_of
            is_valid = as_of is None or note.is_valid_at(as_of)
            return note.id == item.id and is_valid and selection.accepts(note.fields)

        within = snapshot.subset((selection, self._revision), keep)
        hits = snapshot.search(query, embedder, limit=limit, within=within)
        return [(self._lesson(hit.path, hit.item), hit.score) for hit in hits]

    def retired_lessons(self) -> set[str]:
        """The ids of the feedback whose lessons have been deprecated or archived."""
        changed = ((i, story.changes) for i, story in self.stories.items() if i.startswith(LESSON))
        ended = (
            i for i, now in changed if now.get("deprecated") or now.get("tier") == Tier.ARCHIVE
        )
        return set(map(feedback_id, ended))

    def unreadable(self) -> list[Finding]:
        """The note files that are left out of every answer. It loads no note either."""
        return list(map(files.fault_of, self._index.with_keys([FAULT_KEY]).values()))

    def views(self, notes: Sequence[Note], associations: bool = True) -> list[NoteView]:
        counted = self.counters.of(note.path for note in notes)
        linked = self.checkout.linked([note.anchors for note in notes])
        return [
            self._view(note, counted.get(note.path, Recalls()), own, associations)
            for note, own in zip(notes, linked, strict=True)
        ]

    def search_method(self) -> "SearchMethod":
        from cortex.context.search import search_method

        return search_method(self.context)

    def thresholds(self) -> dict[Tier, Gap]:
        """The defaults, then the settings, then what IDENTITY_CORE notes say, oldest first."""
        settings = settings_of(self.context.settings().section("memory").get("thresholds", {}))
        for note in reversed(self.select(Selection(tiers=frozenset({Tier.IDENTITY_CORE})))):
            settings += [] if note.has_ended(self.now) else settings_in(note)
        return thresholds_after(settings)

    def _relinked(self, places: Collection[str]) -> set[str]:
        """The ids of the notes that a confirmation has linked to one of the paths."""
        changed = ((i, story.changes.get("files", ())) for i, story in self.stories.items())
        return {i for i, own in changed if any(linked_path(file) in places for file in own)}

    def _lesson(self, name: str, item: Item) -> Note:
        note = Note(self.project, f"{records_folder(self.project)}/{name}", item.payload)
        return self.story(item.id).applied_to(note)

    def _view(
        self, note: Note, recalls: Recalls, linked: tuple[LinkedFile, ...], associations: bool
    ) -> NoteView:
        story = self.story(note.id)
        return NoteView(
            note=note,
            salience=salience(note, story, recalls, self.now),
            claims=story.claims,
            recalls=recalls.times,
            last_referenced_at=recalls.last,
            swept_tier=swept_tier(note, story, recalls),
            deprecated=note.is_deprecated(self.now),
            warning=note.warning(self.now),
            associations=self._associations(story) if associations else (),
            freshness=freshness_of(linked),
            linked_files=linked,
            conflicts=(),
        )

    def _associations(self, story: Story) -> tuple[Association, ...]:
        found = []
        for (other, kind), strength in story.links.items():
            if strength and other in self.names:
                end = self.get(other)
                freshness = freshness_of(*self.checkout.linked([end.anchors]))
                about = end.title, end.content, end.tier, end.warning(self.now), freshness
                found.append(Association(other, kind, strength, *about))
        return tuple(sorted(found, key=lambda each: (-each.strength, each.id, each.type)))

    @cached_property
    def _files(self) -> "_Files":
        snapshot = self.snapshot
        return snapshot.derived(
            _Files, lambda: _Files({}, {}, frozenset()).grown(snapshot.entries), _Files.grown
        )

    @cached_property
    def _index(self) -> FolderIndex:
        read = partial(files.note_item, self.project)
        return folder_index(self.context, notes_folder(self.project), read)

    @cached_property
    def _log(self) -> Snapshot | None:
        read = partial(files.event_item, self.project)
        return self._records(events_folder(self.project), read, ".json")

    @cached_property
    def _lessons(self) -> Snapshot | None:
        return self._records(records_folder(self.project), lesson_item, "feedback.json")

    def _records(self, folder: str, read: Read, suffix: str) -> Snapshot | None:
        if not disk.inside(self.context.root, folder).is_dir():
            return None
        return folder_index(self.context, folder, read, suffix).current()

    @property
    def _revision(self) -> str:
        """Differs when events change a field. A plain claim does not, and so costs nothing."""

        def revision() -> str:
            changes: dict[str, Any] = {i: s.changes for i, s in self.stories.items() if s.changes}
            return digest(canonical_json(changes)) if changes else ""

        return self._log.derived("revision", revision) if self._log else ""


class _Files(NamedTuple):
    """Which file each id stands for."""

    names: Mapping[str, str]
    items: Mapping[str, Item]
    shadowed: frozenset[tuple[str, str]]
    """The name and the id of each file whose id an earlier name has too."""

    def grown(self, added: Mapping[int, Entry]) -> "_Files":
        names, found, shadowed = dict(self.names), dict(self.items), set(self.shadowed)
        for name, item, *_ in (entry for entry in added.values() if entry.item.id):
            if (rival := names.get(item.id, name)) != name:
                shadowed.add((max(name, rival), item.id))
            if name <= rival:
                names[item.id], found[item.id] = name, item
        return _Files(names, found, frozenset(shadowed))


def newest_first(notes: Iterable[Note]) -> list[Note]:
    return sorted(notes, key=lambda note: (note.created_at, note.id), reverse=True)


def _newest_by_key(items: Mapping[str, Item]) -> dict[str, list[str]]:
    ids = defaultdict(list)
    linked = (item for item in items.values() if len(item.keys) > 1)
    for item in sorted(linked, key=lambda item: -(item.time or 0)):
        for key in item.keys[1:]:
            ids[key].append(item.id)
    return {key: own[:MOST_COMPARED] for key, own in ids.items()}


def _problems(snapshot: Snapshot) -> tuple[Finding, ...]:
    faulty = snapshot.subset(Finding, lambda item: not item.id)
    return tuple(map(files.fault_of, faulty.items.values()))
