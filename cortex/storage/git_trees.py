"""The trees that git holds: a commit, and the index."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from sys import intern
from typing import SupportsBytes, TypeVar

from cortex.limits import FILE, Limit
from cortex.problems import Refusal, Unreadable
from cortex.storage.cache_file import CacheFile
from cortex.storage.parallel import in_background
from cortex.storage.repository import Repository
from cortex.storage.spool import Spool
from cortex.storage.tree import Entry, Mode, Tree

T = TypeVar("T")
MODES = {mode.value: mode for mode in Mode}
_WORTH_KEEPING = 1000
_MOST_AHEAD = 8 * FILE.size
_RAW_DIFF = ("-z", "--no-renames", "--no-abbrev", "--relative", "--ignore-submodules=none")

Listing = dict[str, str]
"""Each file's mode and blob, with a space between them."""


class _BlobTree(Tree):
    is_portable = True

    def __init__(self, repository: Repository) -> None:
        self.repository = repository
        self._blobs: dict[str, SupportsBytes | Unreadable] = {}

    def prefetch(self, paths: Iterable[str]) -> None:
        blobs = dict.fromkeys(self.entries[path].blob or "" for path in paths)
        # A spool of its own, since a fork must not write to its parent's.
        wanted, spool, size = [blob for blob in blobs if blob not in self._blobs], Spool(), 0
        for blob, data in zip(wanted, self.repository.each_blob(wanted), strict=True):
            self._blobs[blob] = spool.keep(data) if isinstance(data, bytes) else data
            if (size := size + (len(data) if isinstance(data, bytes) else 0)) > _MOST_AHEAD:
                break

    def read(self, path: str) -> bytes:
        self.prefetch([path])
        if isinstance(data := self._fetched(self.entries[path].blob or ""), Unreadable):
            raise data
        return data

    def read_each(self, paths: Sequence[str], limit: Limit = FILE) -> Iterator[bytes | Unreadable]:
        blobs = [self.entries[path].blob or "" for path in paths]
        held = {blob for blob in blobs if blob in self._blobs}
        others = self.repository.each_blob([blob for blob in blobs if blob not in held], limit)
        return (self._fetched(blob) if blob in held else next(others) for blob in blobs)

    def _fetched(self, blob: str) -> bytes | Unreadable:
        return data if isinstance(data := self._blobs[blob], Unreadable) else bytes(data)

    def _entries(self, listing: Listing) -> dict[str, Entry]:
        """Two trees of a repository share most of theirs, and to copy is quicker than to make."""
        earlier, entries = self.repository.last_entries
        if earlier is listing:
            return entries
        if earlier.keys() == listing.keys():
            entries = entries | _entries({p: it for p, it in listing.items() if it != earlier[p]})
        else:
            entries = _entries(listing)
        self.repository.last_entries = listing, entries
        return entries

    def __getstate__(self) -> dict[str, object]:
        return self.__dict__ | {"_blobs": {}}

    def cache(self, name: str) -> CacheFile | None:
        return self.repository.cache(f"{name}.git")


