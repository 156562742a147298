"""Reviews what changed in the submodules whose commit moved."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from cortex.documents.settings import Settings
from cortex.hosts import NAMES
from cortex.hosts.files import is_in_host_folder
from cortex.review.powers import with_powers
from cortex.review.report import Report
from cortex.storage.changes import changed_paths
from cortex.storage.git_trees import CommitTree
from cortex.storage.repository import Repository
from cortex.storage.tree import MemoryTree, MountedTree, Tree
from cortex.versions.change import Diff, in_review_order
from cortex.versions.comparison import compare_states, paired_states

_OF_AGENTS = re.compile(f"(?i)skill|agent|plugin|hook|prompt|rules|{'|'.join(NAMES)}")
_GITLINK = "160000"


class _Moved(NamedTuple):
    path: str
    old: str | None
    new: str | None
    """A commit, or None where there is no submodule. All zeros stand for what is checked out."""


def _moved(repository: Repository, old: Tree, new: Tree) -> list[_Moved]:
    is_used = ".gitmodules" in old.entries or ".gitmodules" in new.entries
    if not (isinstance(old, CommitTree) and is_used):
        return []
    commits = [tree.commit for tree in (old, new) if isinstance(tree, CommitTree)]
    options = ("--raw", "-z", "--no-abbrev", "--no-renames", "--relative")
    output = repository.paths("diff", *options, "--ignore-submodules=dirty", *commits, "--")
    moved = []
    for about, path in zip(output[::2], output[1::2], strict=True):
        was, now, first, second, _ = about.lstrip(":").split()
        if _GITLINK in (was, now):
            moved.append(
                _Moved(
                    path, first if was == _GITLINK else None, second if now == _GITLINK else None
                )
            )
    return moved


def with_submodules(diff: Diff, repository: Repository, old: Tree, new: Tree) -> Diff:
    for inner in _reviews(repository, old, new):
        powers = diff.powers.joined(inner.powers)
        changes = (*diff.changes, *in_review_order(replace(c, to=None) for c in inner.changes))
        diff = replace(diff, changes=changes, files=diff.files + inner.files, powers=powers)
    return diff


def _reviews(repository: Repository, old: Tree, new: Tree) -> Iterator[Diff]:
    for each in _moved(repository, old, new):
        # In a git hook, the inherited variables would point at the outer repository.
        folder = repository.folder / each.path
        inner = Repository(folder, {"GIT_DIR": str(folder / ".git"), "GIT_WORK_TREE": str(folder)})
        trees = [_tree(inner, commit, each.path) for commit in (each.old, each.new)]
        if trees[0] is not None and trees[1] is not None:
            states = paired_states(trees[0], trees[1], None, Settings())
            yield with_powers(compare_states(*states), *states, changed_paths(trees[0], trees[1]))
        elif _may_be_loaded(each.path, new):
            diff, reason = Diff(()), "it is a submodule whose commit moved, and is not checked out"
            Report(diff.powers, each.path, None, each.path).unread(reason, str(each.new))
            yield diff


def _tree(repository: Repository, commit: str | None, folder: str) -> Tree | None:
    if commit is None:
        return MemoryTree({})
    ref = commit if commit.strip("0") else "HEAD"
    is_there = (repository.folder / ".git").exists() and repository.find_commit(ref)
    return MountedTree(CommitTree(repository, ref), folder) if is_there else None


def _may_be_loaded(path: str, tree: Tree) -> bool:
    """Most submodules are the application's libraries, and must not stop every update."""
    sections = (tree.get(".gitmodules") or b"").decode(errors="replace").split("[submodule")
    about = [s for s in sections if re.search(rf"(?m)path *= *{re.escape(path)}\s*$", s)]
    targets = (f"{tree.follow(link)}/" for link in tree.links)
    return (
        is_in_host_folder(f"{path}/")
        or any(map(_OF_AGENTS.search, (path, *about)))
        or any(target.startswith(f"{path}/") for target in targets)
    )
