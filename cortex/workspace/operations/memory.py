"""Memory, knowledge and search."""

from pathlib import Path
from typing import TYPE_CHECKING

from cortex.workspace.operations.base import Operations

if TYPE_CHECKING:
    import builtins

    from cortex.memory.views import NoteView
    from cortex.workspace.finding import AtomHit, SearchMethod
    from cortex.workspace.memory.knowledge import Knowledge
    from cortex.workspace.memory.memory import Memory
    from cortex.workspace.memory.sessions import Sessions


class MemoryOperations(Operations):
    @property
    def memory(self) -> "Memory":
        from cortex.workspace.memory.memory import Memory

        return Memory(self._context)

    @property
    def knowledge(self) -> "Knowledge":
        from cortex.workspace.memory.knowledge import Knowledge

        return Knowledge(self._context)

    @property
    def sessions(self) -> "Sessions":
        from cortex.workspace.memory.sessions import Sessions

        return Sessions(self._context)

    def file_notes(
        self, *paths: str | Path, project: str | None = None
    ) -> "dict[str, builtins.list[NoteView]]":
        """For each path, the newest three notes about it or about a folder above it."""
        from cortex.workspace.memory.recall import file_notes
        from cortex.workspace.memory.shelf import Shelf

        return file_notes(Shelf(self._context, project), paths)

    def search(self, query: str, limit: int = 5) -> "builtins.list[AtomHit]":
        """The atoms that best suit a description of a task."""
        from cortex.workspace.finding import search_atoms

        return search_atoms(self._context, query, limit)

    def search_method(self, *, wait: bool = True) -> "SearchMethod":
        """Whether searches have the model, which this loads; and if they do not, why.

        No search waits for the model's download. This does, unless `wait` is false.
        """
        from cortex.workspace.finding import search_method

        return search_method(self._context, wait=wait)
