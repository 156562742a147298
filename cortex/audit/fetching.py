"""Gets at one commit of a repository, within a time limit, and with nobody to ask for a password.

A repository on this machine is read where it is. Of any other, the last commit is cloned with no
file in it, and then the files that hosts load are fetched. Nothing is checked out.
"""

import contextlib
import os
import re
import signal
import subprocess
import threading
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from cortex.audit.loaded import loaded_paths
from cortex.audit.targets import Target
from cortex.problems import Refusal
from cortex.sources.remotes import Address, check_address, foreign_environment, is_bare, scrubbed
from cortex.storage.git_trees import CommitTree
from cortex.storage.head import is_at
from cortex.storage.repository import Repository
from cortex.storage.tree import MemoryTree, Subtree, Tree
from cortex.storage.working_tree import WorkingTree

# A partial clone would fetch what it lacks, by whatever command its own settings name.
_IN_PLACE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}
_SETTINGS = ("-c", "core.fsmonitor=false", "-c", "maintenance.auto=false", "-c", "gc.auto=0")
_USUAL_BRANCHES = ("refs/heads/main", "refs/heads/master")


@dataclass
class Fetcher:
    """What the repositories of one audit share."""

    scratch: Path
    seconds: float
    """For all of git's work on one repository."""
    stopping: threading.Event = field(default_factory=threading.Event)
    environment: dict[str, str] = field(default_factory=foreign_environment)

    def fetch(self, number: int, target: Target, known: str | None) -> "Fetched":
        """Nothing is fetched of a repository that is still at the `known` commit."""
        check_address(target.address)
        if target.folder is not None:
            return self._in_place(target, target.folder, known)
        (folder := self.scratch / str(number)).mkdir(exist_ok=True)
        git, address = _Git(self, folder, target.address, is_clone=True), target.address
        if known and known in (address.ref, *_tip(git, address)[1:]):
            return Fetched(git, known)
        options = ("--quiet", "--depth=1", "--filter=blob:none", "--no-tags")
        git.reach(
            "clone",
            *options,
            "--bare",
            "--template=",
            "--origin=origin",
            "--",
            address.location,
            ".",
        )
        git.take_as_bare()
        commit = None if address.ref else git.find_commit("HEAD")
        if commit is None and (ref := address.ref or _tip(git, address)[0]):
            git.reach("fetch", *options, "--", "origin", ref)
            commit = git.commit("FETCH_HEAD")
        fetched = Fetched(git, commit)
        if commit:
            tree = fetched.tree()
            git.prefetch(tree.entries[path].blob or "" for path in loaded_paths(tree) | tree.links)
            git.last_listed = ("", {})  # A fleet's listings would fill the memory.
        return fetched

    def _in_place(self, target: Target, folder: Path, known: str | None) -> "Fetched":
        if not folder.is_dir():
            raise _unreachable("there is no such folder")
        git, ref = _Git(self, folder, target.address, is_clone=False), target.address.ref
        if has_no_checkout := is_bare(folder):
            git.take_as_bare()
        elif not any(os.path.lexists(each / ".git") for each in (folder, *folder.parents)):
            git.exists = False
        if known and not ref and is_at(folder if has_no_checkout else folder / ".git", known):
            return Fetched(git, known)
        commit = git.find_commit(ref or "HEAD") or (ref and git.find_commit(f"origin/{ref}"))
        if not commit and git.exists:
            rows = git.reach("for-each-ref", "--format=%(objectname) %(refname)", "refs/heads")
            branch, commit = _default_branch(rows)
            if rows and not (branch and has_no_checkout) and not ref:
                raise _unreachable("its HEAD names no commit")
        if ref and not (git.find_commit(ref) or git.find_commit(f"origin/{ref}")):
            raise _unreachable(f'it has no branch, tag or commit called "{ref}"')
        is_inside = not (has_no_checkout or os.path.lexists(folder / ".git"))
        if commit and is_inside and not git.run("ls-tree", commit):
            commit = None
        return Fetched(git, commit or None, is_on_disk=not (commit or has_no_checkout))


@dataclass(frozen=True)
class Fetched:
    git: "_Git"
    commit: str | None
    """None for an empty repository, and for a folder that no commit holds."""
    is_on_disk: bool = False

    def tree(self) -> Tree:
        tree: Tree = WorkingTree(self.git) if self.is_on_disk else MemoryTree({})
        if self.commit:
            tree = CommitTree(self.git, self.commit)
        if (folder := self.git.address.folder) and not (tree := Subtree(tree, folder)).entries:
            raise _unreachable(f'it has no folder "{folder}"')
        return tree


