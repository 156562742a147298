"""One project's notes and events as they are now, read through the indexes that follow them."""

import contextlib
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple

from cortex.context.context import Context
from cortex.context.projects import project_to_read
from cortex.context.search import folder_index
from cortex.documents.records import canonical_json, digest
from cortex.documents.spelling import did_you_mean
from cortex.memory import files
from cortex.memory.events import Event, Story, replay
from cortex.memory.files import FAULT_KEY, duplicate_id
from cortex.memory.note import UNDATED, Note, Tier, events_folder, note_path, notes_folder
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
from cortex.search.index import FolderIndex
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

    def with_keys(self, keys: Iterable[str]) -> list[Note]:
        """Without loading any other note, which suits a process that asks one thing and ends."""
        return [self.note(*each) for each in self._index.with_keys(keys).items()]

    def unreadable(self) -> list[Finding]:
        """The note files that are left out of every answer. It loads no note either."""
        return list(map(files.fault_of, self._index.with_keys([FAULT_KEY]).values()))

    def views(self, notes: Sequence[Note], associations: bool = True) -> list[NoteView]:
        counted = self.counters.of(note.path for note in notes)
        return [self._view(note, counted.get(note.path, Recalls()), associations) for note in notes]

    def search_method(self) -> "SearchMethod":
        from cortex.context.search import search_method

        return search_method(self.context)

    def thresholds(self) -> dict[Tier, Gap]:
        """The defaults, then the settings, then what IDENTITY_CORE notes say, oldest first."""
        settings = settings_of(self.context.settings().section("memory").get("thresholds", {}))
        for note in reversed(self.select(Selection(tiers=frozenset({Tier.IDENTITY_CORE})))):
            settings += [] if note.has_ended(self.now) else settings_in(note)
        return thresholds_after(settings)

    def _view(self, note: Note, recalls: Recalls, associations: bool) -> NoteView:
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
        )

    def _associations(self, story: Story) -> tuple[Association, ...]:
        found = []
        for (other, kind), strength in story.links.items():
            if strength and other in self.names:
                end = self.get(other)
                about = end.title, end.content, end.tier, end.warning(self.now)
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
        folder, read = events_folder(self.project), partial(files.event_item, self.project)
        if not disk.inside(self.context.root, folder).is_dir():
            return None
        return folder_index(self.context, folder, read, ".json").current()

    @property
    def _revision(self) -> str:
        """Differs when events change a field. A claim does not, so it costs a search nothing."""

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


def _problems(snapshot: Snapshot) -> tuple[Finding, ...]:
    faulty = snapshot.subset(Finding, lambda item: not item.id)
    return tuple(map(files.fault_of, faulty.items.values()))
