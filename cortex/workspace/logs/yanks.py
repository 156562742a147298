"""The withdrawals of releases."""

from collections.abc import Iterator

from cortex.versions.release import Action, Yank
from cortex.versions.state import State
from cortex.workspace.changelog import LogEntry, Scope
from cortex.workspace.context import Context

SCOPE = Scope.CATALOGUE


def entries(context: Context, state: State) -> Iterator[LogEntry]:
    for yank in state.history.records.values():
        if isinstance(yank, Yank):
            summary = "yanked" + (yank.reason and f": {yank.reason}")
            yield LogEntry(yank.time, yank.id, Action.UPDATE, yank.version, summary=summary)
