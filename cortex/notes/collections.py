"""`Workspace.memory` and `Workspace.knowledge`: each is some of the kinds of note in a project."""

import builtins
import os
from collections.abc import Mapping, Sequence
from datetime import date
from pathlib import Path
from textwrap import shorten
from typing import Any, ClassVar, Unpack

from cortex.context.context import Context
from cortex.context.projects import projects_to_read
from cortex.limits import IMPORT
from cortex.memory.freshness import NOTES_A_FILE
from cortex.memory.note import Kind, Tier, field_choice, notes_folder
from cortex.memory.salience import Gap
from cortex.memory.selection import KNOWLEDGE_KINDS, MEMORY_KINDS, Filters, selection
from cortex.memory.views import FileNote, NoteHit, NoteView, Reached, Results
from cortex.notes import exchange, recall, writes
from cortex.notes.linked import StaleNote, about_files, stale_notes
from cortex.notes.neighbours import with_conflicts
from cortex.notes.recall import Reflection, Sweep, reflect, sweep
from cortex.notes.store import NoteStore
from cortex.notes.writes import Recorded, Stored
from cortex.problems import Refusal, Unreadable, refusal_for

_TITLE_LENGTH = 80


class Collection:
    _kinds: ClassVar[frozenset[Kind]]
    _limit: ClassVar[int]

    def __init__(self, context: Context) -> None:
        self._context = context

    def search(
        self,
        query: str,
        limit: int | None = None,
        *,
        associations: bool = True,
        project: str | None = None,
        **filters: Unpack[Filters],
    ) -> Results[NoteHit]:
        """The best matches, each with its direct associations: 10 of memory, or 5 of knowledge."""
        store, most = NoteStore(self._context, project), self._limit if limit is None else limit
        return recall.search(store, query, selection(self._kinds, filters), most, associations)

    def list(
        self,
        *,
        limit: int | None = None,
        offset: int = 0,
        project: str | None = None,
        **filters: Unpack[Filters],
    ) -> Results[NoteView]:
        """Newest first."""
        wanted = selection(self._kinds, filters)
        return recall.listing(NoteStore(self._context, project), wanted, limit, offset)


