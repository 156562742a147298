"""Runs git. Only `sources.remotes` overrides how, to keep the user's variables from a clone.

Only GitPython's command wrapper is used: its object API fails on SHA-256 repositories, reftable
and index v4, and reads the wrong index under `commit -a`. The plumbing that every command needs is
started without it, since importing it takes as long as forty runs of git.
"""

import os
import re
import subprocess
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import Any

from cortex.limits import FILE, OPENING_BYTES, Limit
from cortex.problems import Refusal, Unreadable
from cortex.storage.cache_file import CacheFile
from cortex.storage.head import head_mark
from cortex.storage.tree import Entry, cannot_read, pointed_digest

# In a hook, git sets these relative to the top of the checkout, which need not be the workspace.
_PATH_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")
_PLUMBING = frozenset(
    {
        "cat-file",
        "config",
        "diff-files",
        "diff-index",
        "diff-tree",
        "for-each-ref",
        "hash-object",
        "ls-files",
    }
    | {"ls-tree", "merge-base", "rev-parse", "symbolic-ref", "check-ignore", "rev-list"}
)
_BATCH_BYTES = 16 * 1024 * 1024
_DOCUMENTS = (".md", ".mdc", ".json", ".yml")
_OWNS_A_FOLDER = r"(?s)(/.+/)(?:SKILL\.md|BLOC\.md|\.[^/]+-plugin/plugin\.json)"
_LACKING = "this clone lacks its content"

_LOCAL, _REMOTE = "refs/heads/", "refs/remotes/"

# `git merge-file` exits with the number of conflicts, up to this.
_MOST_CONFLICTS = 127


