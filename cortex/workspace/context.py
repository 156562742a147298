"""What every operation works with: the folder, git, the clock and the lock."""

import contextlib
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from cortex.layout import SETTINGS_PATH
from cortex.problems import Refusal
from cortex.storage import disk, journal
from cortex.storage.cache import read_ahead
from cortex.storage.git_trees import CommitTree
from cortex.storage.plan import Plan
from cortex.storage.repository import Repository
from cortex.storage.tree import Tree, cannot_read
from cortex.storage.working_tree import WorkingTree
from cortex.versions.places import record_paths

if TYPE_CHECKING:
    from cortex.documents.settings import Settings
    from cortex.versions.state import State

Clock = Callable[[], datetime]


def system_clock() -> datetime:
    return datetime.now(UTC)


@dataclass(frozen=True)
class Context:
    root: Path
    clock: Clock = system_clock
    notify: Callable[[str], None] = lambda _: None
    """Takes what a person should hear beside a result."""

    @cached_property
    def repository(self) -> Repository:
        return Repository(self.root, is_own=True)

    def settings(self) -> "Settings":
        """The settings on disk, read without listing the tree."""
        from cortex.documents.settings import Settings, read_settings

        try:
            return read_settings(disk.inside(self.root, SETTINGS_PATH).read_bytes())
        except FileNotFoundError:
            return Settings()
        except OSError as fault:
            raise cannot_read(fault.strerror or "").refusal(SETTINGS_PATH) from None

    def working_tree(self, top: str = "") -> WorkingTree:
        journal.recover(self.root)
        return WorkingTree(self.repository, top)

    def state(self, meanwhile: str = "") -> "State":
        """The working tree as it is now, so edits always show.

        `meanwhile` is a module that takes long to import, to be imported as the files are listed.
        """
        tree = self.working_tree()
        if meanwhile and meanwhile not in sys.modules:
            with tree.listed_meanwhile():
                import_module(meanwhile)
                read_ahead(self.root, "history.*.disk", "catalogue.*.disk", "commit")
        return self._state(tree)

    def listed_state(self) -> "State":
        """For a result that stands for every atom, and so must not leave one out in silence."""
        from cortex.documents.spelling import listed

        state = self.state()
        if unread := sorted(set(state.catalogue.unread.values())):
            self.notify(f'Left out, for errors that "cortex validate" shows: {listed(unread, 3)}')
        return state

    def state_at(self, ref: str) -> "State":
        return self._state(CommitTree(self.repository, ref))

    def _state(self, tree: Tree) -> "State":
        from cortex.versions.state import State

        return State(tree, self.repository)

    def base_records(self, ref: str | None = None) -> frozenset[str] | None:
        """The paths of the records that are final. None without a repository, where all are."""
        if ref is None and not self.repository.exists:
            return None
        commit = ref or self.repository.default_base()
        if commit is None:
            return frozenset()
        if ref is not None and self.repository.find_commit("HEAD"):
            commit = self.repository.merge_base(ref, "HEAD")
        return frozenset(record_paths(CommitTree(self.repository, commit)))

    @contextlib.contextmanager
    def transaction(
        self, dry_run: bool = False, needs_settings: bool = True
    ) -> Iterator[Callable[[Plan], None]]:
        """Holds the lock round a check and its write. Gives the function that applies a plan."""
        if dry_run:
            yield lambda plan: None
            return
        if needs_settings and not (self.root / SETTINGS_PATH).exists():
            message = f"there is no {SETTINGS_PATH} in {self.root}"
            raise Refusal("not-initialised", 409, message, 'Run "cortex init" first.')
        self.settings()
        with journal.locked(self.root):
            yield lambda plan: journal.apply(self.root, plan)


def find_root(start: Path) -> Path:
    """The nearest folder with a `cortex.yml`, within the checkout. Without one, `start` itself."""
    if not start.is_dir():
        raise Refusal("unknown-path", 404, f"{start} is not a folder", "Check the path.")
    for folder in (start, *start.parents):
        if (folder / SETTINGS_PATH).is_file():
            return folder
        if (folder / ".git").exists():
            break
    return start
