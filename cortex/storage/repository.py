"""Runs git. Nothing else in Cortex does.

Only GitPython's command wrapper is used: its object API fails on SHA-256 repositories, reftable
and index v4, and reads the wrong index under `commit -a`. The plumbing that every command needs is
started without it, since importing it takes longer than all of that plumbing.
"""

import os
import subprocess
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from cortex.problems import Refusal
from cortex.storage.cache import CacheFile
from cortex.storage.head import head_mark

# In a hook, git sets these relative to the top of the checkout, which need not be the workspace.
_PATH_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")
_PLUMBING = frozenset(
    {"cat-file", "config", "diff-files", "diff-tree", "for-each-ref", "hash-object", "ls-files"}
    | {"ls-tree", "merge-base", "rev-parse", "symbolic-ref"}
)


class Repository:
    """Git, as seen from one folder. Paths given and returned are relative to that folder."""

    def __init__(
        self, folder: Path, environment: Mapping[str, str] | None = None, is_own: bool = False
    ) -> None:
        """Caches are kept only in the folder that `is_own`: the workspace that Cortex runs in."""
        self.folder = folder
        self._is_own = is_own
        self._commits: set[str] = set()
        self._head: tuple[list[str], str] = ([], "")
        self.last_listed: tuple[str, dict[str, str]] = ("", {})
        self._environment = {
            "GIT_OPTIONAL_LOCKS": "0",
            "GIT_LITERAL_PATHSPECS": "1",
            "LC_ALL": "C",
            **(_hook_environment() if environment is None else environment),
        }

    def cache(self, name: str) -> CacheFile | None:
        return CacheFile(self.folder, name) if self._is_own else None

    def attempt(self, *arguments: str, stdin: bytes = b"") -> tuple[int, bytes, str]:
        """Run git, and give its exit status, output and error text."""
        command = ["git", *arguments]
        if arguments[0] in _PLUMBING:
            pipe, environment = subprocess.PIPE, os.environ | self._environment
            try:
                process = subprocess.Popen(
                    command, stdin=pipe, stdout=pipe, stderr=pipe, cwd=self.folder, env=environment
                )
            except FileNotFoundError:
                raise _no_git() from None
            output, errors = process.communicate(stdin)
        else:
            os.environ.setdefault("GIT_PYTHON_REFRESH", "quiet")
            import git

            wrapper: Any = git.Git(self.folder)
            try:
                running = wrapper.execute(
                    command, as_process=True, istream=subprocess.PIPE, env=self._environment
                )
            except git.GitCommandNotFound:
                raise _no_git() from None
            process = running.proc
            output, errors = process.communicate(stdin)
        return process.returncode, output, errors.decode(errors="replace").strip()

    def run(self, *arguments: str, stdin: bytes = b"") -> bytes:
        status, output, errors = self.attempt(*arguments, stdin=stdin)
        if status:
            cause = " ".join(errors.split()) or f"status {status}"
            raise Refusal("git-failed", 409, f"git {arguments[0]} failed: {cause}")
        return output

    def paths(self, *arguments: str) -> list[str]:
        """The entries of an output that has a NUL after each."""
        return os.fsdecode(self.run(*arguments)).split("\0")[:-1]

    def ask(self, *arguments: str) -> str | None:
        """A short answer, or None if git has none."""
        status, output, _ = self.attempt(*arguments)
        return None if status else os.fsdecode(output).rstrip("\n")

    @cached_property
    def exists(self) -> bool:
        """Whether the folder is in a git checkout."""
        folders = (self.folder, *self.folder.parents)
        if "GIT_DIR" not in self._environment and not any((f / ".git").exists() for f in folders):
            return False
        return self.run("rev-parse", "--is-inside-work-tree").strip() == b"true"

    @cached_property
    def prefix(self) -> str:
        """The folder's path from the top of the checkout, ending in `/` unless it is the top."""
        top = self._environment.get("GIT_WORK_TREE") or _checkout_of(self.folder)
        is_below = Path(top) in self.folder.parents
        return f"{self.folder.relative_to(top).as_posix()}/" if is_below else ""

    def is_shallow(self) -> bool:
        return self.ask("rev-parse", "--is-shallow-repository") == "true"

    def hooks_folder(self) -> Path:
        """Where git looks for hooks, which `core.hooksPath` may have moved."""
        self.require()
        answer = os.fsdecode(self.run("rev-parse", "--git-path", "hooks")).rstrip("\n")
        return Path(os.path.normpath(self.folder / answer))

    def require(self) -> None:
        if not self.exists:
            message = f"{self.folder} is not in a git repository"
            raise Refusal("no-repository", 422, message, 'Run "git init" and commit the files.')

    def find_commit(self, ref: str) -> str | None:
        if not self.exists or ref.startswith("-") or "\0" in ref:
            return None
        if ref in self._commits:
            return ref
        # One command asks for HEAD many times, and git's own files tell whether it has moved.
        mark = head_mark(self.folder) if ref == "HEAD" and self._is_own else None
        if mark and mark == (known := self._head)[0]:
            return known[1]
        if commit := self.ask("rev-parse", "--quiet", "--verify", f"{ref}^{{commit}}"):
            self._commits.add(commit)
            self._head = (mark, commit) if mark else self._head
        return commit

    def commit(self, ref: str) -> str:
        self.require()
        if commit := self.find_commit(ref):
            return commit
        raise self._unknown(f'git knows no commit called "{ref}"', ref)

    def merge_base(self, first: str, second: str) -> str:
        one, other = self.commit(first), self.commit(second)
        if base := one if one == other else self.ask("merge-base", one, other):
            return base
        raise self._unknown(f'"{first}" and "{second}" have no commit in common', first)

    def default_branch(self) -> str | None:
        """The one that `origin` names, or else the first that exists of the usual ones."""
        return self._default_tips()[0] if self.exists else None

    def default_base(self) -> str | None:
        """The merge base with the default branch, or HEAD on it. None before the first commit."""
        head = self.find_commit("HEAD")
        tips = self._default_tips()[1] if head else []
        if head is None or not tips or head in tips:
            return head
        return self.ask("merge-base", head, *tips) or head

    def _default_tips(self) -> tuple[str | None, list[str]]:
        """The default branch's name, with its commit here and its commit at `origin`."""
        places = ("refs/heads/", "refs/remotes/origin/")
        listing = self.ask("for-each-ref", "--format=%(refname) %(objectname) %(symref)", *places)
        refs = {
            row[0]: row[1:] for line in (listing or "").splitlines() if (row := line.split(" "))
        }

        def names() -> Iterator[str | None]:
            yield refs.get(f"{places[1]}HEAD", [""])[-1].removeprefix(places[1])
            yield from ("main", "master")
            yield self.ask("config", "init.defaultBranch")
            yield "trunk"

        for name in names():
            if tips := [refs[ref][0] for place in places if (ref := f"{place}{name}") in refs]:
                return name, tips
        return None, []

    def read_blobs(self, ids: Iterable[str]) -> dict[str, bytes]:
        """Many blobs from one process. Those that the repository lacks are left out."""
        wanted = [blob for blob in dict.fromkeys(ids) if blob.isalnum()]
        if not wanted or not self.exists:
            return {}
        output = self.run("cat-file", "--batch", "--buffer", stdin="\n".join(wanted).encode())
        blobs, position = {}, 0
        for blob in wanted:
            end = output.index(b"\n", position)
            _, kind, *size = output[position:end].split()
            position = end + 1
            if size:
                if kind == b"blob":
                    blobs[blob] = output[position : position + int(size[0])]
                position += int(size[0]) + 1
        return blobs

    def blob_ids(self, paths: Sequence[str]) -> list[str]:
        """The ids that these files would have once added, line-end conversion included."""
        if not paths:
            return []
        quoted = (_c_quoted(os.fsencode(self.folder / path)) for path in paths)
        return self.run("hash-object", "--stdin-paths", stdin=b"\n".join(quoted)).decode().split()

    def blob_id(self, data: bytes) -> str:
        return self.run("hash-object", "--stdin", "--no-filters", stdin=data).decode().strip()

    def _unknown(self, message: str, ref: str) -> Refusal:
        if self.is_shallow():
            branch = ref.removeprefix("origin/")
            fetch = "git fetch --unshallow origin"
            if self.find_commit(ref) is None and branch.replace("/", "").replace("-", "").isalnum():
                fetch += f" {branch}:{'refs/remotes/' if ref != branch else ''}{ref}"
            return Refusal(
                "shallow-clone", 409, f"{message}: the clone is shallow", f"Run: {fetch}"
            )
        return Refusal("unknown-ref", 404, message, 'See "git branch --all" and "git tag".')


def _no_git() -> Refusal:
    return Refusal("no-git", 422, "git is not installed", "Install git.")


def _hook_environment() -> dict[str, str]:
    found = {name: os.path.abspath(os.environ[name]) for name in _PATH_VARIABLES if os.getenv(name)}
    if "GIT_INDEX_FILE" in found:
        # Git means it from the top, even if the hook has since changed to another folder.
        found["GIT_INDEX_FILE"] = str(_checkout_of(Path.cwd()) / os.environ["GIT_INDEX_FILE"])
    if "GIT_DIR" in found:
        # With GIT_DIR alone, git takes whichever folder it runs in for the top of the checkout.
        found.setdefault("GIT_WORK_TREE", str(_checkout_of(Path.cwd())))
    return found


def _checkout_of(folder: Path) -> Path:
    return next((f for f in (folder, *folder.parents) if (f / ".git").exists()), folder)


def _c_quoted(path: bytes) -> bytes:
    escaped = path.replace(b"\\", b"\\\\").replace(b'"', b'\\"').replace(b"\n", b"\\n")
    return b'"' + escaped.replace(b"\r", b"\\r") + b'"'
