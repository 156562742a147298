"""What memory and knowledge share: each is some of a project's kinds of note."""

from typing import ClassVar, Unpack

from cortex.memory.kinds import Kind
from cortex.memory.selection import Filters, selection
from cortex.memory.views import NoteHit, NoteView, Results
from cortex.workspace.context import Context
from cortex.workspace.memory import recall
from cortex.workspace.memory.shelf import Shelf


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
        shelf, most = Shelf(self._context, project), self._limit if limit is None else limit
        return recall.search(shelf, query, selection(self._kinds, filters), most, associations)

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
        return recall.listing(Shelf(self._context, project), wanted, limit, offset)