class Memory(Collection):
    """A project's notes. `project` is implied when there is only one."""

    _kinds = MEMORY_KINDS
    _limit = 10

    def store(
        self,
        content: str,
        *,
        kind: str | None = None,
        title: str | None = None,
        tier: str | None = None,
        agent_id: str | None = None,
        session_id: str | None = None,
        branch: str | None = None,
        tags: Sequence[str] = (),
        files: Sequence[str] = (),
        metadata: Mapping[str, Any] | None = None,
        fields: Mapping[str, Any] | None = None,
        supersedes: str | None = None,
        project: str | None = None,
        dry_run: bool = False,
    ) -> Stored:
        """Store a note of any kind. `fields` are that kind's own, or any others."""
        kind = kind and field_choice("kind", kind)
        named = {"kind": kind, "title": title, "agentId": agent_id, "sessionId": session_id}
        named |= {"branch": branch, "tier": tier}
        given = {**named, "tags": tags, "files": files, "metadata": metadata}
        draft = {key: value for key, value in given.items() if value}
        draft |= {**(fields or {}), "content": content}
        return writes.store(self._context, project, draft, dry_run, supersedes)

    def show(self, id: str, *, project: str | None = None) -> NoteView:
        store = NoteStore(self._context, project)
        return with_conflicts(store, store.views([store.get(id)]))[0]

    def about(
        self, *paths: str | Path, limit: int = NOTES_A_FILE, project: str | None = None
    ) -> dict[str, builtins.list[FileNote]]:
        """For each path, the notes on it or on a folder above: risks first, then the nearest."""
        recall.at_least_one("limit", limit)
        return about_files(NoteStore(self._context, project), paths, limit)

    def stale(self, *, project: str | None = None) -> builtins.list[StaleNote]:
        """The notes whose files have changed or gone, in one project or in all."""
        named = projects_to_read(self._context, project)
        noted = (each for each in named if (self._context.root / notes_folder(each)).is_dir())
        return [note for each in noted for note in stale_notes(NoteStore(self._context, each))]

    def confirm(
        self,
        id: str,
        *,
        files: Sequence[str] = (),
        project: str | None = None,
        dry_run: bool = False,
    ) -> Recorded:
        """Say that a note holds for its files as they are now. `files` replace its own."""
        return writes.confirm(self._context, project, id, files, dry_run)

    def retire(
        self,
        id: str,
        *,
        reason: str | None = None,
        project: str | None = None,
        dry_run: bool = False,
    ) -> Recorded:
        """End a note's validity now, which takes it out of file notes, briefs and preflights."""
        return writes.deprecate(self._context, project, id, None, None, reason, dry_run)

    def delete(self, id: str, *, project: str | None = None, dry_run: bool = False) -> Recorded:
        """Remove a note's file. If it was committed, it stays in git history."""
        return writes.delete(self._context, project, id, dry_run)

    def claim(self, id: str, *, project: str | None = None, dry_run: bool = False) -> Recorded:
        """Say that a note matters, which raises its salience and slows its decay."""
        return writes.claim(self._context, project, id, dry_run)

    def associate(
        self,
        a: str,
        b: str,
        type: str = "THEMATIC",
        strength: float = 0.5,
        *,
        project: str | None = None,
        dry_run: bool = False,
    ) -> Recorded:
        """Link two notes, both ways. Doing it again sets the strength, and 0 undoes it."""
        return writes.associate(self._context, project, (a, b), type, strength, dry_run)

    def reclassify(
        self, id: str, tier: str, reason: str, *, project: str | None = None, dry_run: bool = False
    ) -> Recorded:
        """Move a note to another tier. ARCHIVE leaves it out of searches."""
        return writes.reclassify(self._context, project, id, tier, reason, dry_run)

    def walk(
        self, *ids: str, depth: int = 3, limit: int = 20, project: str | None = None
    ) -> Results[Reached]:
        """The notes that associations lead to from these, archived ones too, strongest first."""
        return recall.walk(NoteStore(self._context, project), ids, depth, limit)

    def reflect(
        self, scope: str = "all", *, days: float = 7, limit: int = 10, project: str | None = None
    ) -> Reflection:
        """Stale, recent, weakly linked and near-duplicate notes. It changes nothing."""
        return reflect(NoteStore(self._context, project), scope, days, limit)

    def sweep(self, *, project: str | None = None, dry_run: bool = False) -> Sweep:
        """Promote and demote by salience, in this clone's view alone."""
        return sweep(NoteStore(self._context, project), dry_run)

    def thresholds(self, *, project: str | None = None) -> dict[Tier, Gap]:
        return NoteStore(self._context, project).thresholds()

    def export(self, *, project: str | None = None) -> builtins.list[dict[str, Any]]:
        """Every note of every kind, with its events: the lines that `import_notes` takes."""
        return exchange.export(NoteStore(self._context, project))

    def import_notes(
        self,
        source: str | os.PathLike[str] | bytes,
        *,
        project: str | None = None,
        dry_run: bool = False,
    ) -> exchange.Imported:
        """Store every note of a JSON Lines file, or of its bytes; or, if any is refused, none."""
        if isinstance(source, bytes):
            return exchange.import_notes(self._context, project, source, "input", dry_run)
        try:
            data = IMPORT.read_file(source)
        except Unreadable as fault:
            raise fault.refusal(str(source)) from None
        except OSError as fault:
            message = f"cannot read {source}: {fault.strerror}"
            raise Refusal("unknown-path", 404, message, "Check the path.") from None
        return exchange.import_notes(self._context, project, data, Path(source).name, dry_run)


class Knowledge(Collection):
    """What a project's whole team knows: knowledge notes, and the project-level memories."""

    _kinds = KNOWLEDGE_KINDS
    _limit = 5

    def store(
        self,
        content: str,
        *,
        title: str | None = None,
        category: str | None = None,
        hall_type: str | None = None,
        tags: Sequence[str] = (),
        files: Sequence[str] = (),
        valid_from: str | date | None = None,
        agent_id: str | None = None,
        supersedes: str | None = None,
        project: str | None = None,
        dry_run: bool = False,
    ) -> Stored:
        """The title defaults to the first line. `supersedes` ends an older note's validity."""
        given = {
            "kind": Kind.KNOWLEDGE,
            "title": title or _first_line(content),
            "category": category,
            "hallType": hall_type,
            "tags": tags,
            "files": files,
            "validFrom": valid_from,
            "agentId": agent_id,
        }
        draft = {"content": content} | {key: value for key, value in given.items() if value}
        return writes.store(self._context, project, draft, dry_run, supersedes)

    def deprecate(
        self,
        id: str,
        *,
        superseded_by: str | None = None,
        valid_until: str | date | None = None,
        reason: str | None = None,
        project: str | None = None,
        dry_run: bool = False,
    ) -> Recorded:
        """End a note's validity: on that date, where its successor's begins, or now."""
        return writes.deprecate(
            self._context, project, id, superseded_by, valid_until, reason, dry_run
        )

    def export(self, *, project: str | None = None) -> builtins.list[dict[str, Any]]:
        """Each note's fields as they now stand, oldest first. `memory.import_notes` takes them."""
        store = NoteStore(self._context, project)
        for finding in store.problems:
            raise refusal_for(finding)
        notes = store.select(selection(KNOWLEDGE_KINDS, {"include_archived": True}))
        return [dict(note.fields) for note in reversed(notes)]


def _first_line(content: str) -> str:
    line = content.strip().partition("\n")[0].lstrip("# ")
    short = shorten(line[: 2 * _TITLE_LENGTH], _TITLE_LENGTH, placeholder="…")
    return line[:_TITLE_LENGTH] if short == "…" else short
