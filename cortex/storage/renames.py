"""Where git has seen files and folders go, in HEAD's history and in the index.

The hook asks before a tool call, so git is started only when HEAD or the index has changed.
"""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from cortex.problems import Refusal
from cortex.storage.cache_file import CacheFile
from cortex.storage.head import head_mark
from cortex.storage.stamps import file_mark

if TYPE_CHECKING:
    from cortex.storage.repository import Repository

Renames = dict[str, str]

_MOST_COMMITS = 2_000
_OPTIONS = ("-r", "-z", "--relative", "--name-status", "--diff-filter=DR")


def renames(root: Path) -> Renames:
    """The next name of each path that was renamed. It is empty without git."""
    if (head := head_mark(root)) is None:
        return {}
    cache, mark = CacheFile(root, "renames"), [*head, file_mark(Path(head[0], "index"))]
    kept_for, commit, committed, staged = cache.load() or (None, None, {}, {})
    if kept_for != mark:
        from cortex.storage.repository import Repository

        try:
            commit, committed, staged = _read(Repository(root), commit, committed)
        except Refusal:
            return {}
        cache.save((mark, commit, committed, staged))
    return {**committed, **staged}


def _read(
    git: "Repository", last: str | None, known: Renames
) -> tuple[str | None, Renames, Renames]:
    """`known` are those up to the commit `last`."""
    if (head := git.find_commit("HEAD")) is None:
        return None, {}, {}
    if head != last:
        goes_on = last is not None and git.ask("merge-base", last, head) == last
        span = f"{last}..{head}" if goes_on else head
        commits = git.run("rev-list", "--topo-order", "--reverse", f"-{_MOST_COMMITS}", span, "--")
        changes = _changes(git, "diff-tree", "--stdin", "--no-commit-id", stdin=commits)
        known = _added(known if goes_on else {}, changes)
    return head, known, _added({}, _changes(git, "diff-index", "--cached", head))


def _changes(git: "Repository", command: str, *arguments: str, stdin: bytes = b"") -> bytes:
    # To compare contents, a partial clone would fetch them one commit at a time.
    is_partial = git.ask("config", "--get-regexp", r"\.promisor$|^extensions\.partialclone$")
    return git.run(command, "-M100%" if is_partial else "-M", *_OPTIONS, *arguments, stdin=stdin)


def _added(known: Renames, changes: bytes) -> Renames:
    words = iter(os.fsdecode(changes).split("\0")[:-1])
    for status in words:
        old = next(words)
        if status == "D":
            known.pop(old, None)
            continue
        known[old] = new = next(words)
        # A folder has moved if a file has left it under the same name.
        while old.rpartition("/")[2] == new.rpartition("/")[2] and "/" in old and "/" in new:
            old, new = old.rpartition("/")[0], new.rpartition("/")[0]
            known[old] = new
    return known
