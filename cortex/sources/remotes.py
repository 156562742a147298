"""Reads another repository, named as `URL_OR_PATH[#REF[:FOLDER]]`, and changes nothing in it.

A checkout on this machine is read where it is. Anything else is cloned into a temporary folder,
with no checkout, so none of its files, filters or hooks ever reaches the disk or runs.
"""

import contextlib
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from cortex.layout import SETTINGS_PATH
from cortex.problems import Refusal
from cortex.storage.git_trees import CommitTree
from cortex.storage.repository import Repository
from cortex.storage.tree import Subtree, Tree
from cortex.storage.working_tree import WorkingTree

_PROTOCOLS = ("https", "http", "ssh", "git", "file")
_URL = re.compile(r"(?P<scheme>[A-Za-z][\w+.-]*)://(?:(?P<user>[^/]*)@)?(?P<rest>[^?]*)(\?.*)?")
_SCP = re.compile(r"(?:[^/@:]+@)?[^/\\:@]{2,}:.*")
_SHORTHAND = re.compile(r"(?:([\w-]+(?:\.[\w-]+)+)/)?([A-Za-z0-9][\w-]*/\w[\w.-]*)(?:/(.*))?")
# A browser's link to a folder or a file: GitLab's, Gitea's, and then GitHub's or Bitbucket's.
_LINK = re.compile(
    r"(https?://[^/]+/.+?)/-/(?:tree|blob|raw)/([^/]+)/?(.*)"
    r"|(https?://[^/]+/[^/]+/[^/]+)/(?:src/(?:branch|tag|commit)|tree|blob|raw|src)/([^/]+)/?(.*)"
)
_RAW = re.compile(r"https://raw\.githubusercontent\.com/([^/]+/[^/]+)/(?:refs/(?:heads|tags)/)?")
PATIENCE_SECONDS = 900
# What `git rev-parse --local-env-vars` lists, less the user's settings. A hook inherits these, and
# they would turn git back to the user's own repository.
_LOCAL_VARIABLES = frozenset(
    f"GIT_{name}"
    for names in (
        "ALTERNATE_OBJECT_DIRECTORIES COMMON_DIR CONFIG DIR GRAFT_FILE IMPLICIT_WORK_TREE",
        "INDEX_FILE NAMESPACE OBJECT_DIRECTORY PREFIX QUARANTINE_PATH REPLACE_REF_BASE",
        "SHALLOW_FILE WORK_TREE",
    )
    for name in names.split()
)


@dataclass(frozen=True, slots=True)
class Address:
    location: str
    """A URL, credentials and all, or a path."""
    ref: str | None = None
    folder: str | None = None
    """Where the workspace is in the repository, if that was said."""
    within: str | None = None
    """The folder or the file that a link points at."""

    @classmethod
    def typed(cls, text: str, base: Path) -> "Address":
        """As `parse`, but it may also be `OWNER/REPO`, or a link from a browser."""
        page = _RAW.sub(r"https://github.com/\1/raw/", re.split("[?#]", text.strip())[0])
        if not page.endswith(".git") and (link := _LINK.fullmatch(page)):
            url, ref, path = (unquote(part) for part in link.groups() if part is not None)
            return cls(url, None if ref == "HEAD" else ref, None, path.strip("/") or None)
        address = cls.parse(text, base)
        short = _SHORTHAND.fullmatch(address.location)
        if short is None or os.path.lexists(base / address.location):
            return address
        if short[1]:
            return cls.typed(f"https://{text.strip()}", base)
        return cls(
            f"https://github.com/{short[2]}",
            address.ref,
            address.folder,
            (short[3] or "").strip("/") or None,
        )

    @classmethod
    def parse(cls, text: str, base: Path) -> "Address":
        if "#" not in text or os.path.exists(base / text.replace("\0", "")):
            return cls(text.strip())
        location, _, fragment = text.strip().rpartition("#")
        ref, _, folder = fragment.partition(":")
        return cls(location, ref or None, folder.replace("\\", "/").strip("/") or None)

    @property
    def is_path(self) -> bool:
        return not (_URL.fullmatch(self.location) or _SCP.fullmatch(self.location))

    @property
    def url(self) -> str:
        """The location without credentials. An ssh login is no secret, and is needed."""
        parts = _URL.fullmatch(self.location)
        if parts is None:
            return self.location
        login = (parts["user"] or "").partition(":")[0] if parts["scheme"] == "ssh" else ""
        return f"{parts['scheme']}://{login and f'{login}@'}{parts['rest']}"


