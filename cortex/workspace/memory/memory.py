"""`Workspace.memory`."""

import builtins
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from cortex.limits import IMPORT
from cortex.memory.kinds import Tier
from cortex.memory.selection import MEMORY_KINDS
from cortex.memory.thresholds import Gap
from cortex.memory.views import NoteView, Reached, Results
from cortex.problems import Refusal, Unreadable
from cortex.workspace.memory import changes, exchange, recall, reflection
from cortex.workspace.memory.collection import Collection
from cortex.workspace.memory.shelf import Shelf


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
        project: str | None = None,
        dry_run: bool = False,
    ) -> changes.Stored:
        """Store a note of any kind. `fields` are that kind's own, or any others."""
        named = {"kind": kind, "title": title, "agentId": agent_id, "sessionId": session_id}
        named |= {"branch": branch, "tier": tier}
        given = {**named, "tags": tags, "files": files, "metadata": metadata}
        draft = {key: value for key, value in given.items() if value}
        draft |= {**(fields or {}), "content": content}
        return changes.store(self._context, project, draft, dry_run)

    def show(self, id: str, *, project: str | None = None) -> NoteView:
        shelf = Shelf(self._context, project)
        return shelf.views([shelf.get(id)])[0]

    def delete(
        self, id: str, *, project: str | None = None, dry_run: bool = False
    ) -> changes.Recorded:
        """Remove a note's file. If it was committed, it stays in git history."""
        return changes.delete(self._context, project, id, dry_run)

    def claim(
        self, id: str, *, project: str | None = None, dry_run: bool = False
    ) -> changes.Recorded:
        """Say that a note matters, which raises its salience and slows its decay."""
        return changes.claim(self._context, project, id, dry_run)

    def associate(
        self,
        a: str,
        b: str,
        type: str = "THEMATIC",
        strength: float = 0.5,
        *,
        project: str | None = None,
        dry_run: bool = False,
    ) -> changes.Recorded:
        """Link two notes, both ways. Doing it again sets the strength, and 0 undoes it."""
        return changes.associate(self._context, project, (a, b), type, strength, dry_run)

    def reclassify(
        self, id: str, tier: str, reason: str, *, project: str | None = None, dry_run: bool = False
    ) -> changes.Recorded:
        """Move a note to another tier. ARCHIVE leaves it out of searches."""
        return changes.reclassify(self._context, project, id, tier, reason, dry_run)

    def walk(
        self, *ids: str, depth: int = 3, limit: int = 20, project: str | None = None
    ) -> Results[Reached]:
        """The notes that associations lead to from these, archived ones too, strongest first."""
        return recall.walk(Shelf(self._context, project), ids, depth, limit)

    def reflect(
        self, scope: str = "all", *, days: float = 7, limit: int = 10, project: str | None = None
    ) -> reflection.Reflection:
        """Stale, recent, weakly linked and near-duplicate notes. It changes nothing."""
        return reflection.reflect(Shelf(self._context, project), scope, days, limit)

    def sweep(self, *, project: str | None = None, dry_run: bool = False) -> reflection.Sweep:
        """Promote and demote by salience, in this clone's view alone."""
        return reflection.sweep(Shelf(self._context, project), dry_run)

    def thresholds(self, *, project: str | None = None) -> dict[Tier, Gap]:
        return Shelf(self._context, project).thresholds()

    def export(self, *, project: str | None = None) -> builtins.list[dict[str, Any]]:
        """Every note of every kind, with its events: the lines that `import_notes` takes."""
        return exchange.export(Shelf(self._context, project))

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
