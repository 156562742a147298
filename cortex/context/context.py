"""What every operation works with: the folder, git, the clock, the lock and the request.

A door sets the request once round a call, and every event written during that call carries it.
"""

import contextlib
import os
import posixpath
import sys
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from cortex.layout import SETTINGS_PATH, portable
from cortex.limits import DOCUMENT
from cortex.problems import Refusal, Unreadable
from cortex.releases.ledger import RECORD_FOLDERS, record_files
from cortex.secrets import find_secrets
from cortex.storage import disk, journal
from cortex.storage.cache_file import read_ahead
from cortex.storage.git_trees import CommitTree, IndexTree
from cortex.storage.parallel import in_background
from cortex.storage.plan import Plan, Write
from cortex.storage.repository import Branches, Repository
from cortex.storage.tree import Tree, cannot_read
from cortex.storage.working_tree import WorkingTree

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
            return read_settings(DOCUMENT.read_file(disk.inside(self.root, SETTINGS_PATH)))
        except FileNotFoundError:
            return Settings()
        except Unreadable as fault:
            raise fault.refusal(SETTINGS_PATH) from None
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
                read_ahead(self.root, "history.*.disk", "catalogue.*.disk")
        return self._state(tree)

    def index(self, meanwhile: str) -> IndexTree:
        """What the next commit would hold. `meanwhile` is as for `state`."""
        tree = IndexTree(self.repository)
        if meanwhile not in sys.modules:
            with tree.listed_meanwhile():
                import_module(meanwhile)
                read_ahead(self.root, "history.*", "catalogue.*")
        return tree

    def list_head(self, meanwhile: str) -> None:
        """List HEAD for whatever compares it next. `meanwhile` is as for `state`."""
        git = self.repository
        if meanwhile not in sys.modules and git.exists and (head := git.find_commit("HEAD")):
            with in_background(lambda: CommitTree(git, head).listing) as wait:
                import_module(meanwhile)
                git.last_listed = head, wait()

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

    def base_records(self, state: "State", ref: str | None = None) -> frozenset[str] | None:
        """The paths of the records that are final. None without a repository, where all are."""
        git = self.repository

        def records_in(*commits: str) -> frozenset[str]:
            listed, _ = git.last_listed
            trees = (CommitTree(git, c, () if c == listed else RECORD_FOLDERS) for c in commits)
            return frozenset(path for tree in trees for path in record_files(tree))

        if ref is not None:
            return records_in(git.merge_base(ref, "HEAD") if git.find_commit("HEAD") else ref)
        if not git.exists:
            return None
        branches = Branches(git)
        final = records_in(*branches.bases())
        if branches.default is None and (others := record_files(state.tree).keys() - final):
            # A record can reach a remote branch by a squash, with none of this branch's commits.
            final |= others & records_in(*branches.published)
        return final

    @contextlib.contextmanager
    def transaction(
        self, dry_run: bool = False, needs_settings: bool = True
    ) -> Iterator[Callable[[Plan], None]]:
        """Holds the lock round a check and its write. Gives the function that applies a plan."""
        if dry_run:
            yield self.check
            return
        if needs_settings and not (self.root / SETTINGS_PATH).exists():
            message = f"there is no {SETTINGS_PATH} in {self.root}"
            raise Refusal("not-initialised", 409, message, 'Run "cortex init" first.')
        self.settings()
        with journal.locked(self.root):
            yield self.apply

    def apply(self, plan: Plan) -> None:
        """The caller holds the lock."""
        self.check(plan)
        journal.apply(self.root, plan)

    def check(self, plan: Plan) -> None:
        """Refuses a plan with a file that git would ignore, since no other clone would get it."""
        for path in (step.path for step in plan if isinstance(step, Write)):
            self._check_portable(path)
        paths = (s.path for s in plan if isinstance(s, Write) and not s.may_be_ignored)
        for path, place in self.repository.ignored(paths).items():
            top = path.partition("/")[0]
            lines = f'"!{top}"' if top == path else f'"!/{top}/" and "!/{top}/**"'
            message = f"git ignores {path} ({place}), so it would never be committed"
            hint = f"Add {lines} to the end of the .gitignore beside {SETTINGS_PATH}."
            raise Refusal("ignored-record", 409, message, hint)

    def _check_portable(self, path: str) -> None:
        """A project, a mission and a task each name a file or a folder."""
        parts = path.split("/")
        for depth, name in enumerate(parts if parts[0] == "projects" else (), 1):
            if portable(name) != name and not self.root.joinpath(*parts[:depth]).exists():
                message = f'Windows keeps "{name}" for a device, so it could not check out {path}'
                raise Refusal("invalid-value", 422, message, "Choose another id.")

    def check_new_files(self, plan: Plan) -> None:
        """For records of what someone typed: none may have a credential, or replace a file."""
        for write in (step for step in plan if isinstance(step, Write)):
            # In a record a line end is written as \n, which would join it to the next word.
            for secret in find_secrets(write.data.decode().replace("\\n", "\n")):
                message = f"what you gave holds a credential ({secret.kind})"
                hint = "Take it out, and say where it is kept. These files stay in git history."
                raise Refusal("secret", 422, message, hint)
            if os.path.lexists(self.root / write.path):
                hint = 'Run "cortex validate": it may be a damaged record, or a leftover.'
                raise Refusal("path-taken", 409, f"{write.path} is in the way", hint)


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


@dataclass(frozen=True, slots=True)
class RequestContext:
    request: str | None = None
    session: str | None = None
    actor: str | None = None

    def to_json(self) -> dict[str, str]:
        """The parts that are known, as an event record stores them under `context`."""
        parts = {"request": self.request, "session": self.session, "actor": self.actor}
        return {name: value for name, value in parts.items() if value}


_NO_REQUEST = RequestContext()
_CURRENT: ContextVar[RequestContext] = ContextVar("cortex.request", default=_NO_REQUEST)


def current_request() -> RequestContext:
    """The context of the running call. Outside a request, every part is None."""
    return _CURRENT.get()


@contextlib.contextmanager
def in_request(request: RequestContext) -> Iterator[RequestContext]:
    """Set the context for this thread or task, until the block ends."""
    token = _CURRENT.set(request)
    try:
        yield request
    finally:
        _CURRENT.reset(token)


def workspace_path(context: Context, path: str | Path) -> str:
    """A path, absolute or relative to the workspace, as Cortex writes it."""
    full = Path(posixpath.normpath((context.root / path).as_posix()))
    if not full.is_relative_to(context.root):
        full = full.parent.resolve() / full.name
    if not full.is_relative_to(context.root):
        message = f"{path} is outside the workspace"
        raise Refusal("unsafe-path", 403, message, f"Name a path in {context.root}.")
    return full.relative_to(context.root).as_posix()
