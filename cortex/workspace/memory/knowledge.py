"""`Workspace.knowledge`."""

import builtins
from collections.abc import Sequence
from datetime import date
from textwrap import shorten
from typing import Any

from cortex.memory.kinds import Kind
from cortex.memory.selection import KNOWLEDGE_KINDS, selection
from cortex.problems import refusal_for
from cortex.workspace.memory import changes
from cortex.workspace.memory.collection import Collection
from cortex.workspace.memory.shelf import Shelf

_TITLE_LENGTH = 80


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
    ) -> changes.Stored:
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
        return changes.store(self._context, project, draft, dry_run, supersedes)

    def deprecate(
        self,
        id: str,
        *,
        superseded_by: str | None = None,
        valid_until: str | date | None = None,
        reason: str | None = None,
        project: str | None = None,
        dry_run: bool = False,
    ) -> changes.Recorded:
        """End a note's validity: on that date, where its successor's begins, or now."""
        return changes.deprecate(
            self._context, project, id, superseded_by, valid_until, reason, dry_run
        )

    def export(self, *, project: str | None = None) -> builtins.list[dict[str, Any]]:
        """Each note's fields as they now stand, oldest first. `memory.import_notes` takes them."""
        shelf = Shelf(self._context, project)
        for finding in shelf.problems:
            raise refusal_for(finding)
        notes = shelf.select(selection(KNOWLEDGE_KINDS, {"include_archived": True}))
        return [dict(note.fields) for note in reversed(notes)]


def _first_line(content: str) -> str:
    line = content.strip().partition("\n")[0].lstrip("# ")
    short = shorten(line[: 2 * _TITLE_LENGTH], _TITLE_LENGTH, placeholder="…")
    return line[:_TITLE_LENGTH] if short == "…" else short
