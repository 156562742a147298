"""The withdrawals of releases."""

from collections.abc import Iterator

from cortex.versions.places import YANKS, record_owner
from cortex.versions.release import Action, Yank
from cortex.versions.state import State
from cortex.workspace.changelog import LogEntry, Scope
from cortex.workspace.context import Context

SCOPE = Scope.CATALOGUE


def entries(context: Context, state: State, about: str | None) -> Iterator[LogEntry]:
    for path in state.history.records:
        is_wanted = path.startswith(YANKS) and about in (None, record_owner(path))
        if is_wanted and isinstance(yank := state.history.records[path], Yank):
            summary = "yanked" + (yank.reason and f": {yank.reason}")
            yield LogEntry(yank.time, yank.id, Action.UPDATE, yank.version, summary=summary)