@dataclass(frozen=True, slots=True)
class Remote:
    url: str
    """Without credentials; a path is as it was given."""
    ref: str | None
    commit: str | None
    """None for a folder that no commit holds, which is read from the disk."""
    tree: Tree
    repository: Repository
    """Good until the `with` block ends. Unless it is a mirror, it has the whole history."""
    folder: str = ""
    """Where `tree` starts, seen from `repository`."""
    within: str = ""
    """The part of `tree` that a link pointed at."""


@contextlib.contextmanager
def open_remote(source: str | Address, base: Path) -> Iterator[Remote]:
    """The files at REF, or else at HEAD. A relative path starts from `base`.

    Without a FOLDER the tree is the whole repository, or the one workspace that is deeper in it.
    """
    address = Address.parse(source, base) if isinstance(source, str) else source
    check_address(address)
    path = base / os.path.expanduser(address.location) if address.is_path else None
    if path is not None and not os.path.exists(path):
        message = f"there is no folder {address.location}"
        raise Refusal("unreachable-source", 404, message, "Give a git URL, or a folder's path.")
    if path is not None and path.is_dir() and not is_bare(path):
        repository = Elsewhere(path.resolve())
        yield remote_at(address, repository, _local_commit(repository, address.ref))
        return
    with tempfile.TemporaryDirectory(prefix="cortex-", ignore_cleanup_errors=True) as folder:
        repository = Elsewhere(Path(folder))
        location = str(path.resolve()) if path else address.location
        _clone(repository, location, address)
        yield remote_at(address, repository, find_fetched(repository, address))


class Elsewhere(Repository):
    """A repository that is not the user's. GitPython can add variables, but not take any away."""

    def __init__(
        self, folder: Path, seconds: float = PATIENCE_SECONDS, may_ask: bool = True
    ) -> None:
        super().__init__(folder, {})
        self._seconds, self._may_ask = seconds, may_ask

    def attempt(self, *arguments: str, stdin: bytes = b"") -> tuple[int, bytes, str]:
        attended = self._may_ask and all(
            stream and stream.isatty() for stream in (sys.stdin, sys.stderr)
        )
        environment = foreign_environment(attended, self._may_ask) | self._environment
        try:
            done = subprocess.run(
                ["git", "-c", "core.fsmonitor=false", *arguments],
                cwd=self.folder,
                env=environment,
                input=stdin,
                capture_output=True,
                timeout=self._seconds,
                # Without a terminal of its own, ssh cannot wait for an answer either.
                start_new_session=not attended,
            )
        except FileNotFoundError:
            raise Refusal("no-git", 422, "git is not installed", "Install git.") from None
        except subprocess.TimeoutExpired:
            return 1, b"", f"no answer after {self._seconds:g} seconds"
        return done.returncode, done.stdout, done.stderr.decode(errors="replace").strip()


def foreign_environment(is_attended: bool = False, may_ask: bool = False) -> dict[str, str]:
    """For git in a repository that is not the user's. A program `may_ask` without a terminal."""
    inherited = {k: v for k, v in os.environ.items() if k not in _LOCAL_VARIABLES}
    environment = {"GIT_ALLOW_PROTOCOL": ":".join(_PROTOCOLS)} | inherited
    if not is_attended:
        environment |= {"GIT_TERMINAL_PROMPT": "0", "GCM_INTERACTIVE": "never"}
    if not may_ask:
        environment |= {"GIT_ASKPASS": "", "SSH_ASKPASS_REQUIRE": "never"}
    return environment


