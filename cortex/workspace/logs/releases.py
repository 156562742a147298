"""The catalogue's releases."""

from collections.abc import Iterator

from cortex.versions.state import State
from cortex.workspace.changelog import LogEntry, Scope, release_entry
from cortex.workspace.context import Context

SCOPE = Scope.CATALOGUE


def entries(context: Context, state: State) -> Iterator[LogEntry]:
    for _, releases in sorted(state.history.releases.items()):
        yield from map(release_entry, reversed(releases))
