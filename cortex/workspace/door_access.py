"""What Cortex's own doors need beyond the public operations. None of it writes a file."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from cortex.problems import Finding
from cortex.workspace.workspace import Workspace

if TYPE_CHECKING:
    from cortex.divergence.open_sides import Pair
    from cortex.install.drift import InstanceDrift
    from cortex.storage.deepening import Base


class DoorAccess:
    def __init__(self, workspace: Workspace) -> None:
        self._context = workspace._context
        self.now = self._context.clock
        self.settings = self._context.settings
        self.state = self._context.state
        self.files = self._context.working_tree

    def with_notices(self, notify: Callable[[str], None]) -> Workspace:
        return Workspace(replace(self._context, notify=notify))

    @property
    def prefix(self) -> str:
        """The workspace's path from the top of the checkout."""
        return self._context.repository.prefix

    def fetch_base(self, base: "Base") -> str:
        from cortex.storage.deepening import fetch_base

        return fetch_base(self._context.repository, base)

    def holds(self, commit: str) -> bool:
        """Whether a commit is in HEAD's history."""
        return (
            self._context.repository.ask("merge-base", "--is-ancestor", commit, "HEAD") is not None
        )

    def find_commit(self, ref: str) -> str | None:
        return self._context.repository.find_commit(ref)

    def project_ids(self) -> list[str]:
        from cortex.context.projects import project_ids

        return project_ids(self._context)

    def offline_drift(self, project: str | None) -> "list[InstanceDrift]":
        from cortex.context.projects import projects_to_read
        from cortex.install.drift import offline_drift

        projects = projects_to_read(self._context, project)
        return [pin for pin in offline_drift(self.state()) if pin.project in projects]

    def note_problems(self, project: str | None) -> list[Finding]:
        from cortex.notes.store import NoteStore

        return NoteStore(self._context, project).unreadable()

    def learning_problems(self, project: str | None) -> list[Finding]:
        from cortex.missions.learning_loop import record_problems

        return record_problems(self._context, project)

    def one_download(self) -> AbstractContextManager[None]:
        from cortex.context.search import only_the_first_download

        return only_the_first_download(self._context)

    def open_pair(self, side: str | Path) -> "AbstractContextManager[Pair]":
        """A side and the working tree, with what they last had in common."""
        from cortex.divergence.open_sides import open_pair

        return open_pair(self._context, side, None)
