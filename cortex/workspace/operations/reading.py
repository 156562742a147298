"""Looking at the catalogue."""

import builtins
from collections.abc import Sequence
from datetime import date
from typing import TYPE_CHECKING

from cortex.workspace.operations.base import Operations

if TYPE_CHECKING:
    from cortex.catalogue.graph import Graph
    from cortex.workspace.attention import Attention
    from cortex.workspace.changelog import LogEntry
    from cortex.workspace.explanations import Explanation
    from cortex.workspace.views import AtomSummary, AtomView


class ReadingOperations(Operations):
    def status(self, *, offline: bool = False) -> "Attention":
        """Problems, unreleased changes, drift, open work and recent failures."""
        from cortex.workspace.attention import attention

        return attention(self._context, offline)

    def list(
        self,
        *,
        type: str | None = None,
        famille: str | None = None,
        tag: str | Sequence[str] = (),
        status: str | None = None,
        profile: str | None = None,
    ) -> "builtins.list[AtomSummary]":
        """The atoms that pass every filter, by id. `profile` keeps those that it uses."""
        from cortex.workspace import views

        state = self._context.listed_state()
        tags = [tag] if isinstance(tag, str) else tag
        atoms = views.select(state, type, famille, tags, status, profile)
        return [views.summarise(state, atom) for atom in atoms]

    def show(self, reference: str) -> "AtomView":
        """An atom as it is now (`ID`), or as it was released (`ID@VERSION`)."""
        from cortex.workspace import views

        state = self._context.state()
        atom, release = views.resolve(state, reference)
        return views.view(state, atom, self._context.clock(), release)

    def hash(self, *references: str) -> dict[str, str]:
        """The content hash of each of these atoms, or of all."""
        from cortex.workspace import views

        state = self._context.state() if references else self._context.listed_state()
        wanted = references or sorted(state.catalogue.atoms)
        return {reference: views.resolve(state, reference)[0].hash for reference in wanted}

    def graph(self, id: str | None = None) -> "Graph":
        """The whole graph, or one atom with all that it uses and all that uses it."""
        from cortex.catalogue.graph import build_graph

        return build_graph(self._context.listed_state().catalogue, id)

    def log(
        self,
        id: str | None = None,
        *,
        since: str | date | None = None,
        all: bool = False,
        scope: str | None = None,
        project: str | None = None,
    ) -> "builtins.list[LogEntry]":
        """The changelog, newest first.

        Unless `since` or `all` is given, it goes back 365 days in the scopes `catalogue` and
        `memory`, and 90 in `workspace`, which has installs and missions.
        """
        from cortex.workspace import changelog

        return changelog.changelog(self._context, id, since, all, scope, project)

    @staticmethod
    def explain(code: str) -> "Explanation":
        """What a finding's code, a refusal's code or a change rule means."""
        from cortex.workspace import explanations

        return explanations.explain(code)