class _Git(Repository):
    exists = True

    def __init__(self, fetcher: Fetcher, folder: Path, address: Address, is_clone: bool) -> None:
        super().__init__(folder, {} if is_clone else _IN_PLACE)
        self.address = address
        self._fetcher = fetcher
        self._seconds_left = fetcher.seconds
        self._promisor = "origin" if is_clone else None
        self._last_error = ""

    def take_as_bare(self) -> None:
        self._environment["GIT_DIR"] = str(self.folder)

    def expect(self, commit: str) -> None:
        """The audit names the files that it wants."""

    def attempt(self, *arguments: str, stdin: bytes = b"") -> tuple[int, bytes, str]:
        pipe, start = subprocess.PIPE, time.monotonic()
        try:
            # Without a terminal, ssh cannot ask either. And its whole group can be ended.
            process = subprocess.Popen(
                ["git", *_SETTINGS, *arguments],
                cwd=self.folder,
                env=self._fetcher.environment | self._environment,
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
                start_new_session=True,
            )
        except FileNotFoundError:
            raise Refusal("no-git", 422, "git is not installed", "Install git.") from None
        with process:
            try:
                output, errors = self._wait(process, stdin, start + self._seconds_left)
            except BaseException:
                _end(process)
                raise
        self._seconds_left -= time.monotonic() - start
        text = scrubbed(errors.decode(errors="replace").strip(), self.address) if errors else ""
        self._last_error = text if process.returncode else self._last_error
        return process.returncode, output, text

    def _wait(
        self, process: "subprocess.Popen[bytes]", stdin: bytes | None, deadline: float
    ) -> tuple[bytes, bytes]:
        while (left := deadline - time.monotonic()) > 0 and not self._fetcher.stopping.is_set():
            with contextlib.suppress(subprocess.TimeoutExpired):
                return process.communicate(stdin, min(left, 0.5))
            stdin = None
        raise _unreachable(f"it took longer than the time limit of {self._fetcher.seconds:g} s")

    def reach(self, *arguments: str) -> list[list[str]]:
        """The words of each line that git prints."""
        status, output, errors = self.attempt(*arguments)
        if status:
            raise _unreachable(_cause(errors))
        return [line.split() for line in os.fsdecode(output).splitlines()]

    def blob_sizes(self, ids: Iterable[str]) -> dict[str, int]:
        """A file that is left out could be the very copy that is looked for."""
        wanted = set(ids)
        try:
            sizes = super().blob_sizes(wanted)
        except Refusal as refusal:
            if refusal.code != "git-failed":
                raise
            sizes = {}
        if len(sizes) < len(wanted):
            cause = _cause(self._last_error) if self._promisor else "audit its URL instead"
            raise _unreachable(f"this clone lacks files that a host loads: {cause}")
        return sizes


def _tip(git: _Git, address: Address) -> tuple[str | None, str | None]:
    """The remote's ref to read, with its commit."""
    ref = address.ref or "HEAD"
    rows = git.reach("ls-remote", "--", address.location, ref, f"{ref}^{{}}")
    commits = {name: commit for commit, name in rows}
    for name in (ref, f"refs/tags/{ref}", f"refs/heads/{ref}"):
        if name in commits:
            return name, commits.get(f"{name}^{{}}", commits[name])
    if address.ref:
        return None, None
    rows = git.reach("ls-remote", "--heads", "--", address.location)
    if (found := _default_branch(rows))[0] is None and rows:
        raise _unreachable("its HEAD names no commit")
    return found


def _default_branch(rows: list[list[str]]) -> tuple[str | None, str | None]:
    """A bare repository's HEAD can name a branch that was never pushed."""
    choices = [row for row in rows if row[1] in _USUAL_BRANCHES] or rows
    return (choices[0][1], choices[0][0]) if len(choices) == 1 else (None, None)


def _end(process: "subprocess.Popen[bytes]") -> None:
    with contextlib.suppress(OSError):
        if hasattr(os, "killpg"):
            os.killpg(process.pid, signal.SIGKILL)
        process.kill()


def _cause(errors: str) -> str:
    lines = errors.splitlines() or ["git failed"]
    line = next((line for line in lines if line.startswith(("fatal:", "ssh:"))), lines[-1])
    if re.search("could not read (Username|Password)", line):
        return "it asks for a password, or does not exist: give git a credential helper"
    return line.removeprefix("fatal: ")


def _unreachable(cause: str) -> Refusal:
    return Refusal("unreachable-source", 404, cause)