class Repository:
    """Git, as seen from one folder. Paths given and returned are relative to that folder."""

    def __init__(
        self, folder: Path, environment: Mapping[str, str] | None = None, is_own: bool = False
    ) -> None:
        """Caches are kept only in the folder that `is_own`: the workspace that Cortex runs in."""
        self.folder = folder
        self._is_own = is_own
        self._commits: set[str] = set()
        self._expected: list[str] = []
        self._present: set[str] | None = None
        self._head: tuple[list[str], str] = ([], "")
        self.last_listed: tuple[str, dict[str, str]] = ("", {})
        self.last_entries: tuple[dict[str, str], dict[str, Entry]] = ({}, {})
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
            if arguments[0] == "check-ignore":
                environment["GIT_LITERAL_PATHSPECS"] = "0"  # It takes no pattern, and refuses this.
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

    def ignored(self, paths: Iterable[str]) -> dict[str, str]:
        """Those that `git add` would pass over, each with the file and line that say so."""
        names = b"".join(os.fsencode(path) + b"\0" for path in paths)
        if not names or not self.exists:
            return {}
        # With the index, git would go through all of it for each path.
        options = ("--no-index", "--verbose", "--stdin", "-z")
        _, output, _ = self.attempt("check-ignore", *options, stdin=names)
        rows = zip(*[iter(os.fsdecode(output).split("\0"))] * 4, strict=False)
        found = {path: f"{file}:{line}" for file, line, rule, path in rows if rule[:1] != "!"}
        # A folder that is tracked is a submodule, which has its own patterns.
        tracked = set(self.paths("ls-files", "-z") if found else ())
        return {
            path: place
            for path, place in found.items()
            if tracked.isdisjoint(accumulate(path.split("/"), "{}/{}".format))
        }

    def has_committed(self, *paths: str) -> bool:
        """Whether any commit that this clone knows of has had one of the files."""
        return self.exists and bool(self.ask("rev-list", "-1", "--all", "--reflog", "--", *paths))

    def last_changed(self, commit: str, *paths: str) -> list[str]:
        """Those of the files that were changed last, along a commit's first parents."""
        last = self.ask("rev-list", "-1", "--first-parent", commit, "--", *paths)
        parent = self.find_commit(f"{last}^") if last else None
        options = ("-r", "-z", "--name-only", "--no-renames", "--relative", "--no-commit-id")
        sides = (parent, last) if parent else ("--root", last)
        return self.paths("diff-tree", *options, *map(str, sides), "--", *paths) if last else []

    def unstage(self, *paths: str) -> None:
        """Takes files that no commit has had out of the index."""
        if self.exists:
            self.attempt("rm", "--cached", "--force", "--quiet", "--ignore-unmatch", "--", *paths)

    def read_blobs(self, ids: Iterable[str], limit: Limit = FILE) -> dict[str, bytes]:
        """Those that the repository lacks, and those over the limit, are left out."""
        wanted = list(dict.fromkeys(ids))
        found = zip(wanted, self.each_blob(wanted, limit), strict=True)
        return {blob: data for blob, data in found if isinstance(data, bytes)}

    def each_blob(self, ids: Sequence[str], limit: Limit = FILE) -> Iterator[bytes | Unreadable]:
        """A batch at a time. An LFS pointer gives way to its content, if this clone has that."""
        sizes = self.blob_sizes(ids)
        for batch in _batches(ids, sizes):
            found = self._contents([b for b in batch if b in sizes and sizes[b] <= limit.size])
            for blob in batch:
                if blob in found:
                    yield self._from_lfs_store(found[blob], limit)
                elif blob in sizes:
                    yield limit.exceeded(self._opening(blob))
                else:
                    yield cannot_read(_LACKING)

    def _opening(self, blob: str) -> bytes:
        command, environment = ["git", "cat-file", "blob", blob], os.environ | self._environment
        pipe, nothing = subprocess.PIPE, subprocess.DEVNULL
        with subprocess.Popen(
            command, stdin=nothing, stdout=pipe, stderr=nothing, cwd=self.folder, env=environment
        ) as process:
            return process.stdout.read(OPENING_BYTES) if process.stdout else b""

    def blob_sizes(self, ids: Iterable[str]) -> dict[str, int]:
        wanted = [blob for blob in dict.fromkeys(ids) if blob.isalnum()]
        if not wanted or not self.exists:
            return {}
        asked = "\n".join(self._at_hand(wanted)).encode()
        rows = self.run("cat-file", "--batch-check", "--buffer", stdin=asked).decode().splitlines()
        return {row[0]: int(row[2]) for row in map(str.split, rows) if row[1] == "blob"}

    def _contents(self, ids: Sequence[str]) -> dict[str, bytes]:
        asked, blobs, position = "\n".join(ids).encode(), {}, 0
        output = self.run("cat-file", "--batch", "--buffer", stdin=asked) if ids else b""
        for blob in ids:
            start = output.index(b"\n", position) + 1
            end = start + int(output[position:start].split()[2])
            blobs[blob], position = output[start:end], end + 1
        return blobs

    def expect(self, commit: str) -> None:
        """Say that a commit will be read, so that a partial clone fetches for it in good time."""
        self._expected.append(commit)

    def prefetch(self, blobs: Iterable[str]) -> None:
        """In a partial clone, get these in one go."""
        if self.exists and self._promisor is not None:
            self._at_hand([blob for blob in blobs if blob.isalnum()])

    def _at_hand(self, wanted: list[str]) -> list[str]:
        """One fetch for all that a partial clone lacks. Git would make one for each blob."""
        if self._promisor is None:
            return wanted
        if self._present is None or not self._present.issuperset(wanted):
            self._present = self._local_objects()
        absent = set(wanted) - self._present
        if absent and os.getenv("GIT_NO_LAZY_FETCH", "0").lower() in ("0", "false", ""):
            absent |= self._likely_wanted() - self._present
            options = ("--no-tags", "--no-write-fetch-head", "--recurse-submodules=no", "--stdin")
            fetch = ("-c", "fetch.negotiationAlgorithm=noop", "fetch", "--filter=blob:none")
            self.attempt(*fetch, *options, self._promisor, stdin="\n".join(absent).encode())
            self._present = self._local_objects()
        return [blob for blob in wanted if blob in self._present]

    def _local_objects(self) -> set[str]:
        listing = ("--batch-all-objects", "--unordered", "--batch-check=%(objectname)")
        return set(self.run("cat-file", *listing).decode().split())

    def _likely_wanted(self) -> set[str]:
        """The expected commits' documents, and all in the folders of skills and plugins."""
        rows = [row for c in set(self._expected) for row in self.paths("ls-tree", "-r", "-z", c)]
        files = [(about.split(), f"/{path}") for about, path in (r.split("\t", 1) for r in rows)]
        self._expected.clear()
        owners = (re.fullmatch(_OWNS_A_FOLDER, path) for _, path in files)
        folders = tuple({found[1] for found in owners if found})
        return {
            blob
            for (_, kind, blob), path in files
            if kind == "blob" and (path.endswith(_DOCUMENTS) or path.startswith(folders))
        }

    @cached_property
    def _promisor(self) -> str | None:
        """The remote that has what a partial clone lacks."""
        pattern = r"^(remote\..*\.promisor|extensions\.partialclone)$"
        key, _, value = (self.ask("config", "--get-regexp", pattern) or "").partition(" ")
        name = key[len("remote.") : -len(".promisor")] if key.startswith("remote.") else value
        return name.partition("\n")[0] or None

    def _from_lfs_store(self, data: bytes, limit: Limit) -> bytes | Unreadable:
        if (digest := pointed_digest(data)) is None:
            return data
        try:
            return limit.read_file(self._lfs_store / digest[:2] / digest[2:4] / digest)
        except OSError:
            return data
        except Unreadable as fault:
            return fault

    @cached_property
    def _lfs_store(self) -> Path:
        common = self.folder / (self.ask("rev-parse", "--git-common-dir") or "")
        return common / (self.ask("config", "lfs.storage") or "lfs") / "objects"

    def download(self, pointer: bytes) -> bytes | None:
        """The content that an LFS pointer stands for. None if Git LFS cannot get it."""
        status, output, _ = self.attempt("lfs", "smudge", stdin=pointer)
        return None if status or pointed_digest(output) else output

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
        usual = ("main", "master", "origin/HEAD") if ref in ("main", "master") else ()
        meant = next(filter(self.find_commit, (f"origin/{ref}", *usual)), None)
        hint = f'Did you mean "{meant}"?' if meant else 'See "git branch --all" and "git tag".'
        return Refusal("unknown-ref", 404, message, hint)


