"""The catalogue's releases."""

from collections.abc import Iterator

from cortex.versions.state import State
from cortex.workspace.changelog import LogEntry, Scope, release_entry
from cortex.workspace.context import Context

SCOPE = Scope.CATALOGUE


def entries(context: Context, state: State, about: str | None) -> Iterator[LogEntry]:
    every = state.history.releases
    for _, releases in sorted(every.items()) if about is None else [(about, every.get(about, []))]:
        yield from (release_entry(r, state.history.reasons(r)) for r in reversed(releases))
