"""Whose pins an operation is about: a project's, or the person's."""

import contextlib
import os
import posixpath
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

from cortex.catalogue.projects import DEFAULT_PROJECT, PROJECTS
from cortex.context.context import Context
from cortex.context.projects import project_to_write, projects_to_read, projects_to_write
from cortex.layout import SETTINGS_PATH, STATE_FOLDER
from cortex.pins.instance import Instance, read_instances
from cortex.problems import Refusal
from cortex.storage import journal
from cortex.storage.plan import Plan, Write
from cortex.storage.tree import PartialTree, Tree


@dataclass(frozen=True)
class Scope:
    context: Context
    start: Path
    """The workspace that the command was run in, from which relative paths start."""
    is_users: bool = False

    @classmethod
    def of(cls, context: Context, is_users: bool = False, project: str | None = None) -> "Scope":
        """With no workspace yet, a project's is the top of its checkout."""
        root = start = context.root
        if is_users and project is not None:
            message = "what is installed for a person belongs to no project"
            raise Refusal("invalid-value", 422, message, "Leave out --user or --project.")
        if is_users:
            journal.recover(root := Path.home().resolve())
        elif not (start / SETTINGS_PATH).exists():
            root = next((f for f in (start, *start.parents) if (f / ".git").exists()), start)
        return cls(context if root == start else replace(context, root=root), start, is_users)

    @property
    def root(self) -> Path:
        return self.context.root

    @property
    def records(self) -> str:
        """What goes before the path of a pin's record."""
        return f"{STATE_FOLDER}/" if self.is_users else ""

    def tree(self) -> Tree:
        if self.is_users:
            return PartialTree(self.root / STATE_FOLDER, [PROJECTS])
        return self.context.working_tree(PROJECTS)

    def instances(self) -> list[Instance]:
        return read_instances(self.tree())

    def project(self, named: str | None) -> tuple[str, Plan]:
        """With the steps that make it, and the workspace too, if this is the first write."""
        if self.is_users:
            return DEFAULT_PROJECT, ()
        name, creation = project_to_write(self.context, named)
        is_new = not (self.root / SETTINGS_PATH).exists()
        return name, (*([Write(SETTINGS_PATH, b"format: 1\n")] if is_new else ()), *creation)

    def projects(self, named: str | None, to_write: bool = False) -> list[str]:
        find = projects_to_write if to_write else projects_to_read
        return [DEFAULT_PROJECT] if self.is_users else find(self.context, named)

    @contextlib.contextmanager
    def transaction(self, dry_run: bool) -> Iterator[Callable[[Plan], None]]:
        if not self.is_users:
            with self.context.transaction(dry_run, needs_settings=False) as apply:
                yield apply
        elif dry_run:
            yield lambda _: None
        else:
            with journal.locked(self.root):
                yield lambda plan: journal.apply(self.root, plan)

    def git_says_no(self, setting: str) -> bool:
        git = self.context.repository
        return not self.is_users and git.exists and git.ask("config", "--bool", setting) == "false"

    @cached_property
    def real(self) -> Callable[[str], str]:
        """Where a file is, once the links among the folders above it are followed."""
        top = os.path.realpath(self.root)
        # Such a checkout has a plain file in place of each link, and only git knows better.
        tree = self.context.working_tree() if self.git_says_no("core.symlinks") else None

        @cache
        def folder(path: str) -> str:
            if tree is not None:
                return tree.follow(path) or path
            place = Path(os.path.realpath(self.root / path))
            return place.relative_to(top).as_posix() if place.is_relative_to(top) else path

        def real(path: str) -> str:
            above, name = posixpath.split(path)
            return posixpath.normpath(posixpath.join(folder(above), name)) if above else path

        return real

    @cached_property
    def ignores_case(self) -> bool:
        names = (name for name in os.listdir(self.root) if name != name.swapcase())
        name = next(names, None)
        return name is not None and (self.root / name.swapcase()).exists()