class CommitTree(_BlobTree):
    """The workspace in a commit, or only the named folders of it."""

    def __init__(self, repository: Repository, ref: str, only: Iterable[str] = ()) -> None:
        super().__init__(repository)
        self.commit = repository.commit(ref)
        self._only = tuple(only)
        repository.expect(self.commit)

    @cached_property
    def entries(self) -> Mapping[str, Entry]:
        return self._entries(self.listing)

    @cached_property
    def paths(self) -> list[str]:
        return sorted(self.listing)

    def blob(self, path: str) -> str:
        return self.listing[path][7:]

    @cached_property
    def listing(self) -> Listing:
        if self._only:
            return _files(self._listed())
        # One command may ask for a commit several times.
        commit, listing = self.repository.last_listed
        if commit != self.commit:
            self.repository.last_listed = self.commit, (listing := self._from_cache())
        return listing

    def _from_cache(self) -> Listing:
        """Listing a commit reads every folder's object, and comparing two reads few of them."""
        cache = self.repository.cache("commit")
        if (at_hand := self.repository.last_listed)[0]:
            return self._moved_from(*at_hand)[0]
        prefix, earlier, listing = (cache and cache.load()) or ("", "", {})
        if prefix != self.repository.prefix:
            earlier, listing = "", {}  # The workspace has been moved, and its caches with it.
        if earlier == self.commit:
            return listing
        listing, is_far = self._moved_from(earlier, listing)
        if cache and is_far and len(listing) >= _WORTH_KEEPING:
            cache.save((self.repository.prefix, self.commit, listing), "\0".join(listing))
        return listing

    def _moved_from(self, earlier: str, listing: Listing) -> tuple[Listing, bool]:
        """This commit's listing, given another's; and whether the two are far apart."""
        if (changes := self._changes_from(earlier) if earlier else None) is None:
            return _files(self._listed()), True
        return _changed(listing, _files(changes), changes), len(changes) > len(listing) // 100

    def _listed(self) -> Listing:
        output = self.repository.paths("ls-tree", "-r", "-z", self.commit, "--", *self._only)
        rows = (row.partition("\t") for row in output)
        return {intern(path): about.replace(" blob", "") for about, _, path in rows}

    def _changes_from(self, earlier: str) -> Listing | None:
        """None if the earlier commit is gone."""
        command = ("diff-tree", "-r", *_RAW_DIFF, earlier, self.commit, "--")
        status, output, _ = self.repository.attempt(*command)
        return None if status else _changes(output)


class IndexTree(_BlobTree):
    """The workspace as the next commit would have it: HEAD, with what is staged."""

    @contextmanager
    def listed_meanwhile(self) -> Iterator[None]:
        head = self.repository.find_commit("HEAD")
        with in_background(partial(self._listed, head)) as wait:
            yield
            committed, staged = wait()
        self.repository.last_listed = head or "", committed
        self.__dict__["entries"] = self._combined(committed, staged)

    @cached_property
    def entries(self) -> Mapping[str, Entry]:
        return self._combined(*self._listed(self.repository.find_commit("HEAD")))

    def _combined(self, committed: Listing, staged: Listing) -> dict[str, Entry]:
        return _changed(self._entries(committed), _entries(_files(staged)), staged)

    def _listed(self, head: str | None) -> tuple[Listing, Listing]:
        git = self.repository
        git.require()
        start = head or git.run("hash-object", "-t", "tree", "--stdin").decode().strip()
        # `git add --intent-to-add` lists, as empty, a file that the commit will not have.
        options = ("--cached", "--ita-invisible-in-index", *_RAW_DIFF)
        staged = _changes(git.run("diff-index", *options, start, "--"))
        return CommitTree(git, head).listing if head else {}, staged


def _changes(raw_diff: bytes) -> Listing:
    """A deleted file has the mode 000000."""
    fields, changes = os.fsdecode(raw_diff).split("\0"), {}
    for about, path in zip(fields[:-1:2], fields[1::2], strict=True):
        _, mode, _, blob, status = about.split()
        if status == "U":
            message = f"{path} has an unresolved merge conflict"
            raise Refusal("unfinished-merge", 409, message, 'Resolve it, then "git add" it.')
        changes[intern(path)] = f"{mode} {blob}"
    return changes


def _changed(files: dict[str, T], new: dict[str, T], touched: Iterable[str]) -> dict[str, T]:
    """What is touched and has nothing new is gone."""
    files = files | new
    for path in touched - new.keys():
        files.pop(path, None)
    return files


def _files(listing: Listing) -> Listing:
    return {path: about for path, about in listing.items() if about[:6] in MODES}


def _entries(listing: Listing) -> dict[str, Entry]:
    new = tuple.__new__  # Twice as quick as the class itself, over tens of thousands of files.
    return {
        path: new(Entry, (MODES[about[:6]], None, blob := about[7:], blob))
        for path, about in listing.items()
    }
