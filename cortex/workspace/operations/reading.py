"""Looking at the catalogue."""

import builtins
from collections.abc import Sequence
from datetime import date
from typing import TYPE_CHECKING

from cortex.catalogue.graph import Graph, build_graph
from cortex.versions.redaction import undisclosed
from cortex.workspace import changelog, explanations, views
from cortex.workspace.operations.base import Operations

if TYPE_CHECKING:
    from cortex.workspace.attention import Attention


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
    ) -> builtins.list[views.AtomSummary]:
        """The atoms that pass every filter, by id. `profile` keeps those that it uses."""
        state = self._context.state()
        tags = [tag] if isinstance(tag, str) else tag
        atoms = views.select(state, type, famille, tags, status, profile)
        return undisclosed([views.summarise(state, atom) for atom in atoms], state.catalogue)

    def show(self, reference: str) -> views.AtomView:
        """An atom as it is now (`ID`), or as it was released (`ID@VERSION`)."""
        state = self._context.state()
        atom, release = views.resolve(state, reference)
        return undisclosed(views.view(state, atom, self._context.clock(), release), state.catalogue)

    def hash(self, *references: str) -> dict[str, str]:
        """The content hash of each of these atoms, or of all."""
        state = self._context.state()
        wanted = references or sorted(state.catalogue.atoms)
        return {reference: views.resolve(state, reference)[0].hash for reference in wanted}

    def graph(self, id: str | None = None) -> Graph:
        """The whole graph, or one atom with all that it uses and all that uses it."""
        return build_graph(self._context.state().catalogue, id)

    def log(
        self,
        id: str | None = None,
        *,
        since: str | date | None = None,
        all: bool = False,
        scope: str | None = None,
        project: str | None = None,
    ) -> builtins.list[changelog.LogEntry]:
        """The changelog, newest first.

        Unless `since` or `all` is given, it goes back 365 days in the scopes `catalogue` and
        `memory`, and 90 in `workspace`, which has installs and missions.
        """
        return changelog.changelog(self._context, id, since, all, scope, project)

    @staticmethod
    def explain(code: str) -> explanations.Explanation:
        """What a finding's code, a refusal's code or a change rule means."""
        return explanations.explain(code)
