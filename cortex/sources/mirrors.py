"""Keeps what has been fetched from other repositories in the user's cache.

A mirror has single commits with no history, and only the files that have been read. It has no
checkout, so nothing in it runs, and it does not hold its URL, which may have a password in it.
"""

import contextlib
import hashlib
import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from cortex.problems import Refusal
from cortex.sources.remotes import (
    PATIENCE_SECONDS,
    Address,
    Elsewhere,
    Remote,
    check_address,
    find_fetched,
    open_remote,
    remote_at,
    unreachable,
)

_COMMIT = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
# The server is there, but it cannot give one commit by this name.
_NEEDS_HISTORY = re.compile("couldn't find remote ref|not our ref|shallow|unadvertised|refspec")
_FETCH = ("fetch", "--quiet", "--no-tags", "--no-auto-gc", "--recurse-submodules=no")


def mirrors_folder() -> Path:
    if chosen := os.getenv("CORTEX_CACHE"):
        return Path(chosen).absolute() / "mirrors"
    usual = os.getenv("XDG_CACHE_HOME") or os.getenv("LOCALAPPDATA") or "~/.cache"
    return Path(os.path.expanduser(usual), "cortex", "mirrors").absolute()


@contextlib.contextmanager
def open_mirror(
    address: Address, base: Path, seconds: float = PATIENCE_SECONDS, may_ask: bool = False
) -> Iterator[Remote]:
    """The files at REF, or else at HEAD. A folder on this machine is read where it is.

    Each request of git's has `seconds`, and git asks for no password unless it `may_ask`.
    """
    if address.is_path:
        with open_remote(address, base) as remote:
            yield remote
        return
    from filelock import FileLock

    check_address(address)
    with contextlib.ExitStack() as stack, contextlib.ExitStack() as turn:
        folder = mirrors_folder() / hashlib.sha256(ascii(address.url).encode()).hexdigest()[:24]
        try:
            folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            turn.enter_context(FileLock(f"{folder}.lock", timeout=seconds))
        except OSError:
            # The cache is read-only, or another command will not let go of it.
            scratch = tempfile.TemporaryDirectory(prefix="cortex-", ignore_cleanup_errors=True)
            folder = Path(stack.enter_context(scratch), "mirror")
        mirror = _Mirror(folder, address, seconds, may_ask)
        address = mirror.with_whole_ref()
        commit = mirror.fetch(address)
        turn.close()
        yield remote_at(address, mirror, commit)


class _Mirror(Elsewhere):
    def __init__(self, folder: Path, address: Address, seconds: float, may_ask: bool) -> None:
        super().__init__(folder, seconds, may_ask)
        self._address = address
        if not (folder / ".git" / "objects" / "pack").is_dir():
            self._create("sha1")

    def attempt(self, *arguments: str, stdin: bytes = b"") -> tuple[int, bytes, str]:
        url = f"remote.origin.url={self._address.location}"
        return super().attempt("-c", url, *arguments, stdin=stdin)

    def expect(self, commit: str) -> None:
        """Most commands read few of a source's files, so none is fetched ahead."""

    def blob_sizes(self, ids: Iterable[str]) -> dict[str, int]:
        """Some servers give an old release's file only with the history that holds it."""
        sizes = super().blob_sizes(wanted := set(ids))
        if wanted - sizes.keys() and self.is_shallow() and not self._fetch_history():
            return super().blob_sizes(wanted)
        return sizes

    def with_whole_ref(self) -> Address:
        """A browser's link does not show where a branch's name ends and a path begins."""
        address = self._address
        if not (address.ref and address.within) or _COMMIT.fullmatch(address.ref):
            return address
        listing = self.ask("ls-remote", "--heads", "--tags", "origin") or ""
        names = {line.split("/", 2)[-1] for line in listing.splitlines()}
        whole = f"{address.ref}/{address.within}/"
        ref = max((n for n in names if whole.startswith(f"{n}/")), key=len, default=address.ref)
        return replace(address, ref=ref, within=whole.removeprefix(ref).strip("/") or None)

    def fetch(self, address: Address) -> str:
        ref = address.ref or "HEAD"
        kept = f"refs/mirrored/{hashlib.sha256(ascii(ref).encode()).hexdigest()[:16]}"
        if _COMMIT.fullmatch(ref) and f"{ref} commit" in (self.ask("for-each-ref") or ""):
            return ref
        one = (*_FETCH, "--depth=1", "--filter=blob:none", "origin", f"+{ref}:{kept}")
        status, _, errors = self.attempt(*one)
        if status and re.search("mismatched algorithms|object format", errors):
            self._create("sha256")
            status, _, errors = self.attempt(*one)
        if not status and (commit := self.find_commit(kept)):
            return commit
        if "dumb http" in errors:
            # Git has noted that this server gives what is lacking, and would ask it without end.
            self.attempt("config", "--remove-section", "remote.origin")
            self.attempt("config", "--unset", "extensions.partialClone")
        if status and (not _NEEDS_HISTORY.search(errors) or (errors := self._fetch_history())):
            raise unreachable(errors, address)
        return find_fetched(self, address)

    def _fetch_history(self) -> str:
        """Gives git's complaint, if it failed."""
        deepen = ["--unshallow"] if self.is_shallow() else []
        refs = ("+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
        status, _, errors = self.attempt(*_FETCH, *deepen, "--prune", "origin", *refs)
        return (errors or "git failed") if status else ""

    def _create(self, algorithm: str) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir()
        options = ("--quiet", "--template=", f"--object-format={algorithm}")
        status, _, errors = self.attempt("init", *options, "--initial-branch=unborn")
        if status:
            raise Refusal("git-failed", 409, f"git init failed in {self.folder}: {errors}")