def _batches(ids: Iterable[str], sizes: Mapping[str, int]) -> Iterator[list[str]]:
    batch: list[str] = []
    total = 0
    for blob in ids:
        if (total := total + sizes.get(blob, 0)) > _BATCH_BYTES and batch:
            yield batch
            batch, total = [], sizes.get(blob, 0)
        batch.append(blob)
    yield batch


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


class Branches:
    def __init__(self, repository: Repository) -> None:
        self._git = repository
        shape = "--format=%(refname) %(objectname) %(symref)"
        listing = repository.exists and repository.ask("for-each-ref", shape, _LOCAL, _REMOTE)
        rows = [line.split(" ") for line in (listing or "").splitlines()]
        self._tips = {name: commit for name, commit, target in rows if not target}
        self._heads = {name: target for name, _, target in rows if target}
        self._remote = [name for name in self._tips if name.startswith(_REMOTE)]

    @cached_property
    def default(self) -> str | None:
        """As the remote names it. None if git has not been told, as after a checkout in CI."""
        for head in (f"{_REMOTE}origin/HEAD", *self._heads):
            is_only_remote = len({name.split("/")[2] for name in self._remote}) == 1
            if head in self._heads and (head.startswith(f"{_REMOTE}origin/") or is_only_remote):
                return _short(self._heads[head])
        if self._remote or not self._tips:
            return None
        # With no remote there is nobody to ask, and nothing has been published.
        usual = (self._git.ask("config", "init.defaultBranch"), "main", "master", "trunk")
        return next((name for name in usual if f"{_LOCAL}{name}" in self._tips), None)

    @cached_property
    def published(self) -> list[str]:
        """The tips of the default branch, here and at remotes; if it is unknown, of every one."""
        names = {self.default} if self.default else set(map(_short, self._remote))
        return sorted({commit for name, commit in self._tips.items() if _short(name) in names})

    def bases(self) -> list[str]:
        """The last commits of HEAD's history that are published. None before the first commit."""
        if (head := self._git.find_commit("HEAD")) is None:
            return []
        if not self.published or head in self.published:
            return [head]
        asked = "\n".join([head, *(f"^{tip}" for tip in self.published)]).encode()
        own = self._git.run("rev-list", "--boundary", "--stdin", stdin=asked).decode().split()
        return [commit[1:] for commit in own if commit[0] == "-"] or [head]

    def for_links(self) -> str:
        """The default branch; if it is unknown, the one that is checked out."""
        current = self._git.exists and self._git.ask("symbolic-ref", "--quiet", "--short", "HEAD")
        only = _short(self._remote[0]) if len(self._remote) == 1 else None
        return self.default or only or current or "HEAD"


def _short(ref: str) -> str:
    return ref.removeprefix(_LOCAL) if ref.startswith(_LOCAL) else ref.split("/", 3)[-1]


@dataclass(frozen=True, slots=True)
class Merge:
    text: str
    """With git's markers round each conflict."""
    conflicts: int


def merge_texts(
    base: str, ours: str, theirs: str, labels: tuple[str, str, str] = ("base", "ours", "theirs")
) -> Merge:
    """The texts have Unix line ends. `labels` name them in the markers, in the same order."""
    if base in (ours, theirs) or ours == theirs:
        return Merge(theirs if base == ours else ours, 0)
    import tempfile

    with tempfile.TemporaryDirectory(prefix="cortex-") as folder:
        for name, text in (("base", base), ("ours", ours), ("theirs", theirs)):
            Path(folder, name).write_bytes(text.encode("utf-8", "surrogatepass"))
        named = [part for n in (1, 0, 2) for part in ("-L", labels[n])]
        status, output, errors = Repository(Path(folder)).attempt(
            "merge-file", "--stdout", *named, "ours", "base", "theirs"
        )
    if not 0 <= status <= _MOST_CONFLICTS:
        raise Refusal("git-failed", 409, f"git merge-file failed: {errors}")
    return Merge(output.decode("utf-8", "surrogatepass"), status)