def check_address(address: Address) -> None:
    location, ref = address.location, address.ref or ""
    parts = _URL.fullmatch(location)
    if not location or re.search(r"[\x00-\x1f]", location + ref):
        cause = "it is empty, or has a control character"
    elif location.startswith("-") or ref.startswith(("-", "+")):
        cause = "git would take it for an option"
    elif re.match(r"[\w+.-]+::", location) or (parts and parts["scheme"] not in _PROTOCOLS):
        cause = "git would run another program to read it"
    else:
        return
    hint = f"Give a folder's path, or a git URL over one of: {', '.join(_PROTOCOLS)}."
    raise Refusal("invalid-source", 422, f"the source is refused: {cause}", hint)


def is_bare(path: Path) -> bool:
    return (path / "HEAD").is_file() and (path / "objects").is_dir() and (path / "refs").is_dir()


def _local_commit(repository: Repository, ref: str | None) -> str | None:
    if ref is not None:
        found = repository.find_commit(ref) or repository.find_commit(f"origin/{ref}")
        return found or repository.commit(ref)
    head = repository.find_commit("HEAD")
    return head if head and repository.run("ls-tree", head) else None


def _clone(repository: Repository, location: str, address: Address) -> None:
    clone = ("clone", "--quiet", "--bare", "--no-local", "--template=")
    status, _, errors = repository.attempt(*clone, "--", location, ".git")
    if status:
        raise unreachable(errors, address)
    repository.run("--git-dir=.git", "config", "core.bare", "false")


def unreachable(errors: str, address: Address) -> Refusal:
    lines = scrubbed(errors, address).splitlines() or ["git failed"]
    cause = next((line for line in lines if line.startswith(("fatal:", "ssh:"))), lines[-1])
    message = f"{address.url} cannot be read: {cause.removeprefix('fatal: ')}"
    hint = f"Check the address and your access: git ls-remote {address.url}"
    return Refusal("unreachable-source", 404, message, hint)


def find_fetched(repository: Repository, address: Address) -> str:
    ref = address.ref or "HEAD"
    commit = repository.find_commit(ref)
    if commit is None and address.ref is None:
        # A bare repository's HEAD can name a branch that was never pushed.
        branches = repository.run("for-each-ref", "--format=%(refname)", "refs/heads").split()
        usual = [b for b in branches if b in (b"refs/heads/main", b"refs/heads/master")]
        if len(choices := usual or branches) == 1:
            commit = repository.find_commit(os.fsdecode(choices[0]))
    # A pull request's ref, or a commit that no branch holds, does not come with a clone.
    elif commit is None and not repository.attempt("fetch", "--quiet", "--", "origin", ref)[0]:
        commit = repository.find_commit("FETCH_HEAD")
    if commit is None:
        message = f'{address.url} has no branch, tag or commit called "{ref}"'
        raise Refusal("unknown-ref", 404, message, f"See: git ls-remote {address.url}")
    return commit


def remote_at(address: Address, repository: Repository, commit: str | None) -> Remote:
    tree: Tree = CommitTree(repository, commit) if commit else WorkingTree(repository)
    folder = address.folder or _workspace_folder(tree)
    if folder:
        tree = Subtree(tree, folder)
        if not tree.entries:
            message = f'{address.url} has no folder "{folder}"'
            raise Refusal("unknown-path", 404, message, 'Check what follows the ":".')
    within = f"{address.within or ''}/".removeprefix(f"{folder}/").rstrip("/")
    if within and not tree.exists(within):
        message = f'{address.url} has no folder or file "{address.within}"'
        raise Refusal("unknown-path", 404, message, "Check the link.")
    return Remote(address.url, address.ref, commit, tree, repository, folder, within)


def _workspace_folder(tree: Tree) -> str:
    found = [path for path in tree.entries if path.rpartition("/")[2] == SETTINGS_PATH]
    return found[0].rpartition("/")[0] if len(found) == 1 else ""


def scrubbed(text: str, address: Address) -> str:
    text = text.replace(address.location, address.url)
    text = re.sub(r"(?<=://)[^/\s]*@|(?<=\S)\?\S+=[^\s']*", "", text)
    parts = _URL.fullmatch(address.location)
    secret = ((parts and parts["user"]) or "").rpartition(":")[2]
    for spelling in {secret, unquote(secret)} if len(secret) > 3 else ():
        text = text.replace(spelling, "***")
    return text
